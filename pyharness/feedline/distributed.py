"""This process's rank, and so its share of the data, in a job of many."""

import multiprocessing
import os
import sys
from typing import Any, TypedDict

from feedline import _core

__all__ = ["shard"]

#: "PID:SIZE" of the smallest answer that `shard` gave with no process group. It is kept in the
#: environment because Lightning's spawned ranks are handed objects that their parent has made.
_EARLY_ANSWER = "_FEEDLINE_EARLY_SHARDS"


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
    rank, world_size = _rank_and_size(group)
    if _torch_distributed() is None and world_size < (_early_size() or sys.maxsize):
        os.environ[_EARLY_ANSWER] = f"{os.getpid()}:{world_size}"
    return {"shard_id": rank, "num_shards": world_size}


def _torch_distributed() -> Any:
    """The module, if it has a process group."""
    # Looked up rather than imported: a job that has a process group has imported it already.
    dist = sys.modules.get("torch.distributed")
    return dist if dist is not None and dist.is_available() and dist.is_initialized() else None


def _rank_and_size(group: object = None) -> tuple[int, int]:
    if (dist := _torch_distributed()) is None:
        job = _core.job_rank()
        return job.rank, job.world_size
    if (rank := dist.get_rank(group)) < 0:
        raise ValueError("this process is not a member of `group`; give it the group that it is in")
    return rank, dist.get_world_size(group)


def _likely_rank() -> int:
    """Keeps the ranks' random streams apart. It never raises, so it must not share out data."""
    dist = _torch_distributed()
    return _core.likely_rank() if dist is None else int(dist.get_rank())


def _local_size() -> int:
    """The ranks that share this machine's cores, or 1 if that is unknown."""
    try:
        return _core.job_rank().local_size
    except ValueError:
        return 1


def _early_size() -> int | None:
    """The fewest shards that `shard` gave with no process group, if it was asked then."""
    askers = [os.getpid()]
    spawned_by_lightning = "LOCAL_RANK" in os.environ and "RANK" not in os.environ
    if spawned_by_lightning and multiprocessing.parent_process() is not None:
        askers.append(os.getppid())
    asker, _, size = os.environ.get(_EARLY_ANSWER, "").partition(":")
    return int(size) if asker in map(str, askers) else None


def _refuse_outdated_shard(num_shards: int | None) -> None:
    """Raises if a loader may rest on an answer of `shard` that the process group has since belied.

    Iterators call it as an epoch starts, with their readers' `num_shards`, or None without readers.
    """
    dist, early = _torch_distributed(), _early_size()
    if dist is None or early is None or num_shards not in (None, early):
        return
    if early < (ranks := dist.get_world_size()):
        raise RuntimeError(
            f"distributed.shard() was called before the job's ranks had started, and gave {early} "
            f"shard(s), but there are {ranks} ranks, so some would read the same samples. Call it "
            "only once the process group exists: with Lightning, in setup() or train_dataloader(), "
            "or after fabric.launch()"
        )
