"""This process's rank, and so its share of the data, in a job of many."""

from typing import TypedDict

from feedline._engine.ranks import claim_share

__all__ = ["shard"]


class _Shard(TypedDict):
    shard_id: int
    num_shards: int


def shard(group: object = None) -> _Shard:
    """A reader's `shard_id` and `num_shards`: `fn.readers.file(..., **distributed.shard())`.

    They come from torch.distributed's process group (`group`, or the default one) if there is one,
    and otherwise from the variables that torchrun, Lightning's launcher, srun, Open MPI or a PMI
    launcher has set. Alone, it is shard 0 of 1.

    Raises:
        ValueError: The variables contradict each other, or give only a rank or only a size.
    """
    rank, world_size = claim_share(group)
    return {"shard_id": rank, "num_shards": world_size}
