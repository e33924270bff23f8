"""The samplers through which an exact order shows itself to trainers."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from torch.utils.data import BatchSampler, DistributedSampler

from feedline import _core
from feedline._engine import ranks
from feedline._engine.order import Order
from feedline._loader import datasets

_MOST_LAYERS = 16


class OrderSampler(DistributedSampler):  # type: ignore[misc]
    """An Order as a DistributedSampler, so that no trainer shards it again.

    Its rank is looked up when it is needed, so it may be made before the job's ranks have met.
    """

    def __init__(self, dataset: Any, order: Order, batch_size: int, drop_last: bool) -> None:
        self.dataset = dataset
        self.order = order
        self.shuffle = order.shuffle
        self.seed = order.seed or 0
        self.epoch = 0
        #: Whether `set_epoch` has been called since a loop last looked.
        self.is_told = False
        self.drop_last = False
        self._batches = batch_size, drop_last

    def _share(self) -> tuple[int, int]:
        rank, world_size = self.order.rank, self.order.world_size
        if world_size == 1:
            return 0, 1
        if rank is None or world_size is None:
            job = ranks.rank_and_size()
            rank, world_size = job[0] if rank is None else rank, world_size or job[1]
        if rank >= world_size:
            raise ValueError(
                f"the order's rank is {rank} of {world_size}; give it both `rank` and `world_size`"
            )
        return rank, world_size

    @property
    def rank(self) -> int:
        return self._share()[0]

    @property
    def num_replicas(self) -> int:
        return self._share()[1]

    @property
    def num_samples(self) -> int:
        return len(self)

    @property
    def total_size(self) -> int:
        return self.order.epoch_size or len(self.dataset)

    def set_epoch(self, epoch: int) -> None:
        if (epoch := operator.index(epoch)) < 0:
            raise ValueError(f"`epoch` must be 0 or more, not {epoch}")
        self.epoch, self.is_told = epoch, True

    def __iter__(self) -> Iterator[int]:
        return (index for batch in ExactBatchSampler(self, *self._batches) for index in batch)

    def __len__(self) -> int:
        return sum(map(len, ExactBatchSampler(self, *self._batches)))


class ExactBatchSampler(BatchSampler):  # type: ignore[misc]
    """Gives each sample once over all ranks, in equal steps, where a DistributedSampler would pad.

    It takes an OrderSampler or PyTorch's own, whose shuffle and shares it keeps.
    """

    _cached: tuple[object, _core.Dealer] | None = None

    @property
    def num_processes(self) -> int:
        """Accelerate's name."""
        return int(self.sampler.num_replicas)

    @property
    def dealer(self) -> _core.Dealer:
        sampler = self.sampler
        share = sampler.rank, sampler.num_replicas, len(sampler.dataset)
        settings = share, self.batch_size, self.drop_last
        if self._cached is None or self._cached[0] != settings:
            self._cached = settings, self._make_dealer(*share)
        return self._cached[1]

    def _make_dealer(self, rank: int, world_size: int, samples: int) -> _core.Dealer:
        sampler, labels = self.sampler, np.empty(0, np.int32)
        if isinstance(sampler, OrderSampler):
            order = sampler.order
            if order._native.balanced:
                labels = datasets.classes_of(sampler.dataset)
        else:
            order = Order(shuffle=False)
            samples -= samples % world_size if sampler.drop_last else 0
        batches = self.batch_size, self.drop_last
        return _core.Dealer(order._native, rank, world_size, samples, *batches, labels)

    def steps_from(self, seed: int, epoch: int, consumed: int) -> Iterator[tuple[Any, Any, int]]:
        """Each step's indices and places, and the places that are consumed after it."""
        dealer, sampler = self.dealer, self.sampler
        if not dealer.has_a_row_each(consumed):
            raise ValueError(
                f"{dealer.length() - consumed} samples cannot give each of {sampler.num_replicas} "
                f"ranks a row in each of {dealer.steps_left(consumed)} step(s); use a larger "
                "`batch_size`, or `drop_last=True`"
            )
        listed = None if isinstance(sampler, OrderSampler) else _whole_epoch(sampler, epoch)
        while dealer.steps_left(consumed):
            after = dealer.consumed_after_step(consumed)
            if listed is None:
                first, stride, indices = dealer.step(seed, epoch, consumed)
                places = range(first, first + stride * len(indices), stride)
            else:
                places = range(consumed + sampler.rank, after, sampler.num_replicas)
                places = places[: self.batch_size]
                indices = [listed[place] for place in places]
            yield indices, places, (consumed := after)

    def set_epoch(self, epoch: int) -> None:
        self.sampler.set_epoch(epoch)

    def __iter__(self) -> Iterator[list[int]]:
        return (step[0] for step in self.steps_from(self.sampler.seed, self.sampler.epoch, 0))

    def __len__(self) -> int:
        return self.dealer.steps_left(0)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cached": None}


def _whole_epoch(sampler: Any, epoch: int) -> list[int]:
    alone = DistributedSampler(sampler.dataset, 1, 0, shuffle=sampler.shuffle, seed=sampler.seed)
    alone.set_epoch(epoch)
    return list(alone)


def once_through(sampler: Any) -> Iterator[Any]:
    """Unlike the sampler's own iterator, this cannot start over when `iter` is called on it."""
    yield from sampler


def layers_of(outermost: Any) -> list[Any]:
    """A sampler, and those that it wraps."""
    layers = [outermost]
    for layer in layers:
        # Lightning's wrappers take the user's sampler for their data set.
        members = getattr(layer, "__dict__", {})
        inner = [members.get(name) for name in ("batch_sampler", "_batch_sampler", "sampler")]
        inner.append(getattr(members.get("dataset"), "__dict__", {}).get("_sampler"))
        for each in inner:
            is_new = each is not None and not any(each is known for known in layers)
            if is_new and len(layers) < _MOST_LAYERS:
                layers.append(each)
    return layers


def sharding_layers(outermost: Any) -> list[Any]:
    """Those that give this rank a part of what they are given."""
    return [
        layer
        for layer in layers_of(outermost)
        if not isinstance(layer, ExactBatchSampler)
        and (isinstance(layer, DistributedSampler) or type(layer).__name__ == "BatchSamplerShard")
        and getattr(layer, "num_replicas", getattr(layer, "num_processes", 1)) > 1
    ]


def share_of(outermost: Any) -> int:
    """Keeps the ranks' draws apart, yet alike where a sampler gives several ranks one share."""
    for layer in layers_of(outermost):
        for name in "rank", "process_index", "data_parallel_rank":
            if type(share := getattr(layer, name, None)) is int and share >= 0:
                return share
    return ranks.likely_rank()
