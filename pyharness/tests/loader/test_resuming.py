"""`state_dict` and `load_state_dict` of feedline.DataLoader."""

import io
import itertools
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from data_sets import Calling, Drawing, DrawingStream, Plain, Stream, lists, rows
from torch.utils import data

from feedline import DataLoader, Order

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")
FIXTURE = Path(__file__).parents[3] / "fixtures/loader-state-v1.json"
SIZE, BATCH, EPOCHS = 14, 4, 3


class GlobalShuffle:
    def __iter__(self):
        indices = np.random.permutation(SIZE).tolist()
        random.shuffle(indices)
        return iter(indices)


class Lazy:
    def __iter__(self):
        return (int(torch.randint(SIZE, ())) for _ in range(SIZE))


class OwnGenerator:
    def __init__(self):
        self.dice = np.random.default_rng()
        self.dice.bit_generator.state = np.random.default_rng(
            torch.initial_seed()
        ).bit_generator.state

    def __iter__(self):
        yield from self.dice.permutation(SIZE)


class Counting:
    epoch = 0

    def __iter__(self):
        self.epoch += 1
        return iter(random.Random(self.epoch).sample(range(SIZE), SIZE))


class Told(data.DistributedSampler):
    pass


class Rotating:
    def __init__(self):
        self.indices = list(range(SIZE))

    def __iter__(self):
        self.indices = self.indices[3:] + self.indices[:3]
        return iter(self.indices)


class Stateful(Rotating):
    def state_dict(self):
        return {"indices": self.indices}

    def load_state_dict(self, state):
        self.indices = state["indices"]


SETUPS = {
    "plain": dict,
    "shuffle": lambda: {"shuffle": True},
    "generator": lambda: {
        "shuffle": True,
        "generator": torch.Generator().manual_seed(torch.initial_seed()),
    },
    "weighted": lambda: {"sampler": data.WeightedRandomSampler(range(SIZE), SIZE)},
    "global": lambda: {"sampler": GlobalShuffle()},
    "lazy": lambda: {"sampler": Lazy()},
    "own generator": lambda: {"sampler": OwnGenerator()},
    "counting": lambda: {"sampler": Counting()},
    "stateful": lambda: {"sampler": Stateful()},
    "told": lambda: {"sampler": Told(range(SIZE), 1, 0)},
    "distributed": lambda: {"sampler": data.DistributedSampler(range(SIZE), 1, 0)},
    "order": lambda: {"order": Order()},
}


def make(name, seed, batch=BATCH, **arguments):
    torch.manual_seed(seed), random.seed(seed), np.random.seed(seed)
    return DataLoader(Drawing(SIZE), batch, **SETUPS[name](), **arguments)


