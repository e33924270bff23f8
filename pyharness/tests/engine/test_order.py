"""One sequence for the whole job, whatever its ranks, and resuming on other ones."""

import itertools
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from ordered_jobs import (
    DROP,
    FILL,
    MASK,
    PARTIAL,
    Job,
    dealt,
    flat,
    from_mixture,
    from_reader,
    from_source,
    from_workers,
    reader,
)
from pipelines import counting, drain, ids, pipeline
from pipelines import flat as values

from feedline import Order, fn, ops
from feedline.plugin.adapters import RateMatchIterator
from feedline.plugin.numpy import DALIGenericIterator

FIXTURES = Path(__file__).parents[3] / "fixtures"


@pytest.mark.parametrize("seed", range(150))
def test_chains_of_resumes_on_changing_ranks_follow_the_model(seed):
    dice = random.Random(seed)
    size = dice.randint(1, 70)
    data = {
        "graph": dice.choice([from_reader, from_reader, from_source, from_mixture]),
        "seed": seed,
        "shuffle": dice.random() < 0.8,
        "epoch_size": dice.choice([None, None, dice.randint(1, 90)]),
    }
    if data["graph"] is not from_mixture and dice.random() < 0.4:
        data["weights"] = [1, *(dice.choice([0, 1, 2.5, dice.random()]) for _ in range(size - 1))]
    alone = Job(size, **data)
    epochs = [alone.rows() for _ in range(8)]
    assert len(epochs[0]) == (data["epoch_size"] or size)

    state, epoch, left, taken = None, 0, epochs[0], 0
    for _ in range(6):
        ranks, batch = dice.randint(1, 6), dice.randint(1, 7)
        policy = dice.choice([PARTIAL, PARTIAL, MASK, DROP])
        if policy is DROP and ranks * batch > len(epochs[0]):
            policy = MASK

        def start(policy, ranks=ranks, batch=batch, state=state):
            depth = {"prefetch_queue_depth": dice.randint(1, 4), "seed": dice.randint(0, 9)}
            job = Job(size, ranks, batch, policy, pipe=depth, **data)
            return job.restore(state) if state else job

        if None in (dealt(rows, ranks, batch, policy) for rows in (epochs[0], left)):
            with pytest.raises(RuntimeError, match="MASK"):
                start(policy)
            policy = MASK
        job = start(policy)
        due = dealt(left, ranks, batch, policy)
        assert {len(loader) for loader in job.loaders} == {taken + len(due)}
        if not due:  # A loop that finds nothing left gives the next epoch.
            epoch, left, taken = epoch + 1, epochs[epoch + 1], 0
            due = dealt(left, ranks, batch, policy)
        count = dice.randint(1, len(due))
        assert list(itertools.islice(job.steps(), count)) == due[:count]
        left = left[len(flat(due[:count])) :] if count < len(due) else []
        taken, state = taken + count, job.state()
        assert len(json.dumps(state)) < 1000


