"""Checks that the C++ folders include each other in one direction only."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

#: A folder may include itself and those before it in its own list.
LAYERS = {
    "core": """
        include/feedline base sampling storage image/memory image/jpeg image/codecs image
        image/planes readers/shared gpu gpu/cuda tensors transforms engine/order engine/workers
        engine/graph engine/sources engine/checkpoint engine/executor engine/iterators
        operators/shared operators readers
    """,
    "conformance": "history checker scenarios runner planted native soak",
}
#: The suite must not have the engine for its oracle. Its testee sees only the public headers.
USERS_OF_THE_ENGINE = {"conformance/native"}
#: The engine proper reaches none of these, not even through another header.
UNKNOWN_TO_THE_ENGINE = ("image/", "transforms/", "readers/", "operators/")

INCLUDE = re.compile(r'^\s*#\s*include\s*(?:"(.+)/[^/]+"|<(feedline)/.+>)', re.MULTILINE)
PRIVATE_HEADER = re.compile(r'^\s*#\s*include\s*"(?!feedline/)(.+)"', re.MULTILINE)


def violations(top: str, layers: list[str]) -> Iterator[str]:
    for path in sorted((ROOT / top).rglob("*")):
        folder = path.parent.relative_to(ROOT) if path.suffix in {".h", ".cc", ".cu"} else None
        if folder is None or "tests" in folder.parts:
            continue
        layer = folder.relative_to(top).as_posix()
        if layer not in layers:
            yield f"{path.relative_to(ROOT)}: give {folder} a place in ci/layers.py"
            continue
        allowed = layers[: layers.index(layer) + 1]
        if top == "core" or folder.as_posix() in USERS_OF_THE_ENGINE:
            allowed.append("feedline")
        for quoted, bracketed in INCLUDE.findall(path.read_text()):
            if (included := quoted or bracketed) not in allowed:
                yield f"{path.relative_to(ROOT)}: {included}/ is not below it in ci/layers.py"


def leaks_into_the_engine() -> Iterator[str]:
    reached = sorted((ROOT / "core/engine").glob("*/*"))
    for path in reached:
        for header in PRIVATE_HEADER.findall(path.read_text()):
            if header.startswith(UNKNOWN_TO_THE_ENGINE):
                yield f"{path.relative_to(ROOT)}: the engine would reach {header} through it"
            elif ROOT / "core" / header not in reached:
                reached.append(ROOT / "core" / header)


if __name__ == "__main__":
    found = [line for top, layers in LAYERS.items() for line in violations(top, layers.split())]
    sys.exit("\n".join([*found, *leaks_into_the_engine()]) or None)
