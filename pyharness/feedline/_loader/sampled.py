"""Progress under any sampler. A restore runs the sampler again, and loads no sample."""

import itertools
import pickle
import weakref
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from feedline._engine import ranks
from feedline._loader import datasets, generators, samplers, states
from feedline._loader.jobs import Job, hash_of
from feedline._loader.sources import Snapshot, Sources

_FIX = "Give the sampler a `state_dict` and a `load_state_dict`, or the loader an `order`"


def _checksum(indices: Any, before: int) -> int:
    if type(indices) is not list or not set(map(type, indices)) <= {int}:
        indices = _plain(indices)
    return zlib.crc32(repr(indices).encode(), before)


def _plain(index: Any) -> Any:
    if hasattr(index, "tolist"):
        return index.tolist()
    if isinstance(index, list | tuple):
        return [_plain(each) for each in index]
    return index if isinstance(index, int | float | str | bytes | range) else type(index).__name__


class Sampled:
    def __init__(self, sampler: Any, dataset: Any, generator: Any) -> None:
        self.sources = Sources(sampler, generator)
        self._generator = generator
        self._data = datasets.Description(dataset)
        #: The base seed, and the loops that have had it: several, if the workers are persistent.
        self.seed: int | None = None
        self.loops = 0
        self.loop: _SampledLoop | None = None
        #: A restored epoch, until the job has taken more than a look at it.
        self.resumed: _Resumed | None = None
        #: After a restore between epochs, the base seed is drawn at the first step. Lightning makes
        #: its iterator earlier then, before the validation that the saved job ran first.
        self.owes_a_seed = False
        #: The generators that the sampler has been seen to draw from.
        self.used = {self.sources.name_of_base}

    def kept_seed(self, is_persistent: bool) -> int | None:
        if self.resumed or (is_persistent and self.seed is not None):
            self.owes_a_seed = False
            return self.seed
        if not self.owes_a_seed:
            return None
        with generators.Undisturbed(self._generator or torch.default_generator):
            return self.draw_seed()

    def draw_seed(self) -> int:
        return int(torch.empty((), dtype=torch.int64).random_(generator=self._generator))

    def begin(self, base_seed: int, is_kept: bool) -> "_SampledLoop":
        if not (self.resumed or self.owes_a_seed):
            self.loops = self.loops + 1 if is_kept else 0
            self.seed = base_seed
        self.loop = _SampledLoop(self)
        return self.loop

    def steps(self, measure: Callable[[], int]) -> int:
        return measure()

    def save(self) -> dict[str, Any]:
        loop = self.loop
        if self.resumed and not (loop and loop.steps):
            return states.encode(self.resumed.state, is_exact=True)
        is_open = loop is not None and not (loop.has_ended or self.owes_a_seed)
        now = Snapshot(self.sources)
        state = states.SampledState(
            data=str(self._data),
            seed=self.seed,
            loops=self.loops,
            rank=ranks.likely_rank(),
            process_seed=torch.initial_seed(),
            steps=loop.steps if loop and is_open else 0,
            checksum=loop.checksum if loop and is_open else 0,
            drawn=loop.drawn if loop and is_open else 0,
            at_start=(loop.at_start() or now.stored(self.used)) if loop and is_open else None,
            now=now.stored(self.used),
        )
        return states.encode(state, is_exact=not (self.loop and self.loop.has_gaps))

    def restore(self, stored: object) -> None:
        state = states.decode(stored, states.SampledState)
        if state.data != (own := str(self._data)):
            states.refuse(f"its data set was {state.data!r}, and is now {own!r}")
        if state.steps > state.drawn:
            states.refuse("the state is damaged")
        before = Snapshot(self.sources)
        try:
            resumed = self._go_to(state, before)
        except BaseException:
            self.sources.go_back(before)
            raise
        self.resumed, self.loop, self.owes_a_seed = resumed, None, resumed is None
        self.seed, self.loops = state.seed, state.loops
        self.used |= state.now.generators.keys()

    def _go_to(self, state: states.SampledState, before: Snapshot) -> "_Resumed | None":
        is_own = state.rank == ranks.likely_rank()
        # Another rank's generators would make this one its twin, unless they were seeded alike.
        is_twin = is_own or state.process_seed == torch.initial_seed()
        if not is_twin:
            state.now.generators = {}
        if state.at_start is None:
            self.sources.load(state.now)
            return None

        self.sources.load(state.at_start)
        at_start = Snapshot(self.sources)
        batches = samplers.once_through(self.sources.sampler)
        checksum = steps = 0
        for indices in itertools.islice(batches, state.steps):
            checksum, steps = _checksum(indices, checksum), steps + 1
        prefetched = list(itertools.islice(batches, state.drawn - state.steps))
        if steps < state.steps or (is_own and checksum != state.checksum):
            states.refuse(f"its sampler does not give the same indices again. {_FIX}")
        if not is_twin and Snapshot(self.sources).changed_since(at_start):
            states.refuse(
                f"rank {state.rank} saved the state, and its sampler has random numbers of its "
                "own. Save a state on each rank, or give the loader an `order`"
            )
        self.sources.go_back(before, before.generators.keys() - state.now.generators.keys())
        self.sources.load(states.Sources(state.now.generators))
        epochs = Snapshot(self.sources).epochs
        return _Resumed(state, checksum, epochs, itertools.chain(prefetched, batches))

    def __getstate__(self) -> dict[str, Any]:
        if self.resumed:
            raise pickle.PicklingError("restore a loader after it has been copied, not before")
        return vars(self) | {"loop": None}


