"""What an audit is to do. It reaches each rank's process as a pickle."""

import importlib.util
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from feedline._auditing.batches import Field

#: The name of an audit's histories.
NAME = "audit"


class CouldNotAudit(Exception):
    """There is nothing to judge. The message names the cause and the fix."""


@dataclass(frozen=True)
class FileFunction:
    """FILE.py:NAME. The file is imported only in the ranks' processes."""

    path: Path
    name: str

    @classmethod
    def parse(cls, target: str) -> "FileFunction":
        file, _, name = target.rpartition(":")
        if not file or not name:
            raise CouldNotAudit(f"{target} names no function; write it as FILE.py:NAME")
        if not Path(file).is_file():
            raise CouldNotAudit(f"there is no file {file}; give its path from this folder")
        return cls(Path(file), name)

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] | None = getattr(_import(self.path.resolve()), self.name, None)
        if not callable(function):
            raise CouldNotAudit(f"{self.path} has no function {self.name!r}; name one that it has")
        return function


@dataclass(frozen=True)
class Plan:
    factory: Callable[[int, int], Iterable[Any]] | FileFunction
    ranks: int
    epochs: int
    size: int | None
    id: Field | None
    valid: Field | None
    epoch_hook: Callable[[Any, int], object] | FileFunction | None
    gloo: bool
    steps: int | None
    deadline: float

    def __post_init__(self) -> None:
        for name in ("ranks", "epochs", "size", "steps", "deadline"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise CouldNotAudit(f"{name} is {value}; give a number above 0")


@cache
def _import(path: Path) -> ModuleType:
    """Under its own name and beside its siblings, which is how spawned workers will look for it."""
    sys.path.insert(0, str(path.parent))
    known = sys.modules.get(path.stem)
    if known and Path(getattr(known, "__file__", None) or "").resolve() == path:
        return known
    spec = importlib.util.spec_from_file_location(f"_{path.stem}" if known else path.stem, path)
    if not spec or not spec.loader:
        raise CouldNotAudit(f"{path} is not Python source; name a .py file")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.argv = [str(path)]  # It may parse its arguments on import.
    spec.loader.exec_module(module)
    return module
