"""Runs a testee, with any interpreter that has the loader: `python _launch.py WHERE CLASS`.

WHERE is a module of this package, with its leading dot, or the absolute path of a file.
"""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGE = "feedline_testees"
HERE = Path(__file__).resolve().parent


def import_file(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_adapter(where: str, name: str) -> Any:
    sys.path[:] = [folder for folder in sys.path if Path(folder) != HERE]
    # Imported without its parent, which would load the engine.
    testees = sys.modules["feedline.testees"] = import_file(PACKAGE, HERE / "__init__.py")
    if where.startswith("."):
        return getattr(importlib.import_module(where, PACKAGE), name)

    # Last, so that a file named after its loader does not hide it.
    sys.path.append(str(Path(where).parent))
    try:
        module = import_file("feedline_adapter", Path(where))
    except ModuleNotFoundError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" (line {frame.lineno})" for frame in frames if frame.filename == where]
        sys.exit(f"{where} raised {type(error).__name__}: {error}{''.join(lines[-1:])}")
    adapter: Any = getattr(module, name, None)
    if testees.Adapter not in getattr(adapter, "__mro__", ()):
        sys.exit(f"{where} has no subclass of feedline.testees.Adapter named {name}")
    if adapter.batches is testees.Adapter.batches:
        sys.exit(f"{name} in {where} needs the method batches(self, epoch)")
    if not isinstance(adapter.features, str):
        sys.exit(f"{name}.features in {where} must be one string, such as 'shuffle workers'")
    return adapter


try:
    # Spawned workers run this file again, under another name, before they unpickle a source.
    ADAPTER = import_adapter(*sys.argv[1:])
except ModuleNotFoundError as error:
    sys.exit(
        f"{sys.executable} lacks the module {error.name}; "
        "give --python an interpreter that has it (ci/peers installs the built-in loaders)"
    )

if __name__ == "__main__":
    importlib.import_module("._protocol", PACKAGE).serve(ADAPTER)
