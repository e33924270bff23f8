"""feedline.DataLoader gives what PyTorch's gives, over its arguments."""

import copy
import inspect
import itertools
import multiprocessing
import os
import pickle
import random
import threading
import time

import numpy as np
import pytest
import torch
from data_sets import (
    SAMPLES,
    Batched,
    Calling,
    DrawingStream,
    Plain,
    Record,
    Stream,
    assert_same,
    lists,
    rows,
)
from torch.utils import data

import feedline

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")
KINDS = feedline.DataLoader, data.DataLoader


def as_records(samples):
    return Record(repr(len(samples))), samples


def arguments(seed):
    """The same seed gives equal ones, which share nothing."""
    dice = random.Random(seed)
    size, kind = dice.randint(1, 23), dice.choice(list(SAMPLES))
    dataset = dice.choice(
        [
            Plain(size, kind),
            Plain(size, kind),
            Batched(size, kind),
            Stream(size, kind),
            data.Subset(Batched(2 * size, kind), range(size, 2 * size)),
            data.ConcatDataset([Plain(size - 1, kind), Batched(1, kind)]),
        ]
    )
    generator = torch.Generator().manual_seed(seed) if dice.random() < 0.5 else None
    given = {"dataset": dataset, "generator": generator, "batch_size": dice.choice([None, 1, 3, 8])}
    if given["batch_size"]:
        given["drop_last"] = dice.random() < 0.3
        given["collate_fn"] = dice.choice([None, None, as_records])
    if workers := dice.choice([0, 0, 1, 2, 3]):
        given["num_workers"] = workers
        given["prefetch_factor"] = dice.choice([None, 1, 4])
        given["persistent_workers"] = dice.random() < 0.5
    if isinstance(dataset, Stream):
        return given
    groups = [[dice.randrange(size) for _ in range(dice.randint(1, 4))] for _ in range(5)]
    ranks = dice.choice([ranks for ranks in range(1, 5) if size % ranks == 0])
    return given | dice.choice(
        [
            {},
            {"shuffle": True},
            {"shuffle": True},
            {"sampler": groups[0] + groups[1]},
            {"sampler": data.RandomSampler(dataset, True, 40, generator)},
            {"sampler": data.WeightedRandomSampler(range(1, size + 1), 9, generator=generator)},
            {"sampler": data.SubsetRandomSampler(range(0, size, 2), generator)},
            {"sampler": data.DistributedSampler(dataset, ranks, ranks - 1, seed=seed)},
            {"batch_sampler": groups, "batch_size": 1, "drop_last": False},
        ]
    )


@pytest.mark.parametrize("seed", range(200))
def test_two_epochs_are_pytorchs(seed):
    results = []
    for kind in KINDS:
        torch.manual_seed(seed)
        loader, epochs = kind(**arguments(seed)), []
        for epoch in range(2):
            getattr(loader.sampler, "set_epoch", id)(epoch)
            epochs.append(list(loader))
        length = None if isinstance(loader.dataset, Stream) else len(loader)
        results.append([epochs, length, torch.rand(1)])
    assert_same(*results)


def test_it_has_the_whole_signature():
    ours, theirs = (inspect.signature(kind).parameters.values() for kind in KINDS)
    described = [[(p.name, p.kind, p.default) for p in each] for each in (ours, theirs)]
    assert described[0][: len(theirs)] == described[1]
    assert isinstance(feedline.DataLoader[int]([1]), data.DataLoader)


@pytest.mark.parametrize(
    "wrong",
    [
        {"num_workers": -1},
        {"batch_size": 0},
        {"shuffle": True, "sampler": [0]},
        {"batch_sampler": [[0]], "batch_size": 2},
        {"batch_size": None, "drop_last": True},
        {"persistent_workers": True},
        {"prefetch_factor": 2},
        {"dataset": Stream(3), "shuffle": True},
    ],
)
def test_it_refuses_what_pytorch_refuses(wrong):
    messages = []
    for kind in KINDS:
        with pytest.raises(ValueError, match=r"\w") as raised:
            kind(**{"dataset": Plain(3)} | wrong)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


def note_start(worker):
    drawn, info = np.random.rand(), data.get_worker_info()
    info.dataset.function = lambda index: (
        index,
        worker,
        drawn,
        info.id,
        info.num_workers,
        info.seed,
    )


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_know_themselves_as_pytorchs_do(method):
    results = []
    for kind, how in zip(KINDS, [method, "fork"], strict=True):
        torch.manual_seed(5)
        workers = {"num_workers": 2, "worker_init_fn": note_start, "multiprocessing_context": how}
        results.append(list(kind(Calling(9, None), 2, **workers)))
    assert_same(*results)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stream_draws_the_very_numbers_that_it_does_under_pytorch(workers):
    results = []
    for kind in KINDS:
        torch.manual_seed(1), random.seed(1), np.random.seed(1)
        loader = kind(DrawingStream(9), 2, num_workers=workers, persistent_workers=workers > 0)
        results.append([rows(loader), rows(loader)])
    assert results[0] == results[1]


class SeesShared(Plain):
    def __init__(self):
        super().__init__(1)
        self.value = multiprocessing.get_context("spawn").Value("i", 0)
        self.tensor = torch.zeros(1).share_memory_()
        self.private = torch.zeros(1)

    def __getitem__(self, index):
        return self.value.value + int(self.tensor)


def test_a_spawned_worker_sees_changes_to_shared_memory():
    dataset = SeesShared()
    workers = {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True}
    loader = feedline.DataLoader(dataset, **workers)
    assert rows(loader) == [0]
    dataset.value.value, dataset.tensor[0] = 1, 2
    assert rows(loader) == [3]
    assert not dataset.private.is_shared()


