"""Runs a user's pipeline as a subject. `subject.py` is the other end."""

import os
import platform
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import feedline
from feedline import _core
from feedline._engine.seeding import seed_generators
from feedline._tools.common import targets
from feedline._tools.common.child import Parent
from feedline._tools.common.errors import CommandError


def _make_pipelines_serial() -> None:
    """Gives every pipeline one thread, no workers and no prefetch. Its samples stay the same.

    Valgrind 3.19 cannot run workers, as it lacks pidfd_open, and on one core overlapping stages
    would hide each other's waits. The engine's class is replaced because a factory may fix these
    settings and build the pipeline before it returns.
    """
    engine = _core.Pipeline

    def serial(nodes: Any, settings: Any, *rest: Any) -> _core.Pipeline:
        fixed = {"num_threads": 1, "py_num_workers": 0, "prefetch_queue_depth": 1, "timeout": None}
        options = vars(settings) | fixed | {"seed": max(settings.seed, 0)}
        return engine(nodes, type(settings)(**options), *rest)

    vars(_core)["Pipeline"] = serial


def _batch_sizes(pipeline: feedline.Pipeline, target: str) -> Iterator[int]:
    while True:
        try:
            outputs = pipeline.run()
        except StopIteration:
            pipeline.reset()
            try:
                outputs = pipeline.run()
            except StopIteration:
                raise CommandError(
                    f'{target} ran out of batches; give its source data, or cycle="raise"'
                ) from None
        size = len(outputs[0])
        del outputs
        yield size


def _versions(arguments: Sequence[str]) -> dict[str, str]:
    """The versions of the installed packages in use. The user's modules are the code under test."""
    versions = {"Python": platform.python_version(), "arguments": " ".join(sorted(arguments))}
    for name, module in list(sys.modules.items()):
        known = {} if "." in name else getattr(module, "__dict__", {})
        if "__version__" in known and targets.is_installed(Path(str(known.get("__file__")))):
            versions[name] = str(known["__version__"])
    return versions


def _queued_ns() -> int:
    try:
        return int(Path("/proc/thread-self/schedstat").read_bytes().split()[1])
    except FileNotFoundError:
        return 0  # Instructions can still be counted.


def _replies(
    target: str, arguments: Sequence[str], requests: Iterable[int]
) -> Iterator[dict[str, Any]]:
    try:
        _make_pipelines_serial()
        seed_generators(0)
        pipeline = targets.create_pipeline(target, arguments)
        seed_generators(0)  # Again, in case the user's file has imported PyTorch.
        sizes = _batch_sizes(pipeline, target)
        next(sizes)
        yield {"versions": _versions(arguments)}
        for steps in requests:
            queued, start = _queued_ns(), time.monotonic_ns()
            samples = sum(next(sizes) for _ in range(steps))
            elapsed = time.monotonic_ns() - start
            yield {"samples": samples, "unqueued_ns": elapsed - (_queued_ns() - queued)}
    except Exception as error:
        yield {"error": targets.explain(target, error)}


def _main() -> None:
    gate = Parent()
    for reply in _replies(sys.argv[1], sys.argv[2:], gate.requests()):
        gate.reply(**reply)
    os._exit(0)  # The user's threads may never end.


if __name__ == "__main__":
    _main()
