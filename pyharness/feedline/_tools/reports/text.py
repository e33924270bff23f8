"""Keeps a loader's words from being anything but text."""

import re

# Controls other than tab and newline; marks that reorder text; what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text, with Python's escape in place of each character that should not be shown."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
