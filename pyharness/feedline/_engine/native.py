"""Finds the programs and libraries that are installed with the package."""

from pathlib import Path

from feedline import _core


def path(name: str) -> Path:
    """The place of a native file such as "bin/feedline-photographs"."""
    # Beside the module, which in an editable install is not beside this file.
    return Path(_core.__file__).parent / name
