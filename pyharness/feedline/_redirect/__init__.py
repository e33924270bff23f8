"""Makes `nvidia.dali` mean feedline. This folder goes on PYTHONPATH, so keep other modules out."""

import os
from pathlib import Path


def in_new_interpreters() -> None:
    """Reaches every Python that inherits this process's environment, however it is started."""
    search_path = [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
