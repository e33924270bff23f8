"""The files that a command reads, which none of its outputs may replace."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from feedline._tools.common.targets import keywords_of

_IMAGE_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
#: What each of our formats has near its start.
_OUR_MARK = re.compile(
    rb'\A\{\n.*\n  "feedline": "|\A\{\n  "format": "feedline-|<testsuites name="feedline"'
    rb'|<p class="brand">feedline |\A\| model \| weights \||tEXtSoftware\0feedline'
)
_HEAD_BYTES = 16384


@dataclass(frozen=True)
class Inputs:
    #: What the command itself reads.
    files: Sequence[Path | str | None] = ()
    #: Files and folders that the user's code may read. An earlier report among them is no input.
    mentioned: Sequence[Path] = ()

    def objection_to(self, output: Path, *, is_picture: bool = False) -> str | None:
        """Why the existing regular file `output` must be kept, if it must."""
        for file in self.files:
            if file and _is_same(output, file):
                return f"it is the input {file}"
        if _is_empty_or_ours(output) and (is_picture or not _has_image_suffix(output)):
            return None
        # Any image may be in the data set, and any module imported: only running would tell.
        if _is_image(output) or (_has_image_suffix(output) and not is_picture):
            return "it is an image, and may be one of the data set"
        if output.resolve().suffix == ".py":
            return "it is Python source"
        if is_picture and output.resolve().suffix.lower() != ".png":
            return "it is not an earlier preview"
        places = [output, *output.resolve().parents, *Path(os.path.abspath(output)).parents]
        for path in self.mentioned:
            if any(_is_same(place, path) for place in places) or _has_hard_link_in(path, output):
                return f"your code may read it, as it names {path}"
        return None


def of_code(
    scripts: Sequence[Path], arguments: Iterable[str] = (), also: Iterable[Path | str | None] = ()
) -> Inputs:
    """The scripts, and the paths in their text and their NAME=VALUE arguments."""
    named = [Path(text) for text in _texts_in(list(keywords_of(arguments).values())) if text]
    for script in scripts:
        here = (Path.cwd(), *Path.cwd().parents, script.resolve().parent)
        paths = {base / text for text in _literals_of(script) for base in (Path(), script.parent)}
        # A "/" or a "." in source is far more often punctuation than a data set.
        named += sorted(p for p in paths if os.path.exists(p) and p.resolve() not in here)
    return Inputs([*scripts, *also], named)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | set | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _literals_of(script: Path) -> Iterator[str]:
    try:
        tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return  # Importing it will say what is wrong.
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            yield from _texts_in(node.value)


def _is_same(one: Path, other: Path | str) -> bool:
    return os.path.exists(other) and one.samefile(other)


def _has_hard_link_in(folder: Path, file: Path) -> bool:
    return file.stat().st_nlink > 1 and any(_is_same(file, each) for each in folder.rglob("*"))


def _is_empty_or_ours(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or bool(_OUR_MARK.search(head))


def _has_image_suffix(path: Path) -> bool:
    from PIL import Image  # Here, so that most runs do not load Pillow.

    return Image.registered_extensions().get(path.resolve().suffix.lower()) in _IMAGE_FORMATS


def _is_image(path: Path) -> bool:
    from PIL import Image

    try:
        Image.open(path, formats=_IMAGE_FORMATS).close()
    except (OSError, ValueError):
        return False
    except Image.DecompressionBombError:
        pass
    return True