@pytest.mark.parametrize("graph", [from_reader, from_source, from_workers, from_mixture])
def test_the_global_batch_and_its_draws_do_not_depend_on_the_ranks(graph):
    def epochs(ranks):
        job = Job(106, ranks, 24 // ranks, graph=graph, pipe={"py_num_workers": 1 + ranks % 2})
        return [[flat([step]) for step in job.steps()] for _ in range(2)]

    first, second = alone = epochs(1)
    assert list(map(len, first)) == [24, 24, 24, 24, 10]
    assert len({draw for step in first + second for _, draw in step}) == 2 * 106
    assert [epochs(ranks) for ranks in (2, 3, 8)] == [alone] * 3


def test_an_epoch_has_each_sample_once_in_an_order_of_its_own():
    job = Job(103, 4, 6)
    orders = [job.ids() for _ in range(3)]
    assert [sorted(order) for order in orders] == [list(range(103))] * 3
    assert len(set(map(tuple, orders))) == 3
    assert Job(103, 4, 6, shuffle=False).ids() == list(range(103))


def test_the_seed_is_the_orders_or_else_the_pipelines_or_else_0():
    rows = Job(20, seed=7).rows()
    assert Job(20, pipe={"seed": 7}).rows() == Job(20, seed=7, pipe={"seed": 8}).rows() == rows
    assert Job(20).rows() == Job(20, seed=0).rows() != rows


def test_the_rank_and_the_size_are_the_jobs_when_the_pipeline_is_built(monkeypatch):
    pipe = pipeline(reader(10, order=Order(shuffle=False))[1])
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert ids(DALIGenericIterator(pipe, ["id"])) == [[2, 3], [6, 7], [9]]
    assert len(Job(10).rows()) == 10
    with pytest.raises(ValueError, match="rank is 2 of 2; give it both"):
        pipeline(reader(10, order=Order(rank=2))[1]).build()


def test_fill_completes_the_last_step_from_the_start_of_the_epoch():
    job = Job(10, 2, 3, FILL, shuffle=False)
    assert [job.ids(), job.ids()] == [[*range(10), 0, 1]] * 2


def test_workers_resume_on_other_ranks_with_the_same_draws():
    job = Job(40, 3, 4, graph=from_workers)
    before = flat(itertools.islice(job.steps(), 2))
    after = Job(40, 2, 5, graph=from_workers).restore(job.state()).rows()
    assert before + after == Job(40, graph=from_workers).rows()


def test_a_peek_and_a_break_leave_whole_epochs():
    job, whole = Job(30, 2, 4, graph=from_source), Job(30, 2, 4)
    first, second = whole.ids(), whole.ids()
    next(iter(job.loaders[0]))
    assert [row[0] for row in flat(itertools.islice(job.steps(), 2))] == first[:16]
    assert job.ids() == second
    for loader in job.loaders:
        loader.set_epoch(0)
    assert job.ids() == first


def test_paired_readers_sources_and_operators_stay_paired():
    order = Order(seed=1, weights=np.arange(1, 13))
    columns = [reader(12, order=order)[1], reader(12, order=order)[1]]
    columns.append(fn.external_source(lambda info: np.array([info.idx_in_epoch]), order=order))
    columns += [fn.random.uniform(seed=5), fn.random.uniform(seed=5)]
    for (batch,) in DALIGenericIterator(pipeline(columns, 5), list("abcxy")):
        assert batch["a"].tolist() == batch["b"].tolist() == batch["c"].tolist()
        assert batch["x"].tolist() == batch["y"].tolist()


def test_one_iterator_may_drive_several_ranks_if_they_agree():
    def loader(seeds):
        orders = [Order(shuffle=False, rank=rank, world_size=2) for rank in range(2)]
        pipes = [
            pipeline(reader(7, order=o)[1], seed=s) for o, s in zip(orders, seeds, strict=True)
        ]
        return DALIGenericIterator(pipes, ["id"])

    steps = [[part["id"].ravel().tolist() for part in step] for step in loader([1, 1])]
    assert steps == [[[0, 1], [2, 3]], [[4], [5, 6]]]
    with pytest.raises(AssertionError, match="orders that differ only in `rank`"):
        loader([1, 2])


def test_one_iterator_resumes_on_another_number_of_pipelines():
    def loader(ranks):
        orders = [Order(shuffle=False, rank=rank, world_size=ranks) for rank in range(ranks)]
        return DALIGenericIterator([pipeline(reader(40, order=o)[1]) for o in orders], ["id"])

    first, second = loader(8), loader(3)
    next(first)
    assert len(json.dumps(first.state_dict())) < 1000
    second.load_state_dict(first.state_dict())
    assert [part["id"].ravel().tolist() for part in next(second)] == [[16, 17], [18, 19], [20, 21]]


def test_a_data_sets_fields_may_be_numbers_and_lists():
    data = [([n, n + 1], n, n / 2) for n in range(3)]
    outputs = pipeline(fn.external_source(data, 3, order=Order(shuffle=False)), 3).run()
    assert list(map(values, outputs)) == [[0, 1, 1, 2, 2, 3], [0, 1, 2], [0, 0.5, 1]]
    assert drain(pipeline(fn.external_source([5, 6], order=Order(shuffle=False)))) == [[5, 6]]


@pytest.mark.parametrize("size", [24, 25, 26, 29, 35])
def test_slices_of_large_batches_keep_the_ranks_in_step(size):
    job = Job(size, 3, 4)
    ranks = [ids(RateMatchIterator(loader, 2)) for loader in job.loaders]
    assert len(set(map(len, ranks))) == 1
    assert all(batch for rank in ranks for batch in rank)
    assert sorted(i for rank in ranks for batch in rank for i in batch) == list(range(size))


def test_without_an_iterator_a_reader_runs_on_and_a_source_stops():
    order = Order(shuffle=False)
    pipe = pipeline(reader(3, order=order)[1])
    assert [values(pipe.run()[0]) for _ in range(4)] == [[0, 1], [2], [0, 1], [2]]
    pipe = pipeline(ops.ExternalSource(np.arange(3), order=order)())
    assert drain(pipe) == [[0, 1], [2]]
    pipe.reset()
    assert drain(pipe) == [[0, 1], [2]]


def test_a_bare_pipelines_checkpoint_restores_on_other_ranks():
    def bare(rank, ranks, **options):
        order = Order(shuffle=False, rank=rank, world_size=ranks)
        return pipeline(reader(9, order=order)[1], 3, enable_checkpointing=True, **options)

    first = bare(0, 1)
    first.run()
    assert values(bare(1, 2, checkpoint=first.checkpoint()).run()[0]) == [6, 7, 8]
    with pytest.raises(RuntimeError, match=r"6 samples .* each of 7 ranks .*MASK"):
        bare(0, 7, checkpoint=first.checkpoint()).run()


def test_a_source_without_the_order_may_feed_each_step_but_not_end_early():
    def loader(size):
        outputs = [reader(10, order=Order())[1], fn.external_source(counting(size), batch=False)]
        return DALIGenericIterator(pipeline(outputs, 4), ["id", "n"])

    enough = loader(10)
    for _ in range(2):
        assert [n for (batch,) in enough for n in batch["n"].ravel()] == list(range(10))
    with pytest.raises(RuntimeError, match="has ended at step 2 of the order's 3"):
        list(loader(8))


@pytest.mark.parametrize("parallel", [False, True])
def test_a_source_that_stops_before_its_length_is_an_error(parallel):
    order = Order(shuffle=False, epoch_size=9)
    pipe = pipeline(fn.external_source(counting(5), order=order, parallel=parallel))
    with pytest.raises(RuntimeError, match="stopped at sample 5"):
        drain(pipe)


def test_a_skipped_sample_is_marked_on_any_ranks(tmp_path):
    files = [__file__] * 9 + [tmp_path / "missing"]

    def graph(_, order):
        return [fn.readers.file(files=files, order=order)[1], fn.random.uniform(shape=[1])]

    with pytest.warns(match="missing"):
        rows = [Job(10, n, 4 // n, MASK, graph, {"on_error": "skip"}).rows() for n in (1, 4)]
    assert rows[0] == rows[1]
    assert sorted(sample for sample, _ in rows[0]) == list(range(9))


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"size": 21}, "number of samples in the data is 20, but this pipeline's is 21"),
        ({"shuffle": False}, "another `shuffle`"),
        ({"epoch_size": 16}, "another `shuffle`, `epoch_size`"),
        ({"weights": np.arange(20)}, "other `weights`"),
        ({"graph": from_mixture}, "other operators"),
        ({"graph": lambda n, _: [reader(n)[1], fn.random.uniform()]}, "saved with an `order`"),
    ],
)
def test_a_checkpoint_of_another_sequence_is_refused(changed, words):
    with pytest.raises(RuntimeError, match=words):
        Job(**{"size": 20} | changed).restore(Job(20).state())


