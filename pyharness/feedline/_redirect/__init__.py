"""The start-up hook of `feedline run` and `feedline watch`.

This folder goes on PYTHONPATH, so keep other modules out.
"""

import os
from pathlib import Path

from .sitecustomize import REDIRECTING, WATCHING

_FOLDER = str(Path(__file__).parent)


def in_new_interpreters() -> None:
    """Makes `nvidia.dali` mean feedline in each Python that inherits this environment."""
    _install(REDIRECTING, "1")


def watch_new_interpreters(settings: Path) -> None:
    """Has each Python that inherits this environment record its loaders, as that file says."""
    _install(WATCHING, str(settings))


def inherited() -> list[str]:
    """What must come first in a PYTHONPATH that replaces this process's, to keep its hook."""
    return [_FOLDER] if _FOLDER in os.environ.get("PYTHONPATH", "").split(os.pathsep) else []


def _install(variable: str, value: str) -> None:
    search_path = [_FOLDER, os.environ.get("PYTHONPATH")]
    os.environ.update({variable: value, "PYTHONPATH": os.pathsep.join(filter(None, search_path))})
