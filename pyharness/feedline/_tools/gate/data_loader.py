"""Takes batches from a user's DataLoader, in such a way that every run does the same work."""

import gc
import multiprocessing
from collections.abc import Iterator

from feedline._tools.common.data_loaders import DataLoader, samples_in, stated_batch_size
from feedline._tools.common.errors import CommandError

_DEFAULT_PREFETCH_FACTOR = 2


def prefetch(loader: DataLoader) -> int:
    """The batches that may be ready ahead of time. A subclass may prefetch without workers."""
    return int(max(loader.num_workers, 1) * (loader.prefetch_factor or _DEFAULT_PREFETCH_FACTOR))


def batch_sizes(loader: DataLoader, target: str) -> Iterator[int]:
    """Takes a batch for each number, epoch after epoch."""
    _make_repeatable(loader)
    stated = stated_batch_size(loader)
    workers = None
    while True:
        is_empty = True
        for batch in loader:
            if is_empty:
                is_empty, before, workers = False, workers, set(multiprocessing.active_children())
                if before is not None and workers != before:
                    raise CommandError(
                        f"{target} starts new processes in each epoch, whose work cannot be "
                        "measured; have it honour persistent_workers, or give it num_workers=0"
                    )
            # Without batching, an item's first size may be anything, such as an image's height.
            size = 1 if loader.batch_sampler is None else samples_in(batch, stated) or stated or 1
            del batch
            yield size
        if is_empty:
            raise CommandError(
                f"{target} ran out of batches; give it at least one whole batch, from a data set "
                "that can be read again"
            )


def _make_repeatable(loader: DataLoader) -> None:
    """Changes the loader in place, so that a subclass keeps its own behaviour."""
    # Only processes that outlive a round are measured. PyTorch's setter refuses this change.
    loader.__dict__.update(persistent_workers=loader.num_workers > 0, timeout=0, in_order=True)
    for owner in (loader, loader.sampler, getattr(loader.batch_sampler, "sampler", None)):
        if seed := getattr(getattr(owner, "generator", None), "manual_seed", None):
            seed(0)
    # A full collection of all that PyTorch imports would swamp whichever round it fell in.
    gc.collect()
    gc.freeze()
