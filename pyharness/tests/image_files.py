"""Image files for tests: those that Pillow writes, and the kinds that it only reads."""

import io
import struct
import zlib

import numpy as np
from one_batch import noise
from PIL import Image

PICTURE = Image.fromarray(noise(9, 12)).resize((61, 45), Image.Resampling.BICUBIC)
KINDS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF"]
_ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
_ADAM7 += [(0, 1, 1, 2)]


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(levels, color_type, depth, interlaced=False, chunks=b"", size=None):
    def row(values):
        bits = values.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
        return b"\0" + np.packbits(bits).tobytes()

    passes = [levels[y::dy, x::dx] for x, y, dx, dy in _ADAM7] if interlaced else [levels]
    rows = b"".join(row(values) for part in passes if part.size for values in part)
    size = size or levels.shape[1::-1]
    header = struct.pack(">IIBBBBB", *size, depth, color_type, 0, 0, interlaced)
    pixels = png_chunk(b"IDAT", zlib.compress(rows)) + png_chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + chunks + pixels


def tiled_tiff(levels, order="<", planar=False, tags=None):
    """Deflated tiles of 16 by 16. `tags` replaces the values of some, by number."""
    height, width, channels = levels.shape
    padded = np.pad(levels, [(0, -height % 16), (0, -width % 16), (0, 0)])
    padded = padded.astype(levels.dtype.newbyteorder(order))
    tiles = [
        zlib.compress(plane[y : y + 16, x : x + 16].tobytes())
        for plane in (np.moveaxis(padded, 2, 0) if planar else [padded])
        for y in range(0, height, 16)
        for x in range(0, width, 16)
    ]
    sizes = list(map(len, tiles))
    fields = {256: width, 257: height, 258: 8 * levels.itemsize, 259: 8, 262: 1 + (channels > 2)}
    fields |= {277: channels, 284: 1 + planar, 322: 16, 323: 16}
    fields |= {324: np.cumsum([8, *sizes[:-1]]), 325: sizes}
    fields |= {338: 2} if channels % 2 == 0 else {}
    body, entries = b"".join(tiles), []
    for tag, values in sorted((fields | (tags or {})).items()):
        data = np.array(values, order + "u4").tobytes()
        if len(data) > 4:
            body, data = body + data, struct.pack(order + "I", 8 + len(body))
        entries.append(struct.pack(order + "HHI", tag, 4, np.size(values)) + data)
    head = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    return head + body + struct.pack(order + "H", len(entries)) + b"".join(entries) + bytes(4)
