"""Runs a testee: `python launch.py NAME`, with any interpreter that has the loader."""

import importlib
import importlib.util
import sys
from pathlib import Path

PACKAGE = "feedline_testees"
ADAPTERS = {"feedline": ("dali_api", "Feedline"), "dali": ("dali_api", "Dali")}


def mount_package() -> None:
    """Makes this folder importable without its parent, which loads the engine."""
    spec = importlib.util.spec_from_file_location(PACKAGE, Path(__file__).with_name("__init__.py"))
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)


# Spawned workers run this file again, under another name, before they unpickle a source.
mount_package()

if __name__ == "__main__":
    module, name = ADAPTERS[sys.argv[1]]
    adapter = getattr(importlib.import_module(f"{PACKAGE}.{module}"), name)()
    importlib.import_module(f"{PACKAGE}.protocol").serve(adapter)
