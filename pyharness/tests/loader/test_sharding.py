"""An order, or a DistributedSampler, gives each sample once over all ranks."""

import random

import numpy as np
import pytest
import torch
from accelerate.data_loader import BatchSamplerShard
from data_sets import Drawing, Plain, Stream, lists, rows
from torch.utils.data import BatchSampler, DistributedSampler, Subset

from feedline import DataLoader, Order, fn, pipeline_def
from feedline.plugin.numpy import DALIGenericIterator


def job(kind, size, ranks, batch, **arguments):
    def how(rank):
        if kind == "order":
            return {"order": Order(3, rank=rank, world_size=ranks)}
        return {"sampler": DistributedSampler(range(size), ranks, rank, seed=3)}

    return [DataLoader(Drawing(size), batch, **how(rank), **arguments) for rank in range(ranks)]


@pytest.mark.parametrize("kind", ["order", "sampler"])
def test_each_sample_comes_once_in_equal_steps_of_true_length(kind):
    dice = random.Random(0)
    for _ in range(150):
        ranks, batch, drop_last = dice.randint(1, 5), dice.randint(2, 6), dice.random() < 0.3
        size = dice.randint(ranks, 60)
        loaders = job(kind, size, ranks, batch, drop_last=drop_last)
        epochs = [lists(loader) for loader in loaders]
        assert {len(each) for each in epochs + loaders} == {len(epochs[0])}
        assert all(0 < len(step) <= batch for epoch in epochs for step in epoch)
        seen = [row[0] for epoch in epochs for step in epoch for row in step]
        assert len(seen) == len(set(seen)) == size - drop_last * (size % (ranks * batch))


def test_it_never_shards_unasked(monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert sorted(rows(DataLoader(Plain(6), 3, shuffle=True))) == list(range(6))


def test_an_order_finds_its_rank_when_it_is_used(monkeypatch):
    loader = DataLoader(Plain(8), 2, order=Order(shuffle=False))
    assert len(loader) == 4
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert (len(loader), lists(loader)) == (2, [[2, 3], [6, 7]])
    assert isinstance(loader.sampler, DistributedSampler)
    assert (list(loader.sampler), len(loader.sampler)) == ([2, 3, 6, 7], 4)


@pytest.mark.parametrize("settings", [{}, {"epoch_size": 30}, {"weights": range(22)}])
def test_an_order_deals_what_it_deals_to_a_pipeline(settings):
    order = Order(7, rank=1, world_size=3, **settings)

    @pipeline_def(batch_size=3, num_threads=1)
    def pipeline():
        return fn.external_source(np.arange(22), order=order)

    iterator, loader = DALIGenericIterator(pipeline(), ["x"]), DataLoader(Plain(22), 3, order=order)
    for _ in range(3):
        assert lists(loader) == [batch["x"].tolist() for (batch,) in iterator]


def test_samples_and_draws_do_not_depend_on_the_ranks():
    [alone] = job("order", 24, 1, 6)
    steps = zip(*map(lists, job("order", 24, 3, 2)), strict=True)
    assert [[row for batch in step for row in batch] for step in steps] == lists(alone)


def test_an_orders_epochs_advance_unless_it_was_only_looked_at():
    [loader], [other] = job("order", 12, 1, 3), job("order", 12, 1, 3)
    next(iter(loader))
    epochs = [lists(loader), lists(loader)]
    loop = iter(loader)
    next(loop), next(loop)
    epochs += [None, lists(loader)]
    for epoch in 3, 0, 1, 1:
        loop = iter(other)
        other.sampler.set_epoch(epoch)  # Lightning names it this late.
        assert lists(loop) == epochs[epoch]
    assert epochs[0] != epochs[1]


def test_balanced_weights_follow_targets():
    dataset = Plain(12)
    dataset.targets = [0] * 10 + [1] * 2
    loader = DataLoader(Subset(dataset, range(2, 12)), 5, order=Order(weights="balanced"))
    assert sum(index >= 10 for index in rows(loader)) == 5
    with pytest.raises(ValueError, match="needs a data set with `targets`"):
        len(DataLoader(Plain(4), order=Order(weights="balanced")))


def test_an_order_without_batches():
    assert list(DataLoader(Plain(4), None, order=Order(shuffle=False, rank=1, world_size=2))) == [
        1,
        3,
    ]


def test_the_last_step_takes_from_the_one_before_only_what_gives_each_rank_a_row():
    for kind in "order", "sampler":
        sizes = sorted([len(step) for step in lists(loader)] for loader in job(kind, 26, 4, 6))
        assert sizes == [[5, 1], [5, 1], [6, 1], [6, 1]]


def test_steps_that_cannot_be_equal():
    with pytest.raises(ValueError, match="cannot give each of 2 ranks a row"):
        list(job("order", 3, 2, 1)[0])
    with pytest.warns(UserWarning, match="repeats samples"):
        loaders = job("sampler", 3, 2, 1)
    assert [len(lists(loader)) for loader in loaders] == [2, 2]


def test_a_sampler_that_drops_its_tail_still_does():
    samplers = [DistributedSampler(range(11), 3, rank, drop_last=True) for rank in range(3)]
    for sampler in samplers:
        expected = lists(torch.utils.data.DataLoader(Plain(11), 2, sampler=sampler))
        assert lists(DataLoader(Plain(11), 2, sampler=sampler)) == expected


def test_sharding_twice_is_an_error():
    sampler = DistributedSampler(range(8), 2, 0)
    for how in (
        {"order": Order(), "sampler": sampler},
        {"order": Order(), "batch_sampler": BatchSampler(sampler, 2, False)},
        {"batch_sampler": BatchSamplerShard(BatchSampler(sampler, 2, False), 2, 0)},
    ):
        with pytest.raises(ValueError, match="sharded twice"):
            DataLoader(Plain(8), **how)


def test_an_order_refuses_what_it_cannot_follow():
    with pytest.raises(ValueError, match="map-style"):
        DataLoader(Stream(4), order=Order())
    with pytest.raises(ValueError, match="does the shuffling"):
        DataLoader(Plain(4), shuffle=False, order=Order())


def test_the_batch_size_may_change_between_epochs():
    loader = DataLoader(Plain(16), 4, sampler=DistributedSampler(range(16), 1, 0, shuffle=False))
    for size in 4, 2, 8:
        loader.batch_sampler.batch_size = size
        assert lists(loader) == np.arange(16).reshape(-1, size).tolist()
