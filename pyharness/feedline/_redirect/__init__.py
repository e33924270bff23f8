"""Makes `nvidia.dali` mean feedline. This folder goes on PYTHONPATH, so keep other modules out."""

import os
from pathlib import Path

_FOLDER = str(Path(__file__).parent)


def in_new_interpreters() -> None:
    """Reaches every Python that inherits this process's environment, however it is started."""
    search_path = [_FOLDER, os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))


def inherited() -> list[str]:
    """What must come first in a PYTHONPATH that replaces this process's, to keep its redirect."""
    return [_FOLDER] if _FOLDER in os.environ.get("PYTHONPATH", "").split(os.pathsep) else []
