"""Draws the contact sheet."""

import colorsys
import io
import math
import unicodedata
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from PIL.PngImagePlugin import PngInfo

from feedline._tools.preview.outputs import Tile
from feedline._tools.reports import printable

_SIDE = 320
_MARGIN = 8
_CAPTION = 18
_PAPER = (32, 32, 32)
_FONT = ImageFont.load_default(12)


def as_png(tiles: Sequence[Tile]) -> bytes:
    """It names its maker, by which a later preview knows that it may replace the file."""
    about, file = PngInfo(), io.BytesIO()
    about.add_text("Software", "feedline")
    _draw(tiles).save(file, "PNG", pnginfo=about)
    return file.getvalue()


def _draw(tiles: Sequence[Tile]) -> Image.Image:
    columns = math.ceil(math.sqrt(len(tiles)))
    rows = math.ceil(len(tiles) / columns)
    width, height = _SIDE + _MARGIN, _SIDE + _CAPTION + _MARGIN
    sheet = Image.new("RGB", (columns * width + _MARGIN, rows * height + _MARGIN), _PAPER)
    pen = ImageDraw.Draw(sheet)
    for index, tile in enumerate(tiles):
        left, top = _MARGIN + index % columns * width, _MARGIN + index // columns * height
        pen.text((left, top + 2), _heading(index, tile.caption), "white", _FONT)
        sheet.paste(_picture(tile), (left, top + _CAPTION))
    return sheet


def _heading(index: int, caption: str) -> str:
    """One line that fits its tile. A long one loses its middle, as a path's end matters too."""
    # The font has only ASCII, so an accent is left off rather than drawn as a box.
    letters = unicodedata.normalize("NFKD", " ".join(printable(caption).split()))
    text = "".join(each for each in letters if not unicodedata.combining(each))
    heading, kept = f"#{index}   {text}", min(len(text) // 2, _SIDE // 4)
    while _FONT.getlength(heading) > _SIDE:
        heading, kept = f"#{index}   {text[:kept]}...{text[-kept:]}", kept - 1
    return heading


def _picture(tile: Tile) -> Image.Image:
    picture = ImageOps.contain(Image.fromarray(tile.pixels), (_SIDE, _SIDE))
    pen = ImageDraw.Draw(picture)
    last = np.array(picture.size) - 1
    for box, label in tile.objects:
        # Sorted, since a box in a format that the user insisted on may be inside out.
        corners = np.sort(np.reshape(box, (2, 2)).clip(0, 1) * last, axis=0).round()
        left, top, right, bottom = corners.ravel().tolist()
        colour = _colour(label or 0)
        pen.rectangle((left, top, right, bottom), outline=colour, width=2)
        if label is not None:
            length = _FONT.getlength(str(label)) + 4
            left, top = min(left, picture.width - length), max(top - 13, 0)
            pen.rectangle((left, top, left + length, top + 13), fill=colour)
            pen.text((left + 2, top), str(label), "black", _FONT)
    return picture


def _colour(label: int) -> tuple[int, ...]:
    """Steps of the golden ratio keep neighbouring labels far apart in hue."""
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(label * 0.618 % 1, 0.7, 1))