@pytest.mark.parametrize("persistent", [False, True])
def test_only_persistent_workers_outlast_an_epoch(persistent):
    dataset = Calling(4, lambda index: os.getpid())
    loader = feedline.DataLoader(dataset, num_workers=2, persistent_workers=persistent)
    next(iter(loader))
    assert (rows(loader) == rows(loader)) == persistent


def test_unusual_tensors_arrive_as_they_left():
    def unusual(index):
        image = torch.rand(2, 3, 200, 200, generator=torch.Generator().manual_seed(0))
        return [
            image.to(memory_format=torch.channels_last),
            image[:, :1, :2, :2].expand(2, 3, 2, 2),
            image[0, 0, 0, :1],
            torch.ones(2, requires_grad=True),
            torch.tensor([1 + 2j]).conj(),
            torch.eye(3).to_sparse(),
            np.asfortranarray(image[0, 0].numpy().repeat(3, 0)),
        ]

    [batch] = feedline.DataLoader(Calling(1, unusual), None, num_workers=1, collate_fn=list)
    expected = unusual(0)
    torch.testing.assert_close(batch, expected, atol=0, rtol=0)
    assert batch[0].is_contiguous(memory_format=torch.channels_last)
    assert batch[3].requires_grad
    batch[0].mul_(torch.ones(1, requires_grad=True)).sum().backward()


def test_a_batch_of_more_indices_than_one_message_holds():
    ours, theirs = (kind(range(200_000), 70_000, num_workers=2) for kind in KINDS)
    next(iter(ours))
    assert_same(list(ours), list(theirs))


def test_indices_may_be_any_keys():
    table = {"a": 1, ("b", 2): 2}
    assert rows(feedline.DataLoader(table, 2, sampler=list(table), num_workers=1)) == [1, 2]


def test_without_in_order_a_slow_batch_is_overtaken():
    release = multiprocessing.Event()
    dataset = Calling(6, lambda index: index if index or release.wait(60) else None)
    loader = feedline.DataLoader(dataset, num_workers=2, in_order=False)
    loop = iter(loader)
    first = int(next(loop))
    with pytest.raises(RuntimeError, match="overtaken"):
        loader.load_state_dict(loader.state_dict())
    release.set()
    assert first != 0
    assert sorted([first, *rows(loop)]) == list(range(6))


class Pinnable:
    def __init__(self, samples):
        self.samples, self.thread = samples, None

    def pin_memory(self):
        self.thread = threading.current_thread().name
        return self


@pytest.mark.parametrize("workers", [0, 2])
def test_pinning_is_beside_the_loop_where_there_are_workers(workers, monkeypatch):
    for name, result in [
        ("is_available", True),
        ("current_accelerator", torch.device("cuda")),
        ("current_device_index", 0),
        ("set_device_index", None),
    ]:
        monkeypatch.setattr(torch.accelerator, name, lambda *_, result=result: result)
    loader = feedline.DataLoader(
        Plain(7), 2, num_workers=workers, collate_fn=Pinnable, pin_memory=True
    )
    next(iter(loader))
    batches = list(loader)
    assert [batch.samples for batch in batches] == [[0, 1], [2, 3], [4, 5], [6]]
    expected = "feedline-pin" if workers else threading.current_thread().name
    assert {batch.thread for batch in batches} == {expected}
    give_up = time.monotonic() + 60
    while any(thread.name == "feedline-pin" for thread in threading.enumerate()):
        assert time.monotonic() < give_up
        time.sleep(0.01)


@pytest.mark.parametrize("how", [{"shuffle": False}, {"order": feedline.Order(shuffle=False)}])
def test_a_loader_that_has_run_can_be_copied(how):
    loader = feedline.DataLoader(Plain(5), 2, num_workers=1, persistent_workers=True, **how)
    expected = lists(loader)
    for twin in copy.deepcopy(loader), pickle.loads(pickle.dumps(loader)):
        assert lists(twin) == expected


def test_two_loops_at_once_over_persistent_workers():
    loader = feedline.DataLoader(Plain(6), 2, num_workers=2, persistent_workers=True)
    assert [(a.tolist(), b.tolist()) for a, b in zip(loader, loader, strict=True)] == [
        (batch, batch) for batch in lists(loader)
    ]


def test_a_data_pipe_is_left_to_pytorch():
    pipe = data.datapipes.iter.IterableWrapper(range(6)).sharding_filter()
    loader = feedline.DataLoader(pipe, 2, num_workers=2)
    assert sorted(rows(loader)) == list(range(6))
    assert "DataPipe" in loader.explain()


def test_a_subclass_may_wrap_the_sampler_as_timms_does():
    class Endless:
        def __init__(self, sampler):
            self.sampler = sampler

        def __iter__(self):
            while True:
                yield from self.sampler

    loader = feedline.DataLoader(range(4), 2)
    object.__setattr__(loader, "batch_sampler", Endless(loader.batch_sampler))
    assert lists(itertools.islice(loader, 4)) == [[0, 1], [2, 3]] * 2


def test_an_empty_view_leaves_its_storage_behind():
    boxes = torch.zeros(100_000, 4, dtype=torch.float16)
    (batch,) = feedline.DataLoader([boxes[5:5]], num_workers=1, collate_fn=list)
    assert (batch[0].shape, batch[0].dtype) == ((0, 4), torch.float16)
    assert batch[0].untyped_storage().nbytes() == 0
