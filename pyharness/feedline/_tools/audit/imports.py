"""Follows what the user's code imports, so that trials can start fast and ranks get a group."""

import functools
import importlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from feedline._history.patching import after_import
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import is_installed

#: Libraries that are slow to import, and that a process may import before it forks, as every
#: DataLoader with workers does. None of them starts CUDA or settles on a rank on import.
_LIBRARIES = {
    *("torch", "torchvision", "torchdata", "pandas", "datasets", "transformers", "accelerate"),
    *("webdataset", "litdata", "streaming"),
}


def follow_libraries() -> dict[str, dict[str, str]]:
    """Returns a dict that gains each library as it is imported, with the variables set by then.

    Call it before the user's code runs, which may set HF_HOME and the like before its imports.
    """
    first_environment = dict(os.environ)
    libraries: dict[str, dict[str, str]] = {}

    def note(name: str, module: ModuleType) -> None:
        if is_installed(Path(module.__file__ or "")):  # Many users have a datasets.py of their own.
            libraries[name] = dict(os.environ.items() - first_environment.items())

    for name in _LIBRARIES:
        after_import(name, functools.partial(note, name))
    return libraries


def with_their_modules(libraries: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Adds the parts of them that have been imported since, which may take as long again."""
    parts = (name for name in list(sys.modules) if name.partition(".")[0] in libraries)
    return libraries | {name: {} for name in parts if name not in libraries}


def preload(libraries: Mapping[str, Mapping[str, str]]) -> None:
    """Imports what `follow_libraries` gave, as it was imported then."""
    # Otherwise a library that asks whether there is a GPU leaves the forks unable to use it.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    for name, variables in libraries.items():
        os.environ.update(variables)
        with suppress(Exception):  # Some modules are made at run time, and have no file.
            importlib.import_module(name)


def reseed_libraries() -> None:
    """Gives a fork the unrelated draws that a new process has. `random` sees to that itself."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def join_group(store: Path, rank: int, ranks: int) -> None:
    try:
        dist = importlib.import_module("torch.distributed")
    except ImportError as error:
        raise CommandError("a gloo group needs PyTorch; install torch") from error
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=ranks)
    _give_way(dist)


def join_group_with_torch(store: Path, rank: int, ranks: int) -> None:
    """Joins as soon as PyTorch is imported, if it ever is.

    Some libraries read their rank only from a group, and without one give each rank everything.
    """
    process = os.getpid()

    def join(torch: ModuleType) -> None:
        # A forked worker may be the first to import it.
        if os.getpid() == process and torch.distributed.is_available():
            join_group(store, rank, ranks)

    after_import("torch", join)


def _give_way(dist: Any) -> None:
    """Lets the user's code make a group of its own, which PyTorch would refuse as a second one."""
    init_process_group = dist.init_process_group
    ours = [dist.group.WORLD]

    @functools.wraps(init_process_group)
    def replace_group(*arguments: Any, **keywords: Any) -> Any:
        if ours and ours.pop() is dist.group.WORLD:
            dist.barrier()  # Another rank may still be connecting.
            dist.destroy_process_group()
        return init_process_group(*arguments, **keywords)

    dist.init_process_group = dist.distributed_c10d.init_process_group = replace_group
