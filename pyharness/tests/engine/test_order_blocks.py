"""`Order(block=...)`: a shuffle whose reads merge, and that is still exact and elastic."""

import itertools
import pickle
import random

import file_server
import numpy as np
import pytest
import torch
from ordered_jobs import (
    MASK,
    PARTIAL,
    Job,
    flat,
    from_mixture,
    from_reader,
    from_source,
    from_workers,
)
from pipelines import pipeline
from shard_files import write_tar

import feedline
from feedline import Order, fn


@pytest.mark.parametrize("seed", range(60))
def test_resumes_on_changing_ranks_go_on_with_one_sequence(seed):
    dice = random.Random(seed)
    size = dice.randint(40, 200)
    data = {"block": dice.randint(1, 20), "lanes": dice.randint(1, 9), "window": dice.randint(1, 3)}
    data |= {"seed": seed, "graph": dice.choice([from_reader, from_source, from_mixture])}
    left = Job(size, **data).rows()
    if data["graph"] is not from_mixture:
        assert sorted(sample for sample, _ in left) == list(range(size))
    state = None
    while left:
        ranks, batch = dice.randint(1, 5), dice.randint(2, 6)
        policy = dice.choice([PARTIAL, MASK]) if len(left) > 2 * ranks else MASK
        job = Job(size, ranks, batch, policy, **data)
        for step in itertools.islice((job.restore(state) if state else job).steps(), 3):
            due, left = left[: len(flat([step]))], left[len(flat([step])) :]
            assert step == [due[rank::ranks] for rank in range(ranks)]
        state = job.state()


def test_workers_and_the_data_loader_draw_by_place():
    blocks = {"block": 4, "lanes": 2}
    alone, pair = (sorted(Job(41, n, graph=from_workers, **blocks).rows()) for n in (1, 2))
    assert alone == pair

    class Draws(list):
        def __getitem__(self, index):
            return index, torch.rand(()).item()

    def rows(ranks):
        orders = [Order(rank=rank, world_size=ranks, **blocks) for rank in range(ranks)]
        loaders = [feedline.DataLoader(Draws(range(41)), 4, order=order) for order in orders]
        return sorted(row for one in loaders for a, b in one for row in zip(a, b, strict=True))

    assert rows(1) == rows(2)


def test_a_rank_has_whole_blocks_and_other_ones_in_each_epoch():
    job = Job(2000, 4, 10, block=25, lanes=8)
    epochs = [[step[0] for step in job.steps()] for _ in range(2)]
    first, second = (np.array([sample for rows in epoch for sample, _ in rows]) for epoch in epochs)
    assert (np.diff(np.sort(first)) > 1).sum() <= 500 // 25 + 3
    assert (np.abs(np.diff(first)) == 1).mean() < 0.05
    assert len(set(first) & set(second)) < 250


def test_the_sequence_never_changes():
    assert Job(12, seed=1, block=2, lanes=2).ids() == [11, 9, 6, 8, 7, 4, 10, 0, 3, 5, 2, 1]


def test_an_epoch_size_goes_evenly_through_the_data():
    job = Job(50, epoch_size=20, block=4, lanes=2)
    epochs = [job.ids() for _ in range(5)]
    assert all(len(set(epoch)) == 20 for epoch in epochs)
    assert np.bincount(np.ravel(epochs)).tolist() == [2] * 50


def test_other_blocks_weights_and_bad_numbers_are_refused():
    state = Job(40, block=4).state()
    for other in {}, {"block": 5}, {"block": 4, "lanes": 2}, {"block": 4, "window": 1}:
        with pytest.raises(RuntimeError, match="`block`, `lanes` or `window`"):
            Job(40, **other).restore(state)
    with pytest.raises(ValueError, match="`weights` cannot be combined with `block`"):
        Job(4, block=2, weights=[1, 2, 3, 4])
    for bad in {"block": 0}, {"block": 1, "lanes": 0}, {"block": 1, "window": 0}, {"lanes": 2}:
        with pytest.raises(ValueError, match=list(bad)[-1]):
            Order(**bad)
    copy = pickle.loads(pickle.dumps(Order(block=128)))
    assert repr(copy) == "Order(shuffle=True, block=128, lanes=64, window=2)"


@pytest.mark.parametrize("shuffle", [True, False])
def test_merged_reads_give_each_sample_its_own_bytes_through_faults(shuffle, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    for shard in range(2):
        members = {f"{n}.{ext}": b"%d" % n * (n % 50 + 1) for n in range(150) for ext in "abc"}
        write_tar(tmp_path / f"{shard}.tar", members | {"x.a": b"x" * 3000, "x.c": b"x"})

    def contents(root, **options):
        order = Order(3, shuffle, block=20, lanes=2)
        nodes = fn.readers.webdataset(paths=f"{root}/{{0,1}}.tar", ext=["c", "a"], order=order)
        pipe = pipeline(nodes, 16, **options)
        return [[bytes(row) for batch in pipe.run() for row in batch] for _ in range(40)]

    with file_server.serving(tmp_path) as server:
        dice = random.Random(0)
        server.fault = lambda _: dice.choice([None] * 8 + ["reset", "short", 503, 0.01])
        assert contents(server.url) == contents(tmp_path)
        assert len(server.requests) < 150
        with pytest.warns(match="sample x"):
            contents(server.url, max_sample_bytes=3500, on_error="skip")
