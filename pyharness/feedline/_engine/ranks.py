"""Finds this process's rank, from torch.distributed or from the launcher's variables."""

import multiprocessing
import os
import sys
from typing import Any

from feedline import _core

#: "PID:SIZE" of the smallest answer that `shard` gave with no process group. It is kept in the
#: environment because Lightning's spawned ranks are handed objects that their parent has made.
_EARLY_ANSWER = "_FEEDLINE_EARLY_SHARDS"


def torch_distributed() -> Any:
    """The module, if it has a process group."""
    # Looked up rather than imported: a job that has a process group has imported it already.
    dist = sys.modules.get("torch.distributed")
    return dist if dist is not None and dist.is_available() and dist.is_initialized() else None


def rank_and_size(group: object = None) -> tuple[int, int]:
    if (dist := torch_distributed()) is None:
        job = _core.job_rank()
        return job.rank, job.world_size
    if (rank := dist.get_rank(group)) < 0:
        raise ValueError("this process is not a member of `group`; give it the group that it is in")
    return rank, dist.get_world_size(group)


def likely_rank() -> int:
    """Keeps the ranks' random streams apart. It never raises, so it must not share out data."""
    dist = torch_distributed()
    return _core.likely_rank() if dist is None else int(dist.get_rank())


def local_size() -> int:
    """The ranks that share this machine's cores, or 1 if that is unknown."""
    try:
        return _core.job_rank().local_size
    except ValueError:
        return 1


def claim_share(group: object = None) -> tuple[int, int]:
    """The rank and the size by which data is shared out. `refuse_outdated_shard` remembers them."""
    rank, world_size = rank_and_size(group)
    if torch_distributed() is None and world_size < (_early_size() or sys.maxsize):
        os.environ[_EARLY_ANSWER] = f"{os.getpid()}:{world_size}"
    return rank, world_size


def group_store() -> Any:
    """The process group's key-value store."""
    # The only public way, `get_group_store`, is missing from PyTorch releases still in use.
    return torch_distributed().distributed_c10d._get_default_store()


def own_part_of(store: Any, name: str) -> Any:
    """Keys for this run alone, since torchrun's store outlives a restart of the job."""
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
    return sys.modules["torch.distributed"].PrefixStore(f"feedline/{attempt}/{name}", store)


def _early_size() -> int | None:
    """The fewest shards that `shard` gave with no process group, if it was asked then."""
    askers = [os.getpid()]
    spawned_by_lightning = "LOCAL_RANK" in os.environ and "RANK" not in os.environ
    if spawned_by_lightning and multiprocessing.parent_process() is not None:
        askers.append(os.getppid())
    asker, _, size = os.environ.get(_EARLY_ANSWER, "").partition(":")
    return int(size) if asker in map(str, askers) else None


def refuse_outdated_shard(num_shards: int | None) -> None:
    """Raises if a loader may rest on an answer of `shard` that the process group has since belied.

    Iterators call it as an epoch starts, with their readers' `num_shards`, or None without readers.
    """
    dist, early = torch_distributed(), _early_size()
    if dist is None or early is None or num_shards not in (None, early):
        return
    if early < (ranks := dist.get_world_size()):
        raise RuntimeError(
            "distributed.shard() was called before the job's ranks had started, or a pipeline "
            f"with an Order was built then. That gave {early} shard(s), but there are {ranks} "
            "ranks, so some would read the same samples. Do it only once the process group "
            "exists: with Lightning, in setup() or train_dataloader(), or after fabric.launch()"
        )
