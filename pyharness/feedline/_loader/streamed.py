"""Progress through an iterable data set. A restore reads it again, and checks what comes."""

import itertools
import weakref
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from feedline._loader import generators, states
from feedline._loader.jobs import Job
from feedline._loader.sources import Snapshot, Sources


class Streamed:
    def __init__(self, loader: Any) -> None:
        self.sources = Sources(None, loader.generator)
        self.workers = loader.num_workers
        self.indices = None if loader.batch_size is None else [None] * loader.batch_size
        self.seed: int | None = None
        self.loops = 0
        self.loop: _StreamedLoop | None = None
        self.resumed: states.StreamedState | None = None

    def kept_seed(self, is_persistent: bool) -> int | None:
        return self.seed if is_persistent or self.resumed else None

    def begin(self, base_seed: int, is_kept: bool) -> "_StreamedLoop":
        self.seed, self.loops = base_seed, self.loops + 1
        self.loop = _StreamedLoop(self)
        return self.loop

    def steps(self, measure: Callable[[], int]) -> int:
        return measure()

    def save(self) -> dict[str, Any]:
        loop = self.loop
        if self.resumed and not (loop and loop.steps > self.resumed.steps):
            return states.encode(self.resumed, is_exact=True)
        now = Snapshot(self.sources).stored({self.sources.name_of_base})
        if loop is None or loop.has_ended or loop.at_start is None:
            place: tuple[int, int, states.Sources] = 0, 0, states.Sources()
        else:
            place = loop.steps, loop.checksum, loop.stored_start()
        state = states.StreamedState(self.seed, self.workers, *place, now)
        return states.encode(state, is_exact=not (self.loop and self.loop.has_gaps))

    def restore(self, stored: object) -> None:
        state = states.decode(stored, states.StreamedState)
        if state.steps and state.workers != self.workers:
            states.refuse(
                f"it had {state.workers} workers, and an iterable data set's order depends on that"
            )
        self.sources.load(state.now)
        self.resumed, self.loop = state if state.steps else None, None
        # Persistent workers that started from the old seed would draw their first epoch again.
        self.seed = state.seed if state.steps else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"loop": None}


class _StreamedLoop:
    def __init__(self, progress: Streamed) -> None:
        self._progress = weakref.proxy(progress)
        self.has_gaps = False
        self._number = progress.loops
        self._resumed = progress.resumed
        self.replayed = progress.resumed.steps if progress.resumed else 0
        self.steps = self.checksum = 0
        self.has_ended = False
        self.at_start: Snapshot | None = None
        self._before_replay: Snapshot

    def stored_start(self) -> states.Sources:
        """Without workers, the data set draws from this process's generators."""
        assert self.at_start is not None
        return self.at_start.stored(set() if self._progress.workers else set(generators.shared()))

    def jobs(self) -> Iterator[Job]:
        sources = self._progress.sources
        if self._resumed:
            self._before_replay = Snapshot(sources)
            sources.load(self._resumed.at_start)
        self.at_start = Snapshot(sources)
        return (Job(step, self._progress.indices, self._number) for step in itertools.count())

    def note_step(self, job: Job, glance: int) -> None:
        self.steps += 1
        self.checksum = zlib.crc32(b"%d" % glance, self.checksum)
        if self.steps == self.replayed:
            self._end_replay()
        if self.steps == self.replayed + 2 and self._progress.loop is self:
            self._progress.resumed = None

    def _end_replay(self) -> None:
        assert self._resumed is not None
        assert self.at_start is not None
        sources = self._progress.sources
        drawn_from = Snapshot(sources).changed_since(self.at_start)
        sources.go_back(self._before_replay, self.at_start.generators.keys() - drawn_from)
        if self.steps != self.replayed or self.checksum != self._resumed.checksum:
            self._progress.resumed = None
            states.refuse(
                "its iterable data set does not give the same batches again. Resume it at the end "
                "of an epoch, or make it a function of the worker's seed"
            )

    def note_end(self) -> None:
        self.has_ended = True
        if self.steps < self.replayed:
            self._end_replay()
        if self._progress.loop is self:
            self._progress.resumed = None