def test_a_refused_restore_changes_nothing_and_another_seed_takes_the_saved_one():
    job = Job(20, 1, 6, seed=1)
    before = flat(itertools.islice(job.steps(), 3))
    crowd = Job(20, 4, 2, seed=2)
    with pytest.raises(RuntimeError, match=r"2 samples of the epoch are left.*MASK"):
        crowd.restore(job.state())
    assert crowd.rows() == Job(20, seed=2).rows()
    after = Job(20, 4, 2, MASK, seed=2).restore(job.state()).rows()
    assert before + after == Job(20, seed=1).rows()


@pytest.mark.parametrize("kind", ["plain", "shorter", "weighted", "mixed"])
def test_a_stored_checkpoint_resumes_where_it_did(kind):
    stored = json.loads((FIXTURES / "checkpoint-v3.json").read_text())[kind]
    graph = from_mixture if kind == "mixed" else from_reader
    job = Job(11, 2, 3, MASK, graph, **stored["order"]).restore(stored["state"])
    assert [list(row) for row in job.rows() + job.rows()] == stored["next_rows"]


def test_an_order_pickles():
    order = pickle.loads(pickle.dumps(Order(3, False, [1, 2], 9, 1, 4)))
    said = "seed=3, shuffle=False, weights=array([1., 2.]), epoch_size=9, rank=1, world_size=4"
    assert repr(order) == f"Order({said})"


