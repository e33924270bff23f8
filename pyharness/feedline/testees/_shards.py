"""Local files for the loaders that read a format of their own.

The files hold only ids. Each loader's transform turns an id into the workload's sample, as it would
decode an image, so that the workload's mishaps and draws happen inside the loader.
"""

import functools
import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ._workload import Array, Workload

#: The ids in each file.
Shards = tuple[tuple[int, ...], ...]

_LARGEST_SHARD = 256
#: For files that must be the same on several numbers of ranks. All those numbers divide it.
_READERS_OF_ANY_JOB = 24
_scratch = tempfile.TemporaryDirectory(prefix="feedline-shards-")


def even_shards(workload: Workload) -> Shards:
    """Runs of ids, as nearly equal as can be, and equally many for each worker of each rank."""
    readers = workload.ranks * max(workload.workers, 1)
    if workload.rank_invariant or workload.elastic:
        readers = _READERS_OF_ANY_JOB
    each = math.ceil(workload.size / (readers * _LARGEST_SHARD))
    if workload.size % (2 * readers) == 0:
        each = max(each, 2)  # So that there are shards to shuffle.
    return _without_empty(np.array_split(np.arange(workload.size), readers * each))


def shards_for_turns(workload: Workload) -> Shards:
    """For a loader whose workers each read their own shards, and take turns to give a batch.

    It has no order but that of the turns. So where a scenario expects the source's order, each
    worker's shard holds the batches of its turns.
    """
    if workload.exact or workload.shuffle or workload.defaults:
        return even_shards(workload)
    ids = np.arange(workload.size)
    workers = max(workload.workers, 1)
    turns = ids // workload.batch_size % workers
    turns[workload.size - workload.size % workload.batch_size :] = workers - 1  # The short batch.
    return _without_empty([ids[turns == worker] for worker in range(workers)])


@functools.cache
def written(write: Callable[[Path, Shards], None], shards: Shards) -> Path:
    """The folder that `write` filled. Equal data has one path, which a checkpoint may insist on."""
    folder = Path(tempfile.mkdtemp(dir=_scratch.name))
    write(folder, shards)
    return folder


def _without_empty(shards: Sequence[Array]) -> Shards:
    return tuple(tuple(ids.tolist()) for ids in shards if len(ids))
