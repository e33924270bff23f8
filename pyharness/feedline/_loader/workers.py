"""Makes batches in the engine's worker processes, which look to a data set like PyTorch's."""

import ctypes
import dataclasses
import functools
import multiprocessing
import pickle
import random
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import IterableDataset, default_collate
from torch.utils.data._utils import collate, worker

from feedline import _core
from feedline._engine import workers
from feedline._loader import transport
from feedline._loader.fetching import MapFetcher, Source, StreamFetcher
from feedline._loader.jobs import Job, LoaderTimeout, Outcome


class _Cargo(NamedTuple):
    source: Source
    worker_init_fn: Callable[[int], None] | None
    num_workers: int
    base_seed: int


class InWorkers:
    """Its workers end when nothing refers to it."""

    def __init__(self, loader: Any, source: Source, base_seed: int) -> None:
        count = loader.num_workers
        self.depth = count * loader.prefetch_factor
        self.base_seed = base_seed
        self._names_samples = source.is_batched
        launcher = workers.Launcher(
            _serve,
            _Cargo(source, loader.worker_init_fn, count, base_seed),
            (loader.multiprocessing_context or multiprocessing).get_start_method(),
            "to start workers without fork, the data set, `collate_fn` and `worker_init_fn` must "
            "be picklable",
            # Scripts put their model on the GPU first, and PyTorch forks all the same.
            forks_beside_cuda=True,
        )
        self._gatherer = _core.Gatherer(count, launcher)
        self._starts = [
            self._gatherer.ask(pickle.dumps(each), "the start of a worker", [], each)
            for each in range(count)
        ]

    def submit(self, job: Job, worker: int | None) -> _core.Ticket:
        indices = job.indices if self._names_samples else [job.indices]
        is_plain = type(indices) is list and set(map(type, indices)) == {int}
        samples = indices if is_plain and max(map(abs, indices)) < 2**63 else []
        return self._gatherer.ask(pickle.dumps(tuple(job)), f"batch {job.step}", samples, worker)

    def wait(self, tickets: list[_core.Ticket], timeout: float) -> int:
        start = time.monotonic()
        while (ready := self._gatherer.wait_for_any(tickets)) is None:
            if timeout and time.monotonic() - start > timeout:
                raise LoaderTimeout(timeout, "; ".join(self._gatherer.work_in_hand()))
        return ready

    def take(self, ticket: _core.Ticket) -> Outcome:
        return Outcome(*transport.receive(ticket.take()))

    def close(self) -> None:
        self._gatherer.close()


def _serve(channel: Connection, load: Callable[[], _Cargo]) -> None:
    fetch: Callable[[Job, Callable[[int], None]], Outcome]

    def handle(question: bytes, answer: _core.Answer) -> None:
        nonlocal fetch
        asked = pickle.loads(question)
        if type(asked) is not int:
            return transport.send(tuple(fetch(Job(*asked), answer.set_step)), answer)
        try:
            fetch = _start(load(), asked)
        except BaseException as error:  # It is told in its turn, as the error of each batch.
            fetch = functools.partial(_raise, error)

    _core.serve_questions(channel.fileno(), handle)


def _raise(error: BaseException, *job: object) -> Outcome:
    raise error


def _start(cargo: _Cargo, number: int) -> MapFetcher | StreamFetcher:
    source, base_seed = cargo.source, cargo.base_seed
    torch.set_num_threads(1)
    _keep_freed_memory()
    # As PyTorch seeds a worker. An iterable data set draws from these very streams.
    seed = base_seed + number
    random.seed(seed)
    torch.manual_seed(seed)
    words = [number, base_seed & 0xFFFFFFFF, base_seed >> 32, 0]
    np.random.seed(np.random.SeedSequence(words).generate_state(4))
    # `get_worker_info` has no public setter.
    worker._worker_info = worker.WorkerInfo(
        id=number, num_workers=cargo.num_workers, seed=seed, dataset=source.dataset
    )
    if cargo.worker_init_fn is not None:
        cargo.worker_init_fn(number)

    if collate.default_collate_fn_map[torch.Tensor] is collate.collate_tensor_fn:
        collate.default_collate_fn_map[torch.Tensor] = _stack
        if source.collate_fn is default_collate and source.is_batched and _has_stock_rules():
            source = dataclasses.replace(source, collate_fn=transport.collate_for_sending)
    is_stream = isinstance(source.dataset, IterableDataset)
    return StreamFetcher(source) if is_stream else MapFetcher(source)


def _keep_freed_memory() -> None:
    """glibc would return each batch's samples to the kernel, and then fault them in again."""
    trim_threshold, mmap_threshold = -1, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(mmap_threshold, 32 << 20)
    libc.mallopt(trim_threshold, 256 << 20)


def _has_stock_rules() -> bool:
    return not any(
        issubclass(kind, key)
        for kind in (tuple, list, dict)
        for key in collate.default_collate_fn_map
    )


def _stack(tensors: Any, *, collate_fn_map: object = None) -> Any:
    """In a worker PyTorch would stack into /dev/shm, so this hides the worker from it."""
    first = tensors[0]
    if transport.are_large_and_alike(tensors):
        # NumPy asks for huge pages, which spares most of the page faults.
        memory = torch.from_numpy(np.empty(len(tensors) * first.nbytes, np.uint8))
        return torch.stack(tensors, out=memory.view(first.dtype).view(-1, *first.shape))
    info, worker._worker_info = worker._worker_info, None
    try:
        return collate.collate_tensor_fn(tensors)
    finally:
        worker._worker_info = info