def build(*nodes, **options):
    return DALIGenericIterator(pipeline(nodes), list("ab")[: len(nodes)], **options)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Order(seed=-1), ValueError, "`seed` must be at least 0"),
        (lambda: Order(seed="1"), TypeError, "`seed` must be an integer"),
        (lambda: Order(shuffle="no"), TypeError, "`shuffle` must be True or False"),
        (lambda: Order(epoch_size=0), ValueError, "`epoch_size` must be at least 1"),
        (lambda: Order(epoch_size=2**48), ValueError, "`epoch_size` must be at most"),
        (lambda: Order(rank=2, world_size=2), ValueError, "`rank` must be at most 1"),
        (lambda: reader(4, order="shuffle"), TypeError, "`order` must be of type Order"),
        (lambda: reader(4, order=Order(), num_shards=1), ValueError, "`num_shards` cannot be"),
        (lambda: reader(4, order=Order(), random_shuffle=True), ValueError, "`random_shuffle`"),
        (lambda: reader(4, order=Order(), seed=1), ValueError, "`seed` cannot be combined"),
        (lambda: build(reader(4, order=Order())[1], reader(4)[1]), ValueError, "the same `order`"),
        (
            lambda: build(reader(4, order=Order())[1], reader(5, order=Order())[1]),
            ValueError,
            "has 4 samples and .* has 5",
        ),
        (
            lambda: build(reader(4, order=Order(1))[1], reader(4, order=Order(2))[1]),
            ValueError,
            "different orders",
        ),
        (lambda: build(reader(9, order=Order())[1], size=4), AssertionError, "`epoch_size`"),
        (lambda: fn.external_source(counting(4), order=Order()), ValueError, "number of samples"),
        (lambda: fn.external_source(iter([1]), order=Order()), TypeError, "a length and an index"),
        (lambda: fn.external_source([1], order=Order(), batch=True), TypeError, "one sample"),
        (lambda: fn.external_source([1], order=Order(), cycle=True), ValueError, "`cycle`"),
        (lambda: fn.external_source([1], order=Order(), drop_last=True), ValueError, "policy"),
        (lambda: fn.external_source([1], order=1), TypeError, "must be a feedline.Order"),
    ],
)
def test_a_contradiction_is_refused_by_name(make, error, words):
    with pytest.raises(error, match=words):
        make()
