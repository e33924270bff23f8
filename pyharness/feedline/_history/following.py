"""Follows one loader through its loops, and tells listeners. Nothing here raises into the job."""

import multiprocessing.util
import os
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from . import datasets, purpose
from .batches import BadField
from .describing import Describer, Fields, rows_in
from .patching import Notes, descends_from, warn
from .writer import length_of


class Listener(Protocol):
    """A loop starts when it first gives a batch or stops. It ends before the next one starts."""

    def prepare(self, loop: "Loop", loader: Any) -> None:
        """The only sight of the loader, which must not be kept: its workers would live on."""

    def start(self, loop: "Loop") -> None: ...
    def step(self, loop: "Loop", record: dict[str, Any]) -> None: ...
    def end(self, loop: "Loop") -> None: ...
    def pause(self) -> None:
        """The job has let go of the loop, but may yet go on with it."""

    def save(self, state: str) -> None: ...
    def gather(self, members: dict[str, Any]) -> None: ...
    def give_up(self) -> None: ...


@dataclass(eq=False)
class Loop:
    follower: "Follower"
    caller: purpose.Caller
    #: Whether it began with iter(), rather than with a bare next().
    is_explicit: bool
    #: What each listener has noted in `prepare`.
    notes: dict[object, Any] = field(default_factory=dict)
    #: What iter() gave the job, while that is alive.
    iterator: Callable[[], object] = lambda: None
    has_started: bool = False
    length: int | None = None
    told: int | None = None
    #: The digest of the state that the loader was given before this loop.
    restored: str | None = None
    steps: int = 0
    last_rows: int = 0
    has_stopped: bool = False
    #: The steps for which the job gathered every rank's rows, and how many rows that gave.
    gathered_steps: int = 0
    gathered_rows: int = 0

    @property
    def is_finished(self) -> bool:
        """Trainers take len() steps, and never ask for the stop."""
        return self.has_stopped or self.steps == self.length

    @property
    def is_peek(self) -> bool:
        """Whether a loop that has ended was only a look at the data."""
        return self.caller.is_sanity_check or (self.steps <= 1 and not self.is_finished)


followers: Notes["Follower"] = Notes()
#: What the job last gave to an object's set_epoch, or got from its len, or loaded into it.
told_epochs: Notes[int] = Notes()
lengths: Notes[int] = Notes()
restored_states: Notes[str] = Notes()

_open_loops: dict[Loop, None] = {}
_ends_loops_at_exit: set[int] = set()


class Follower:
    def __init__(self, loader: Any, fields: Fields) -> None:
        self.listeners: list[Listener] = []
        self.fields = fields
        self.describer = Describer(loader, fields, skim=True)
        #: What `feedline.record` was told of the loader.
        self.size: int | None = None
        self.intent: dict[str, Any] = {}
        self.loop: Loop | None = None
        #: Whether one of the loader's own methods is running, and so any call of another is its.
        self.is_busy = False
        self._loader = weakref.ref(loader)
        self._has_failed = self._has_described = False
        followers.set(loader, self)

    def copy_to(self, loader: Any) -> None:
        """For a loader that a trainer has made to use in place of this one."""
        copy = Follower(loader, self.fields)
        copy.listeners, copy.size, copy.intent = list(self.listeners), self.size, self.intent

    def begin(self, loader: Any, *, is_explicit: bool) -> Loop | None:
        self.end(self.loop)
        self._try(self._begin, loader, is_explicit)
        return self.loop

    def step(self, loop: Loop, batch: object) -> None:
        if loop is self.loop:
            self._try(self._step, loop, batch)

    def stop(self, loop: Loop) -> None:
        if loop is self.loop:
            loop.has_stopped = True
            if loop.is_explicit:  # A bare next() after the stop only hears of it again.
                self._try(self._start, loop)
            self.end(loop)

    def end(self, loop: Loop | None) -> None:
        if loop is not None and loop is self.loop:
            self.loop = None
            _open_loops.pop(loop, None)
            if loop.has_started:
                lengths.pop(self._loader())
                self.tell("end", loop)

    def tell(self, news: str, *details: object) -> None:
        for listener in self.listeners:
            self._try(getattr(listener, news), *details)

    def _begin(self, loader: Any, is_explicit: bool) -> None:
        loop = Loop(self, purpose.caller(), is_explicit, length=_safe_length(loader))
        for listener in self.listeners:
            listener.prepare(loop, loader)
        self.loop = loop

    def _start(self, loop: Loop) -> None:
        """Not at iter(), since Lightning asks for the length and tells the epoch only after it."""
        if loop.has_started:
            return
        loop.has_started = True
        if (loader := self._loader()) is not None:
            loop.length = lengths.get(loader) if loop.length is None else loop.length
            loop.told = _epoch_told_to(loader)
            loop.restored = restored_states.pop(loader)
        _end_at_exit(loop)
        self.tell("start", loop)

    def _step(self, loop: Loop, batch: object) -> None:
        record = self.describer.describe(batch)
        self._has_described = True
        self._start(loop)
        loop.steps += 1
        loop.last_rows = rows_in(record)
        for listener in self.listeners:
            listener.step(loop, record)

    def _try(self, act: Callable[..., None], *arguments: object) -> None:
        try:
            if not self._has_failed:
                act(*arguments)
        except Exception as error:
            if isinstance(error, BadField) and not self._has_described:
                raise  # The user has named a wrong field, and would want to know at once.
            self._has_failed = True
            for listener in self.listeners:
                listener.give_up()
            warn(f"feedline has stopped recording: {error}")


def innermost_loop() -> Loop | None:
    """Of the loops that have not ended, the one that started last."""
    return next(reversed(_open_loops), None)


def _safe_length(loader: Any) -> int | None:
    """None where asking might change the job. Then only the job's own len() counts.

    A sampler of the user's may draw its batches to count them, and a DataLoader over a stream
    warns, and saves another state, once it has been asked.
    """
    if descends_from(loader, "DataLoader", "DataLoaderAdapter", "DataPipeline"):
        batching = getattr(loader, "batch_sampler", None)
        parts = loader, batching, getattr(batching, "sampler", None)
        homes = [getattr(getattr(type(part), "__len__", None), "__module__", "") for part in parts]
        is_stock = all(str(home).startswith(("torch.", "torchdata.")) for home in homes)
        if not is_stock or not datasets.is_map_style(loader.dataset):
            return None
    return length_of(loader)


def _epoch_told_to(loader: Any) -> int | None:
    """Users' samplers and data sets are not patched, but most store the epoch under its name."""
    batching = getattr(loader, "batch_sampler", None)
    samplers = [getattr(loader, "sampler", None), batching, getattr(batching, "sampler", None)]
    for part in loader, *samplers, *datasets.layers_of(getattr(loader, "dataset", loader)):
        stored = getattr(part, "__dict__", {}) if hasattr(type(part), "set_epoch") else {}
        epoch = told_epochs.get(part)
        if epoch is None:
            epoch = stored.get("epoch") or stored.get("_epoch") or None
        if type(epoch) is int and 0 <= epoch < 2**53:
            return epoch
    return None


def _end_at_exit(loop: Loop) -> None:
    if os.getpid() not in _ends_loops_at_exit:
        _ends_loops_at_exit.add(os.getpid())
        _open_loops.clear()  # They are a parent's.
        # Unlike atexit, this also runs in the ranks that multiprocessing starts.
        multiprocessing.util.Finalize(None, _end_open_loops, exitpriority=0)
    _open_loops[loop] = None


def _end_open_loops() -> None:
    for loop in list(_open_loops):
        loop.follower.end(loop)
