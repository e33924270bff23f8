"""This process's share of the data, in a job of many."""

import os
import sys
from typing import TypedDict

__all__ = ["shard"]


class _Shard(TypedDict):
    shard_id: int
    num_shards: int


def shard(group: object = None) -> _Shard:
    """A reader's `shard_id` and `num_shards`: `fn.readers.file(..., **distributed.shard())`.

    They come from torch.distributed's process group (`group`, or the default one) if there is one,
    and otherwise from RANK and WORLD_SIZE, which torchrun sets. Alone, it is shard 0 of 1.
    """
    # Looked up rather than imported: a job that has a process group has imported it already.
    dist = sys.modules.get("torch.distributed")
    if dist is not None and dist.is_available() and dist.is_initialized():
        return {"shard_id": dist.get_rank(group), "num_shards": dist.get_world_size(group)}
    return {"shard_id": _variable("RANK", 0), "num_shards": _variable("WORLD_SIZE", 1)}


def _variable(name: str, default: int) -> int:
    text = os.environ.get(name, "")
    if text in ("", "-1"):  # Some launchers' way to say "not distributed".
        return default
    if not text.isdecimal():
        raise ValueError(f"the environment variable {name} must be a whole number, not {text!r}")
    return int(text)