class _Resumed:
    def __init__(
        self, state: states.SampledState, checksum: int, epochs: dict[str, int], rest: Iterator[Any]
    ) -> None:
        self.state, self.checksum, self._rest = state, checksum, rest
        #: A sampler may count its epochs by itself, or be told the same one again.
        self._epochs = epochs, state.at_start and state.at_start.epochs

    def suits(self, epochs: dict[str, int]) -> bool:
        return epochs in self._epochs

    def rest(self) -> Iterator[Any]:
        self._rest, copy = itertools.tee(self._rest)
        return copy


class _SampledLoop:
    replayed = 0

    def __init__(self, progress: Sampled) -> None:
        self._progress = weakref.proxy(progress)
        self.has_gaps = False
        self.steps = self.checksum = self.drawn = self._taken = 0
        self.has_ended = False
        self._snapshot: Snapshot | None = None
        self._stored: states.Sources | None = None

    def at_start(self) -> states.Sources | None:
        """None until the sampler has started."""
        return self._snapshot.stored(self._progress.used) if self._snapshot else self._stored

    def _batches(self) -> Iterator[Any]:
        progress = self._progress
        if progress.owes_a_seed:
            progress.seed, progress.loops, progress.owes_a_seed = progress.draw_seed(), 0, False
        snapshot = Snapshot(progress.sources)
        resumed: _Resumed | None = progress.resumed
        if resumed and resumed.suits(snapshot.epochs):
            self.steps = self.drawn = resumed.state.steps
            self.checksum, self._stored = resumed.checksum, resumed.state.at_start
            return resumed.rest()
        if resumed:
            progress.resumed, progress.loops = None, progress.loops + 1
        self._snapshot = snapshot
        batches = samplers.once_through(progress.sources.sampler)
        first = list(itertools.islice(batches, 1))
        progress.used |= Snapshot(progress.sources).changed_since(snapshot)
        return itertools.chain(first, batches)

    def jobs(self) -> Iterator[Job]:
        progress = self._progress
        batches = self._batches()
        seeds = progress.seed or 0, progress.loops, samplers.share_of(progress.sources.sampler)
        for indices in batches:
            self.drawn += 1
            # A sampler may fill the same list again.
            own = indices.copy() if type(indices) is list else indices
            yield Job(self.drawn - 1, own, hash_of(*seeds, self.drawn))
        self.drawn += 1  # PyTorch's samplers draw once more as they end.

    def note_step(self, job: Job, glance: int) -> None:
        self.steps, self._taken = self.steps + 1, self._taken + 1
        self.checksum = _checksum(job.indices, self.checksum)
        if self._taken == 2 and self._progress.loop is self:
            self._progress.resumed = None

    def note_end(self) -> None:
        self.has_ended = True
        if self._progress.loop is self:
            self._progress.resumed = None
