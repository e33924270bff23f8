"""A data loading engine with DALI's interface: `import feedline as dali`."""

import os as _os
import typing as _typing

from feedline import (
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
from feedline._history import recording as _recording
from feedline._history.batches import Field as _Field
from feedline.pipeline import Pipeline, pipeline_def

# Scripts compare this with DALI's versions, so it leads with the one whose interface we follow.
__version__ = "1.53.0+feedline"

__all__ = [
    "Pipeline",
    "assert_audit_passes",
    "distributed",
    "evaluate",
    "fn",
    "math",
    "ops",
    "pipeline",
    "pipeline_def",
    "plugin",
    "record",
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
) -> _recording.LoaderT:
    """Returns a stand-in for `loader` that writes which samples it gives, for `feedline verify`.

    Each loop over it is an epoch. `id` and `valid` are the index, key or path ("0.label") of the
    batch's sample ids and padding mask. Without `id`, every row is hashed, which is slow. `size` is
    the number of samples over all ranks. Loaders with the same `name` continue one history; by
    default each has its own. `rank` and `world_size` default to those of `distributed.shard()`.
    """
    if rank is None or world_size is None:
        own_rank, ranks = _ranks.rank_and_size()
        rank = own_rank if rank is None else rank
        world_size = ranks if world_size is None else world_size
    return _recording.record(
        loader, folder, id=id, valid=valid, size=size, name=name, rank=rank, world_size=world_size
    )


if _typing.TYPE_CHECKING:
    from feedline._tools.audit.assertion import assert_audit_passes
else:

    def __getattr__(name):
        """Imports the audit on first use, so that a training job does not pay for the tools."""
        if name != "assert_audit_passes":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from feedline._tools.audit.assertion import assert_audit_passes

        return assert_audit_passes
