"""A data loading engine with DALI's interface: `import feedline as dali`."""

import importlib as _importlib
import os as _os
import typing as _typing

from feedline import (
    backend,
    data_node,
    distributed,
    evaluate,
    fn,
    math,
    ops,
    pipeline,
    plugin,
    tensors,
    tfrecord,
    types,
)
from feedline._engine import ranks as _ranks
from feedline._engine.indexing import newaxis
from feedline._engine.order import Order
from feedline._history import declaring as _declaring
from feedline._history import recording as _recording
from feedline._history.batches import Field as _Field
from feedline.pipeline import Pipeline, pipeline_def

# Scripts compare this with DALI's versions, so it leads with the one whose interface we follow.
__version__ = "2.4.0+feedline"

__all__ = [
    "Order",
    "Pipeline",
    "assert_audit_passes",
    "backend",
    "data_node",
    "distributed",
    "evaluate",
    "fn",
    "math",
    "newaxis",
    "ops",
    "pipeline",
    "pipeline_def",
    "plugin",
    "record",
    "record_gather",
    "tensors",
    "tfrecord",
    "types",
]


def record(
    loader: _recording.LoaderT,
    folder: str | _os.PathLike[str],
    *,
    id: _Field | None = None,
    valid: _Field | None = None,
    size: int | None = None,
    name: str | None = None,
    rank: int | None = None,
    world_size: int | None = None,
    packed: bool = False,
    spans: _Field | None = None,
    replacement: bool = False,
    weights: _typing.Iterable[float] | None = None,
    mixture: bool = False,
    repeats: int | None = None,
    epoch_steps: int | None = None,
    replicas: int | None = None,
) -> _recording.LoaderT:
    """Writes which samples `loader` gives from now on, for `feedline verify`, and returns it.

    A list or a generator cannot be followed, so for those it returns a stand-in. Each loop is an
    epoch. Loaders with the same `name` continue one history, as does a restarted job.

    `id` and `valid` are the index, key or path ("0.label") of the batch's sample ids and padding
    mask. Without `id`, rows are known by the loader's own indices, or else by their content. With
    `packed`, `id` has a list for each row, and `spans` may name a (start, end, length) for each of
    those. `size` is the number of samples over all ranks. `rank` and `world_size` default to those
    of `distributed.shard()`. The other arguments declare what the loader is meant to do, as the
    options of `feedline watch` with the same names do.
    """
    intent = _declaring.intent_of(
        replacement=replacement,
        weights=weights,
        mixture=mixture,
        repeats=repeats,
        epoch_steps=epoch_steps,
        replicas=replicas,
    )
    return _recording.record(
        loader,
        folder,
        id=id,
        valid=valid,
        size=size,
        name=name,
        rank=rank,
        world_size=world_size,
        packed=packed,
        spans=spans,
        intent=intent,
        find_rank=_ranks.rank_and_size,
    )


def record_gather(loader: _typing.Iterable[object], ids: _typing.Iterable[object]) -> None:
    """Notes the ids that came out of the job's gather, after its last loop over `loader`.

    They are judged against what all ranks were given. Unless the loader is being recorded or
    watched, this does nothing.
    """
    _recording.record_gather(loader, ids)


if _typing.TYPE_CHECKING:
    # `import *` leaves out the two that would import PyTorch.
    from feedline._loader.loader import DataLoader as DataLoader
    from feedline._tools.audit.assertion import assert_audit_passes
    from feedline._transforms.compiled import compile as compile
else:
    _LAZY = {
        "DataLoader": "feedline._loader.loader",
        "assert_audit_passes": "feedline._tools.audit.assertion",
        "compile": "feedline._transforms.compiled",
    }

    def __getattr__(name):
        """Imports these on first use, so that a job pays for neither the tools nor PyTorch."""
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_importlib.import_module(_LAZY[name]), name)