def stored(state):
    file = io.BytesIO()
    torch.save(state, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


def train(loader, first_epoch):
    for epoch in range(first_epoch, EPOCHS):
        if isinstance(loader.sampler, data.DistributedSampler):
            loader.sampler.set_epoch(epoch)
        for batch in loader:
            yield batch.tolist()


@pytest.mark.parametrize("arguments", [{}, {"num_workers": 2, "persistent_workers": True}])
@pytest.mark.parametrize("name", SETUPS)
def test_a_job_with_other_seeds_goes_on_exactly_from_any_step(name, arguments):
    loader = make(name, 0, **arguments)
    unbroken = [(batch, stored(loader.state_dict())) for batch in train(loader, 0)]
    batches = [batch for batch, _ in unbroken]
    assert batches == list(train(make(name, 0, **arguments), 0))
    for step in [1, 4, 6] if arguments else range(1, len(batches)):
        resumed = make(name, step, **arguments)
        resumed.load_state_dict(unbroken[step - 1][1])
        if step % 4 == 1:
            next(iter(resumed))
        assert list(train(resumed, (step - 1) // 4)) == batches[step:], step


@pytest.mark.parametrize("batch", [BATCH, SIZE // 2])
@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("by_count", [False, True])
def test_a_state_from_after_a_loop_resumes_with_the_next_epoch(name, by_count, batch):
    loader = make(name, 0, batch)
    list(itertools.islice(loader, -(-SIZE // batch) if by_count else None))
    state, expected = loader.state_dict(), list(train(loader, 1))
    loader = make(name, 1, batch)
    loader.load_state_dict(state)
    assert list(train(loader, 1)) == expected


@pytest.mark.parametrize("step", [1, 2])
def test_a_sampler_that_prefetching_had_run_to_its_end(step):
    loader = make("generator", 0, SIZE // 2, num_workers=1)
    unbroken = [(batch, loader.state_dict()) for batch in train(loader, 0)]
    loader = make("generator", 1, SIZE // 2)
    loader.load_state_dict(unbroken[step - 1][1])
    assert list(train(loader, 0)) == [batch for batch, _ in unbroken[step:]]


@pytest.mark.parametrize("name", SETUPS)
def test_a_resumed_job_can_be_resumed(name):
    batches = list(train(make(name, 0), 0))
    loader, taken = make(name, 0), []
    for count in 1, 0, 2, 3:
        taken += itertools.islice(train(loader, len(taken) // 4), count)
        state, loader = loader.state_dict(), make(name, 9)
        loader.load_state_dict(state)
    assert taken + list(train(loader, 1)) == batches


def test_a_job_that_draws_between_steps_resumes_with_its_draws():
    def run(loader, epochs):
        for _ in range(epochs):
            yield from ((batch.tolist(), float(torch.rand(()))) for batch in loader)

    unbroken = list(run(make("shuffle", 0), 3))
    loader = make("shuffle", 0)
    list(itertools.islice(run(loader, 3), 6))
    state, resumed = loader.state_dict(), make("shuffle", 1)
    resumed.load_state_dict(state)
    assert list(run(resumed, 2)) == unbroken[6:]


@pytest.mark.parametrize("how", [{"shuffle": True}, {"order": Order()}])
def test_no_sample_is_loaded_again(how):
    loaded = []
    loader = DataLoader(Calling(20, lambda index: loaded.append(index) or index), 2, **how)
    before = rows(itertools.islice(loader, 7))
    loaded.clear()
    loader.load_state_dict(loader.state_dict())
    assert rows(loader) == loaded
    assert sorted(before + loaded) == list(range(20))


@pytest.mark.parametrize("kind", ["order", "sampler"])
def test_a_state_of_under_a_kilobyte_restores_on_other_ranks(kind):
    def job(ranks, batch):
        for rank in range(ranks):
            order = Order(5, rank=rank, world_size=ranks)
            sampler = data.DistributedSampler(range(41), ranks, rank, seed=5)
            torch.manual_seed(0)
            yield DataLoader(Plain(41), batch, **{kind: order if kind == "order" else sampler})

    seen, states = [], []
    for loader in job(3, 2):
        seen += rows(itertools.islice(loader, 2))
        states.append(json.dumps(loader.state_dict()))
    assert len(set(states)) == 1
    assert len(states[0]) < 1000
    for loader in job(2, 5):
        loader.load_state_dict(json.loads(states[0]))
        assert len(loader) == 2 + 3
        seen += rows(loader)
        assert len(loader) == 5
    assert sorted(seen) == list(range(41))


@pytest.mark.parametrize("name", ["order", "distributed"])
def test_after_an_epochs_end_only_naming_it_again_gives_an_empty_loop(name):
    loader = make(name, 0)
    first, state = lists(loader), loader.state_dict()
    loader.load_state_dict(state)
    assert len(second := lists(loader)) == 4
    assert second != first
    loader.load_state_dict(state)
    loader.set_epoch(0)
    assert lists(loader) == []


@pytest.mark.parametrize("name", ["order", "distributed", "told"])
def test_naming_another_epoch_starts_that_one(name):
    loader = make(name, 0)
    list(itertools.islice(loader, 2))
    loader.load_state_dict(loader.state_dict())
    loader.set_epoch(1)
    assert len(lists(loader)) == 4


def test_rank_0s_state_serves_another_rank_unless_that_would_make_them_twins(monkeypatch):
    def on_rank(rank, seed, **how):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "2")
        torch.manual_seed(seed)
        return DataLoader(Plain(SIZE), 2, **how or {"sampler": Told(range(SIZE), 2, rank)})

    def state_of(loader):
        list(itertools.islice(loader, 2))
        return loader.state_dict()

    state, expected = state_of(on_rank(0, 0)), lists(on_rank(1, 1))[2:]
    (loader := on_rank(1, 1)).load_state_dict(state)
    assert (torch.initial_seed(), lists(loader)) == (1, expected)
    state = state_of(on_rank(0, 0, shuffle=True))
    with pytest.raises(RuntimeError, match="Save a state on each rank"):
        on_rank(1, 1, shuffle=True).load_state_dict(state)


def test_what_cannot_be_resumed_is_refused_and_changes_nothing():
    def state_of(loader):
        list(loader), list(itertools.islice(loader, 2))
        return loader.state_dict()

    def rotating():
        return DataLoader(Plain(SIZE), BATCH, sampler=Rotating())

    ordered, shuffled = state_of(make("order", 0)), state_of(make("shuffle", 0))
    damaged = shuffled | {"now": {"generators": {"torch": "AAAA"}}}
    for loader, state, reason in [
        (rotating(), state_of(rotating()), "does not give the same indices again"),
        (DataLoader(Plain(SIZE), 3, shuffle=True), shuffled, "does not give the same indices"),
        (DataLoader(Plain(SIZE + 1), shuffle=True), shuffled, "'14 samples', and is now '15"),
        (DataLoader(Plain(SIZE), order=Order(shuffle=False)), ordered, "its order was"),
        (make("order", 0), shuffled, "kind 'sampler'"),
        (make("order", 0), ordered | {"consumed": 99}, "damaged"),
        (make("order", 0), ordered | {"epoch": "1"}, "damaged"),
        (make("shuffle", 0), damaged, "damaged"),
        (make("order", 0), ordered | {"feedline_loader": 2}, "upgrade feedline"),
        (make("order", 0), {}, "not a state_dict"),
    ]:
        before = loader.state_dict(), torch.get_rng_state().tolist()
        with pytest.raises(RuntimeError, match=reason):
            loader.load_state_dict(state)
        assert (loader.state_dict(), torch.get_rng_state().tolist()) == before


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("step", [1, 3, 10])
def test_a_stream_is_read_again_up_to_its_place(workers, step):
    def stream(seed):
        torch.manual_seed(seed), random.seed(seed), np.random.seed(seed)
        return DataLoader(DrawingStream(SIZE), 2, num_workers=workers)

    loader = stream(0)
    unbroken = [(batch, stored(loader.state_dict())) for batch in train(loader, 0)]
    resumed = stream(1)
    resumed.load_state_dict(unbroken[step - 1][1])
    first_epoch = (step - 1) // (len(unbroken) // EPOCHS)
    assert list(train(resumed, first_epoch)) == [batch for batch, _ in unbroken[step:]]


def test_a_stream_that_differs_the_second_time_is_refused():
    class Unrepeatable(Stream):
        def __iter__(self):
            return (os.urandom(4) for _ in range(self.size))

    loader = DataLoader(Unrepeatable(5))
    list(itertools.islice(loader, 2))
    with pytest.raises(RuntimeError, match="had 0 workers"):
        DataLoader(Stream(5), num_workers=1).load_state_dict(loader.state_dict())
    loader.load_state_dict(loader.state_dict())
    with pytest.raises(RuntimeError, match="does not give the same batches again"):
        list(loader)


def loader_of_the_fixture(name):
    return DataLoader(DrawingStream(SIZE), 2, num_workers=1) if name == "stream" else make(name, 7)


@pytest.mark.parametrize("name", ["order", "distributed", "shuffle", "stream"])
def test_states_of_format_1_open(name):
    sample = json.loads(FIXTURE.read_text())[name]
    loader = loader_of_the_fixture(name)
    loader.load_state_dict(sample["state"])
    assert lists(loader) == sample["rest of the epoch"]
