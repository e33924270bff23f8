"""One rank's share of the results, from the engine's workers, and the merging of all ranks'."""

import contextlib
import functools
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple, Protocol

from feedline import _core
from feedline._engine import workers as _workers


class Job(Protocol):
    """What each worker has a copy of."""

    def start(self, worker: int) -> None: ...

    def compute(self, sample: int) -> bytes: ...


class Share(NamedTuple):
    #: Of the whole data set, as this rank saw it.
    size: int
    results: list[bytes]


def compute_share(
    job: Job,
    size: int,
    *,
    workers: int,
    rank: int,
    ranks: int,
    start_method: str = "spawn",
    on_progress: Callable[[int], None] = lambda done: None,
) -> Share:
    launcher = _Launcher(job, start_method)
    return Share(size, _core.gather(size, rank, ranks, workers, launcher, on_progress))


def merge(shares: Sequence[Share]) -> list[bytes]:
    sizes = [share.size for share in shares]
    if len(set(sizes)) > 1:
        raise ValueError(
            f"the ranks' data sets have different lengths, {sizes}: give each the whole data set"
        )
    return [result for share in shares for result in share.results]


class _Family:
    """A worker, which leads a process group, and whatever it has started."""

    def __init__(self, process: BaseProcess) -> None:
        self.pid = process.pid
        self._process = process

    def join(self) -> None:
        assert self.pid is not None
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.join()


class _Launcher:
    def __init__(self, job: Job, start_method: str) -> None:
        refusal = "the model's class and arguments, the data set and data_func must be picklable"
        self._inner = _workers.Launcher(_serve, job, start_method, refusal)
        self.forks = self._inner.forks

    def launch(self, socket: int) -> _Family:
        return _Family(self._inner.launch(socket))


def _serve(channel: Connection, load: Callable[[], Job]) -> None:
    os.setpgid(0, 0)
    # multiprocessing refuses a daemon children lest they be orphaned, which _Family sees to.
    multiprocessing.current_process().daemon = False

    # Loaded on the first request, so that a failure is that request's error.
    job = functools.cache(load)

    def compute(sample: int) -> bytes:
        try:
            return job().compute(sample)
        finally:
            # What the model printed to a pipe would be lost if the worker were killed.
            if sys.stdout is not None:
                sys.stdout.flush()

    _core.serve_tasks(channel.fileno(), lambda worker: job().start(worker), compute)
