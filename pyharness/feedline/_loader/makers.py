"""Decides where a loader's batches are made, and keeps what outlasts a loop."""

import os
from collections.abc import Callable
from typing import Any

from torch.utils.data import IterableDataset, default_collate

from feedline._engine import ranks
from feedline._loader import samplers
from feedline._loader.fetching import InProcess, Source
from feedline._loader.folders import Folders
from feedline._loader.jobs import Maker
from feedline._loader.threads import OnThreads
from feedline._loader.workers import InWorkers


def why_python_is_needed(loader: Any, folders: Folders) -> str:
    """Empty if the engine's threads can do all the work."""
    if reason := folders.why_python_is_needed():
        return reason
    if loader.batch_sampler is None:
        return "the loader does not batch"
    if loader.collate_fn is not default_collate:
        return "the loader has a `collate_fn`"
    # Lightning adds one to every loader. It only seeds, and native draws need no seeding.
    start = getattr(loader.worker_init_fn, "func", loader.worker_init_fn)
    if loader.num_workers and start and getattr(start, "__name__", "") != "pl_worker_init_function":
        return "the loader has a `worker_init_fn`"
    return ""


class Makers:
    def __init__(self) -> None:
        self._idle_threads: OnThreads | None = None
        self._persistent: InWorkers | None = None
        self._process = os.getpid()

    def lend(
        self, loader: Any, collate_fn: Any, base_seed: int
    ) -> tuple[Maker, Callable[[], None]]:
        """Also returns what to call if the loop runs to its end."""
        if self._process != os.getpid():
            self._idle_threads, self._persistent, self._process = None, None, os.getpid()
        if self._persistent is not None and self._persistent.base_seed == base_seed:
            return self._persistent, lambda: None

        is_shared = samplers.sharding_layers(loader._batches) or ranks.torch_distributed()
        source = Source(
            loader.dataset,
            collate_fn,
            is_batched=loader.batch_sampler is not None,
            drop_last=loader.drop_last,
            skips=loader.on_error == "skip",
            keeps_steps=bool(is_shared),
        )
        if not isinstance(loader.dataset, IterableDataset):
            folders = Folders(loader.dataset)
            if not why_python_is_needed(loader, folders):
                return self._lend_threads(loader, source, folders)
        if not loader.num_workers:
            return InProcess(source), lambda: None
        self._persistent = None
        workers = InWorkers(loader, source, base_seed)
        if not loader.persistent_workers:
            return workers, workers.close
        self._persistent = workers
        return workers, lambda: None

    def _lend_threads(
        self, loader: Any, source: Source, folders: Folders
    ) -> tuple[Maker, Callable[[], None]]:
        idle, self._idle_threads = self._idle_threads, None
        threads = idle or OnThreads()
        threads.follow(loader, source, folders)
        return threads, lambda: setattr(self, "_idle_threads", threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Makers, ()
