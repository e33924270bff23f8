"""Runs a user's pipeline or DataLoader as a subject. `subject.py` is the other end."""

import os
import platform
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import feedline
from feedline._engine.seeding import seed_generators
from feedline._history.patching import after_import
from feedline._tools.common import targets
from feedline._tools.common.child import Parent
from feedline._tools.common.errors import CommandError
from feedline._tools.gate import data_loader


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


def _replies(
    target: str, arguments: Sequence[str], requests: Iterable[int]
) -> Iterator[dict[str, Any]]:
    try:
        seed_generators(0)
        # The user's file may split its data at random as soon as it has imported PyTorch.
        after_import("torch", lambda torch: torch.default_generator.manual_seed(0))
        loader = targets.create_loader(target, arguments)
        seed_generators(0)  # Again, so that the samples do not depend on what was drawn so far.
        if isinstance(loader, feedline.Pipeline):
            sizes, prefetch = _batch_sizes(loader, target), loader.prefetch_queue_depth
        else:
            sizes, prefetch = data_loader.batch_sizes(loader, target), data_loader.prefetch(loader)
        next(sizes)
        versions = _versions(arguments) | {"concurrency": "the pipeline's own"}
        yield {"versions": versions, "prefetch": prefetch}
        for steps in requests:
            yield {"samples": sum(next(sizes) for _ in range(steps))}
    except Exception as error:
        yield {"error": targets.explain(target, error)}


def _main() -> None:
    gate = Parent()
    for reply in _replies(sys.argv[1], sys.argv[2:], gate.requests()):
        gate.reply(**reply)
    os._exit(0)  # The user's threads may never end.


if __name__ == "__main__":
    _main()
