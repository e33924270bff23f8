"""Progress under an order or a DistributedSampler: a few numbers, the same on all ranks."""

import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from feedline._engine.agreement import Agreement
from feedline._loader import datasets, states
from feedline._loader.jobs import Job, hash_of
from feedline._loader.samplers import ExactBatchSampler, OrderSampler


class _Place(NamedTuple):
    epoch: int = 0
    repeats: int = 0
    consumed: int = 0
    steps: int = 0
    has_ended: bool = False


class Dealt:
    def __init__(self, batches: ExactBatchSampler, is_batched: bool) -> None:
        self.batches = batches
        self.is_batched = is_batched
        self._agreement: Agreement | None = Agreement()
        self._sampler = batches.sampler
        self._data = datasets.Description(self._sampler.dataset)
        self._is_order = isinstance(self._sampler, OrderSampler)
        #: Of the draws. PyTorch's sampler has a seed only for its shuffle, so its loader draws one.
        self.seed: int | None = self._sampler.seed if self._is_order else None
        self._base_seed: int | None = None
        #: After the last step delivered.
        self.place = _Place()
        #: Where the next loop starts, unless it is told another epoch.
        self._next = _Place()
        #: The end of an epoch, if that is what was restored.
        self._spent: _Place | None = None
        self._is_restored = False
        self.loop: _DealtLoop | None = None

    def kept_seed(self, is_persistent: bool) -> int | None:
        if self._is_restored and self._next.consumed:
            return self.seed if self._base_seed is None else self._base_seed
        return self._base_seed if is_persistent else None

    def begin(self, base_seed: int, is_kept: bool) -> "_DealtLoop":
        self._base_seed = base_seed
        if self.seed is None:
            self.seed = base_seed
        self.loop = _DealtLoop(self)
        self.place = self._next
        return self.loop

    def restored_epoch(self) -> int | None:
        """Until a loop has taken more than a look at it."""
        return self._next.epoch if self._is_restored else None

    def _told_epoch(self) -> int | None:
        return self._sampler.epoch if not self._is_order or self._sampler.is_told else None

    def _upcoming(self) -> _Place:
        """Where a loop would start now."""
        told = self._told_epoch()
        if told is None or told == self._next.epoch:
            return self._next
        return self._spent if self._spent and told == self._spent.epoch else _Place(told)

    def start(self) -> _Place:
        self._compare_ranks()
        self.place = self._next = self._upcoming()
        if self._is_order:
            self._sampler.epoch, self._sampler.is_told = self.place.epoch, False
        return self.place

    def move_on(self) -> None:
        """The next loop is no longer this one again, as it is after a look at one batch."""
        epoch, repeats = self.place[:2]
        self._next = _Place(epoch + 1) if self._is_order else _Place(epoch, repeats + 1)
        self._spent, self._is_restored = None, False

    def _current(self) -> _Place:
        told = self._told_epoch()
        return self.place if told in (None, self.place.epoch) else self._upcoming()

    def steps(self, measure: Callable[[], int]) -> int:
        place, dealer = self._current(), self.batches.dealer
        left = dealer.steps_left(min(place.consumed, dealer.length()))
        return place.steps + left if left else dealer.steps_left(0)

    def _order(self) -> str:
        sampler, dealer = self._sampler, self.batches.dealer
        if self._is_order:
            seed = "" if sampler.order.weights is None else f" with the seed {sampler.seed}"
            return f"an Order{seed} whose hash is {dealer.fingerprint():016x}"
        how = f"the seed {sampler.seed}" if sampler.shuffle else "no shuffle"
        return f"a DistributedSampler of {dealer.length()} samples with {how}"

    def shared_settings(self, ranks: int) -> dict[str, str]:
        if self._sampler.num_replicas != ranks:
            return {}
        return {
            "data set": str(self._data),
            "order's hash": self._order(),
            "order's seed": str(self._sampler.seed if self._sampler.shuffle else None),
            "batch size": str(self.batches.batch_size),
            "`drop_last`": str(self.batches.drop_last),
        }

    def _compare_ranks(self) -> None:
        self._agreement = self._agreement or Agreement()
        self._agreement.announce(self)
        self._agreement.check()

    def save(self) -> dict[str, Any]:
        data = str(self._data)
        state = states.DealtState(data, self._order(), self.seed, *self._current())
        return states.encode(state, is_exact=not (self.loop and self.loop.has_gaps))

    def restore(self, stored: object) -> None:
        state, dealer = states.decode(stored, states.DealtState), self.batches.dealer
        for name, saved, own in (
            ("data set", state.data, str(self._data)),
            ("order", state.order, self._order()),
        ):
            if saved != own:
                states.refuse(f"its {name} was {saved!r}, and is now {own!r}")
        if state.consumed > dealer.length() or (self._is_order and state.seed is None):
            states.refuse("the state is damaged")
        if not dealer.has_a_row_each(state.consumed):
            states.refuse("what is left of its epoch cannot give each rank a row in each step")

        self.seed, self.loop, self._is_restored = state.seed, None, True
        self.place = self._next = _Place(
            state.epoch, state.repeats, state.consumed, state.steps, state.has_ended
        )
        self._spent = None
        if state.has_ended:
            self._spent, self._next = self.place, _Place(state.epoch + 1)
        self._sampler.epoch = self._next.epoch
        if self._is_order:
            self._sampler.seed, self._sampler.is_told = state.seed, False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"loop": None, "_agreement": None}


class _DealtLoop:
    replayed = 0

    def __init__(self, progress: Dealt) -> None:
        self._progress = weakref.proxy(progress)
        self.has_gaps = False
        self._places: dict[int, _Place] = {}
        self._taken = 0

    def jobs(self) -> Iterator[Job]:
        progress = self._progress
        epoch, repeats, consumed, step, _ = progress.start()
        seed = progress.seed or 0
        for indices, places, after in progress.batches.steps_from(seed, epoch, consumed):
            self._places[step] = _Place(epoch, repeats, after, step + 1)
            key = hash_of(seed, epoch, repeats)
            yield Job(step, indices if progress.is_batched else indices[0], key, places)
            step += 1

    def note_step(self, job: Job, glance: int) -> None:
        place, progress = self._places.pop(job.step), self._progress
        if progress.loop is self:
            progress.place = max(progress.place, place)
            self._taken += 1
            if self._taken == 2:
                progress.move_on()

    def note_end(self) -> None:
        if self._progress.loop is self:
            self._progress.place = self._progress.place._replace(has_ended=True)
            self._progress.move_on()
