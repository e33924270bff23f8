import itertools

import numpy as np
import pytest
from pipelines import counting, drain, flat, id_reader, pipeline

from feedline import distributed, fn
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

MASK = LastBatchPolicy.MASK


def masked(pipes, names=("id",), **options):
    return DALIGenericIterator(pipes, list(names), last_batch_policy=MASK, **options)


def valid_ids(steps):
    return [int(i) for step in steps for part in step for i in part["id"][part["valid"]].ravel()]


@pytest.mark.parametrize("shuffle", ["random_shuffle", "shuffle_after_epoch"])
@pytest.mark.parametrize("padded", [False, True])
def test_ranks_with_different_seeds_are_disjoint_and_complete(shuffle, padded):
    options = {"num_shards": 3, "pad_last_batch": padded, shuffle: True}
    ranks = [
        masked(
            pipeline(id_reader(37, shard_id=rank, **options), 4, seed=rank), reader_name="Reader"
        )
        for rank in range(3)
    ]
    orders = []
    for _ in range(4):
        epochs = [list(rank) for rank in ranks]
        assert {len(steps) for steps in epochs} == {len(rank) for rank in ranks} == {4}
        assert {len(step[0]["id"]) for steps in epochs for step in steps} == {4}
        orders.append(tuple(valid_ids(itertools.chain(*epochs))))
        assert sorted(orders[-1]) == list(range(37))
    assert len(set(orders)) == 4


def test_ranks_with_one_seed_draw_different_augmentations(monkeypatch):
    def draws(rank, sharded):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "2")
        reader = [id_reader(16, **distributed.shard())] if sharded else []
        return set(flat(pipeline([fn.random.uniform(), *reader], 8, seed=1).run()[0]))

    for sharded in (False, True):
        assert draws(0, sharded) == draws(0, sharded)
        assert draws(0, sharded).isdisjoint(draws(1, sharded))


def test_a_loop_after_a_break_is_a_whole_new_epoch_but_a_slice_of_a_loop_is_not():
    def loader():
        return masked(pipeline(id_reader(7, random_shuffle=True), seed=1))

    unbroken = loader()
    epochs = [valid_ids(unbroken) for _ in range(3)]
    broken = loader()
    list(itertools.islice(broken, 2))
    assert valid_ids(broken) == epochs[1]
    loop = iter(broken)
    assert valid_ids([*itertools.islice(loop, 1), *loop]) == epochs[2]


@pytest.mark.parametrize("policy", list(LastBatchPolicy))
def test_set_epoch_jumps_to_any_epoch_at_any_time(policy):
    def loader():
        reader = id_reader(11, random_shuffle=True, pad_last_batch=True, num_shards=2)
        pipe = pipeline([reader, fn.random.uniform()], seed=1)
        return DALIGenericIterator(
            pipe, ["id", "x"], reader_name="Reader", last_batch_policy=policy
        )

    def epoch(iterator):
        return [(step[0]["id"].tolist(), step[0]["x"].tolist()) for step in iterator]

    unbroken, jumping = loader(), loader()
    epochs = [epoch(unbroken) for _ in range(4)]
    for number in (3, 0, 0, 2):
        next(jumping, None)
        jumping.set_epoch(number)
        assert jumping.current_epoch == number
        assert epoch(jumping) == epochs[number]
        assert jumping.current_epoch == number + 1
    assert epoch(jumping) == epochs[3]
    with pytest.raises(ValueError, match="-1"):
        jumping.set_epoch(-1)


def test_set_epoch_on_a_pipeline_reaches_its_source():
    pipe = pipeline(fn.external_source(lambda i: np.array(i.epoch_idx), batch=False, parallel=True))
    pipe.run()
    pipe.set_epoch(41)
    assert flat(pipe.run()[0]) == [41, 41]


@pytest.mark.parametrize("parallel", [False, True])
def test_a_sources_tail_is_kept_and_padded(parallel):
    iterator = masked(pipeline(fn.external_source(counting(5), batch=False, parallel=parallel), 3))
    for _ in range(2):
        steps = [(s[0]["id"].ravel().tolist(), s[0]["valid"].tolist()) for s in iterator]
        assert steps == [([0, 1, 2], [True] * 3), ([3, 4, 4], [True, True, False])]


def test_with_size_a_rank_whose_source_is_shorter_takes_the_same_steps():
    def rank(samples):
        return masked(pipeline(fn.external_source(counting(samples), batch=False)), size=5)

    longer, shorter = rank(5), rank(4)
    for _ in range(2):
        assert valid_ids(longer) == [0, 1, 2, 3, 4]
        assert [step[0]["valid"].sum() for step in shorter] == [2, 2, 0]

    for giver, taker, rest in ((rank(4), rank(5), [4]), (rank(5), rank(4), [])):
        list(itertools.islice(giver, 2))
        taker.load_state_dict(giver.state_dict())
        steps = list(taker)
        assert (len(steps), valid_ids(steps)) == (1, rest)


def test_size_beside_a_reader_means_all_of_it_or_carries_on():
    assert valid_ids(masked(pipeline(id_reader(5)), size=5)) == list(range(5))
    iterator = masked(pipeline(id_reader(12)), size=5)
    epochs = [valid_ids(iterator) for _ in range(3)]
    assert epochs == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9], [10, 11, 0, 1, 2]]


def test_an_output_may_not_be_called_valid():
    with pytest.raises(ValueError, match="rename"):
        next(masked(pipeline(id_reader(5)), ["valid"]))


def test_a_second_iterator_on_a_pipeline_starts_a_whole_epoch():
    pipe = pipeline(id_reader(5))
    next(DALIGenericIterator(pipe, ["id"], size=3))
    assert valid_ids(masked(pipe)) == list(range(5))


def test_subclasses_can_read_dalis_private_names():
    pipe = pipeline(id_reader(10, num_shards=3, pad_last_batch=True))
    it = DALIGenericIterator(pipe, ["id"], reader_name="Reader", dynamic_shape=True)
    next(it)
    assert (it._size, it._counter, it._size_no_pad, it._shards_num) == (4, 2, 10, 3)
    assert (it._first_batch, it._pipes, it._reader_name) == (None, [pipe], "Reader")
    assert it._last_batch_policy is LastBatchPolicy.PARTIAL


def test_fill_last_batch_warns_and_overrides_the_policy():
    with pytest.warns(UserWarning, match="last_batch_policy"):
        it = masked(pipeline(id_reader(3)), reader_name="Reader", fill_last_batch=False)
    assert [len(step[0]["id"]) for step in it] == [2, 1]


def test_a_sources_tail_is_dropped_only_when_that_is_asked_for():
    def tail_kept(policy=None, **options):
        pipe = pipeline(fn.external_source(counting(3), batch=False, **options))
        steps = (
            DALIGenericIterator(pipe, ["id"], last_batch_policy=policy) if policy else drain(pipe)
        )
        return len(list(steps)) == 2

    fill, drop, partial, _ = LastBatchPolicy
    assert [tail_kept(policy) for policy in (None, partial, fill, drop)] == [
        True,
        True,
        False,
        False,
    ]
    assert [tail_kept(policy, drop_last=True) for policy in (None, partial)] == [False, False]
    assert tail_kept(fill, drop_last=False)
