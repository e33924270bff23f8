"""Ready-made samples, carried from worker processes to the caller and nothing more."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .workload import SEED, Step, TransportWorkload

# So few that they are in the cache, as a sample just made would be.
_DISTINCT = 7


class Samples:
    """Endless. Every set-up calls into Python once for each sample."""

    def __init__(self, workload: TransportWorkload) -> None:
        self._samples = [np.full(workload.sample_bytes, n, np.uint8) for n in range(_DISTINCT)]
        self._batch_size = workload.batch_size

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        return self._samples[index % _DISTINCT]

    def on_sample(self, info: Any) -> NDArray[np.uint8]:
        index: int = info.idx_in_epoch
        return self._samples[index % _DISTINCT]

    def on_batch(self, iteration: int) -> list[NDArray[np.uint8]]:
        first = iteration * self._batch_size
        return [self[index] for index in range(first, first + self._batch_size)]


def checked(batches: Iterable[Any], workload: TransportWorkload) -> Iterator[Step]:
    """Looks at each batch's last byte, which says whether it came in its turn."""
    size = workload.batch_size
    for count, batch in enumerate(batches, start=1):
        last = np.asarray(batch[size - 1])
        got = (len(batch), last.nbytes, last.item(-1))
        wanted = (size, workload.sample_bytes, (count * size - 1) % _DISTINCT)
        if got != wanted:
            raise RuntimeError(f"samples, their bytes and the last one are {got}, not {wanted}")
        yield [batch]


def open_source(dali: Any, setup: str, workload: TransportWorkload) -> Iterator[Step]:
    """feedline and DALI run this same text, with `dali` bound to either."""
    mode, depth = setup.split("/")
    samples = Samples(workload)
    pipeline = dali.Pipeline(
        batch_size=workload.batch_size,
        num_threads=workload.threads,
        device_id=None,
        seed=SEED,
        prefetch_queue_depth=workload.prefetch,
        py_num_workers=workload.workers,
    )
    with pipeline:
        pipeline.set_outputs(
            dali.fn.external_source(
                samples.on_batch if mode == "batch" else samples.on_sample,
                batch=mode == "batch",
                parallel=True,
                prefetch_queue_depth=int(depth),
            )
        )
    pipeline.build()
    batches = (pipeline.run()[0] for _ in itertools.count())
    if workload.stack:
        batches = (np.asarray(batch.as_tensor()) for batch in batches)
    return checked(batches, workload)


def _stack_in_shared_memory(samples: Sequence[NDArray[np.uint8]]) -> Any:
    """One copy, as the default makes, without wrapping each sample in a tensor first."""
    import torch

    storage = torch.UntypedStorage._new_shared(len(samples) * samples[0].nbytes)
    batch = torch.empty(0, dtype=torch.uint8).set_(storage)
    np.concatenate(samples, out=batch.numpy())
    return batch.view(len(samples), -1)


def open_dataloader(setup: str, workload: TransportWorkload) -> Iterator[Step]:
    import torch

    mode, depth = setup.split("/")
    torch.set_num_threads(1)
    size = workload.batch_size
    loader = torch.utils.data.DataLoader(
        Samples(workload),
        # A range is quicker to make and to pickle than the usual list.
        batch_sampler=(range(first, first + size) for first in itertools.count(0, size)),
        collate_fn={"default": None, "shared": _stack_in_shared_memory, "pickled": np.array}[mode],
        num_workers=workload.workers,
        prefetch_factor=int(depth),
        multiprocessing_context="fork",
    )
    return checked(loader, workload)
