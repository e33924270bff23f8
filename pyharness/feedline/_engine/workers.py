"""Starts worker processes with `multiprocessing`, and is what they run."""

import atexit
import ctypes
import functools
import multiprocessing
import os
import pickle
import signal
import sys
import weakref
from collections.abc import Callable, Iterable
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from feedline import _core
from feedline._engine.callbacks import Callback, Source
from feedline._engine.seeding import seed_generators

_started: weakref.WeakSet[BaseProcess] = weakref.WeakSet()
os.register_at_fork(after_in_child=_started.clear)


class Launcher:
    """Starts workers that run `serve(channel, load)`. The engine's pool watches and stops them.

    `load()` gives the worker's copy of `cargo`, once. `refusal` begins the error for a cargo that
    cannot be pickled. Without `forks_beside_cuda`, a fork is refused once CUDA is initialised.
    """

    def __init__(
        self,
        serve: Callable[[Connection, Callable[[], Any]], None],
        cargo: object,
        start_method: str,
        refusal: str,
        pickler: Any = None,
        forks_beside_cuda: bool = False,
    ) -> None:
        self._copies_process = start_method == "fork"
        self.forks = self._copies_process and not forks_beside_cuda
        self._context: Any = multiprocessing.get_context(start_method)
        self._serve = serve
        self._cargo = cargo
        self._refusal = refusal
        self._pickler = pickler

    def launch(self, socket: int) -> BaseProcess:
        # multiprocessing passes a descriptor to a spawned child only inside a Connection.
        with Connection(os.dup(socket)) as channel:
            if self._copies_process:
                return self._start(self._serve, channel, lambda: self._cargo)
            # In memory, as the pipe that carries arguments can block for ever if the child dies.
            with _new_memory() as memory:
                loads = pickle.loads if self._pickler is None else self._pickler.loads
                return self._start(self._serve, channel, _Parcel(self._pickle, memory, loads))

    def _pickle(self) -> bytes:
        from feedline._engine import pickling

        try:
            data: bytes = (self._pickler or pickling).dumps(self._cargo)
        except (TypeError, RuntimeError, pickle.PicklingError) as error:
            raise TypeError(f"{self._refusal}: {error}") from error
        return data

    def _start(self, target: Callable[..., None], *args: object) -> BaseProcess:
        process: BaseProcess = self._context.Process(
            target=target, args=args, name="feedline-worker", daemon=True
        )
        if not self._copies_process:
            # Starting this helper unblocks SIGINT, which the engine has blocked for the worker.
            # multiprocessing has no public way to start it ahead of the first process.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        process.start()
        # Left to itself, multiprocessing would reap a dead worker before the engine has seen its
        # signal, wait for ever at exit for one that is stopped, and end them all when a forked copy
        # of the job exits. It has no public way to disown a child.
        vars(multiprocessing.process)["_children"].discard(process)
        _started.add(process)
        return process


class _Parcel:
    """Pickles the cargo while a worker is being started, which is the only time that
    `multiprocessing` lets a lock or a shared value be pickled. It arrives as `load`."""

    def __init__(
        self, dumps: Callable[[], bytes], memory: Connection, loads: Callable[[bytes], object]
    ) -> None:
        self._dumps, self._memory, self._loads = dumps, memory, loads

    def __reduce__(self) -> tuple[Any, ...]:
        _file_of(self._memory).write_bytes(self._dumps())
        return functools.partial, (_load, self._memory, self._loads)


@atexit.register
def _kill_workers() -> None:
    """A daemon thread may keep a pipeline from ever being collected."""
    for process in list(_started):
        process.kill()


def source_launcher(sources: Iterable[Source], start_method: str, pickler: Any) -> Launcher:
    if start_method not in ("fork", "spawn"):
        raise ValueError(f'`py_start_method` must be "fork" or "spawn", not {start_method!r}')
    parallel = {source.recipe: source for source in sources if source.parallel}
    refusal = 'a parallel source must be picklable under py_start_method="spawn"'
    return Launcher(_serve_sources, parallel, start_method, refusal, pickler)


class Pool:
    """A pipeline's running workers."""

    def __init__(self, engine: _core.Pipeline) -> None:
        self._engine = engine

    def pids(self) -> list[int]:
        return self._engine.worker_pids()

    def close(self) -> None:
        self._engine.stop_workers()


def _new_memory() -> Connection:
    # conda's Python is built for an old glibc, and so lacks os.memfd_create.
    close_on_exec = 1
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"feedline-sources", close_on_exec)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return Connection(descriptor)


def _file_of(memory: Connection) -> Path:
    return Path(f"/proc/self/fd/{memory.fileno()}")


def _load(memory: Connection, loads: Callable[[bytes], object]) -> object:
    with memory:
        return loads(_file_of(memory).read_bytes())


def _serve_sources(channel: Connection, load: Callable[[], dict[str, Source]]) -> None:
    # Loaded on the first request, so that a failure is that request's error.
    sources = functools.cache(load)

    def find(recipe: str) -> Source:
        source = sources()[recipe]
        source.in_worker = True
        source.seed = seed_generators
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # Its thread pool does not survive a fork.
        return source

    _core.serve_sources(channel.fileno(), Callback(find, "a worker", in_worker=True))
