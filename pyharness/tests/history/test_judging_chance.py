"""Correct loaders of many shapes and seeds, none of which may be accused."""

import random
import uuid

import pytest
from written_histories import batched, buffered, by_turns, digest, drawn, shuffled, verdict

pytestmark = pytest.mark.parametrize(
    "seeds",
    [range(60), pytest.param(range(60, 1500), marks=pytest.mark.full)],
    ids=["few", "many"],
)
NAMES = [int, "doc-{}".format, digest, lambda id: str(uuid.UUID(int=digest(id) << 80))]


def accusations(loop, **options):
    return {anomaly["kind"] for anomaly in verdict(loop, **options).anomalies}


def test_weighted_draws(seeds):
    for seed in seeds:
        dice = random.Random(seed)
        weights = [dice.random() ** dice.choice([1, 12]) for _ in range(dice.choice([2, 30, 500]))]
        rows = dice.choice([4, 40, 400])

        def loop(epoch, rank, weights=weights, rows=rows, seed=seed):
            return drawn(weights, rows, seed, epoch, rank)

        meant = {"replacement": True, "weights": weights}
        assert not accusations(loop, epochs=4, shuffle=True, intent=meant), seed


def test_shards_that_are_drawn_with_replacement(seeds):
    for seed in seeds:

        def loop(epoch, rank, seed=seed):
            shards = drawn([1] * (2 + seed % 3), 2 + seed % 5, seed, epoch, rank)
            return [20 * shard + place for shard in shards for place in range(20)]

        assert not accusations(loop, shuffle=True, intent={"replacement": True}), seed


class Stream:
    """Shuffles its shards, before or after they are split, and then perhaps its samples."""

    def __init__(self, seed):
        dice = random.Random(seed)
        self.seed, self.ranks, self.workers = seed, dice.choice([1, 2]), dice.choice([1, 2, 4])
        self.shards = self.ranks * self.workers * dice.choice([2, 3, 8])
        self.length, self.buffer = dice.choice([8, 40]), dice.choice([1, 2, 10, 100])
        self.name, self.is_named = dice.choice(NAMES), dice.random() < 0.5
        self.splits_first = dice.random() < 0.5

    def __call__(self, epoch, rank):
        return by_turns([list(self.worker(epoch, rank, each)) for each in range(self.workers)])

    def worker(self, epoch, rank, number):
        seed = self.seed, epoch, rank, number
        order = range(self.shards) if self.splits_first else shuffled(self.shards, *seed[:2])
        shards = order[rank :: self.ranks][number :: self.workers]
        shards = shuffled(shards, *seed) if self.splits_first else shards
        ids = [self.length * shard + place for shard in shards for place in range(self.length)]
        for batch in batched(buffered(ids, self.buffer, *seed), 8):
            files = [f"{id // self.length}.tar" for id in batch["ids"]]
            yield batched(map(self.name, batch["ids"]), 8)[0] | {"shards": files * self.is_named}


def test_streams_of_shuffled_shards(seeds):
    for seed in seeds:
        stream = Stream(seed)
        kinds = accusations(
            stream,
            ranks=stream.ranks,
            workers=stream.workers,
            epochs=2 + seed % 3,
            shuffle=stream.is_named or stream.buffer > 1,
        )
        # A few unnamed shards that happen to ascend are just like one sorted file.
        may_ascend = not stream.is_named and stream.shards <= 3 * stream.ranks * stream.workers
        assert kinds <= ({"weak-shuffle"} if may_ascend else set()), seed
