"""Python imports this on start-up under `feedline run` and `feedline watch`.

It imports nothing that needs NumPy until the job does, as a script may set NumPy's environment
first. Any Python that the job starts runs this file, however old.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_THEIRS = "nvidia.dali"
_OURS = "feedline"
_HISTORY = "feedline._history"
#: Under this name, that package loads in a Python that has no feedline.
_HISTORY_ALONE = "_feedline_history"

# The environment variables that say what this hook is to do.
REDIRECTING = "_FEEDLINE_REDIRECT"
WATCHING = "_FEEDLINE_WATCH"


def _is_within(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")


class _DaliFinder:
    """Goes before all other finders, and so hides a real DALI."""

    def find_spec(
        self, name: str, path: object = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "nvidia":
            return self._find_namespace()
        if not _is_within(name, _THEIRS):
            return None
        ours = name.replace(_THEIRS, _OURS, 1)
        if importlib.util.find_spec(ours) is None:
            raise ModuleNotFoundError(
                f"No module named {name!r}: `feedline run` looks for it as {ours}, "
                f"which {sys.executable} does not have",
                name=name,
            )
        return ModuleSpec(name, self)  # type: ignore[arg-type]  # importlib.abc is slow to import.

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """An import gives whatever is in sys.modules afterwards, so ours keep their own names."""
        importlib.import_module(module.__name__.replace(_THEIRS, _OURS, 1))
        # All of them, since no finder is asked for a module that has no file, such as fn.readers.
        for name, ours in list(sys.modules.items()):
            if _is_within(name, _OURS):
                sys.modules[name.replace(_OURS, _THEIRS, 1)] = ours

    def _find_namespace(self) -> ModuleSpec:
        """The real `nvidia` if there is one: PyTorch's CUDA libraries live in it."""
        others = (finder for finder in sys.meta_path if not isinstance(finder, _DaliFinder))
        found = filter(None, (finder.find_spec("nvidia", None) for finder in others))
        return next(found, ModuleSpec("nvidia", None, is_package=True))


def in_this_interpreter() -> None:
    # By name, as this file may run both as sitecustomize and as a module of feedline's.
    if not any(type(finder).__name__ == _DaliFinder.__name__ for finder in sys.meta_path):
        sys.meta_path.insert(0, _DaliFinder())


class _HistoryFinder:
    """Has the job's own feedline, if it has one, share the watcher's modules and their patches."""

    def find_spec(
        self, name: str, path: object = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if _is_within(name, _HISTORY) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        shared = module.__name__.replace(_HISTORY, _HISTORY_ALONE, 1)
        sys.modules[module.__name__] = importlib.import_module(shared)


def _watch(settings: str) -> None:
    package = os.path.join(os.path.dirname(os.path.dirname(__file__)), "_history", "__init__.py")
    spec = importlib.util.spec_from_file_location(_HISTORY_ALONE, package)
    assert spec
    assert spec.loader
    sys.modules[_HISTORY_ALONE] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.meta_path.insert(0, _HistoryFinder())
    importlib.import_module(f"{_HISTORY_ALONE}.startup").watch(settings)


def _step_aside() -> None:
    """Leaves sys.path as it would have been, and runs any sitecustomize that this one hid."""
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    else:
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    if REDIRECTING in os.environ:
        in_this_interpreter()
    if WATCHING in os.environ and sys.version_info >= (3, 10):
        _watch(os.environ[WATCHING])
    _step_aside()
