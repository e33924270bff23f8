"""Reads a history's lines, under the limit that `conformance/history/limits.cc` sets."""

import itertools
import os
from collections.abc import Iterator
from typing import BinaryIO

from feedline._tools.common.errors import CommandError

_VARIABLE = "FEEDLINE_MAX_LINE_BYTES"
_PIECE = 1 << 20


def lines_of(file: BinaryIO) -> Iterator[bytes]:
    """A long line is measured before it is stored."""
    most = _longest_line()
    for number in itertools.count(1):
        piece = file.readline(_PIECE)
        size = len(piece)
        if size == 0:
            return
        while len(piece) == _PIECE and not piece.endswith(b"\n") and size <= most:
            piece = file.readline(_PIECE)
            size += len(piece)
        if size - piece.endswith(b"\n") > most:
            raise CommandError(
                f"line {number} of {file.name} is longer than the limit of {most} bytes; set "
                f"{_VARIABLE} to raise it"
            )
        if size > len(piece):
            file.seek(-size, os.SEEK_CUR)
            piece = file.read(size)
        yield piece


def _longest_line() -> int:
    given = os.environ.get(_VARIABLE) or str(1 << 30)
    if not given.isdecimal() or int(given) == 0:
        raise CommandError(f"{_VARIABLE} must be a positive integer, not {given!r}")
    return int(given)
