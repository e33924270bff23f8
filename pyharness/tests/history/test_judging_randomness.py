"""Draws that repeat, and orders that are frozen, in the histories of users' loaders."""

import re
import uuid

import pytest
from written_histories import (
    batched,
    buffered,
    by_turns,
    digest,
    found,
    kinds,
    sentence,
    shuffled,
    verdict,
)

AUDIT = {"hold": True}


def drawing(seed, *, order=shuffled, reseed=None, name="numpy", shown=True, reaches=True):
    """Two workers on two ranks, whose generators start from `seed(epoch, rank, worker)`."""

    def worker(epoch, rank, number):
        state = digest(seed(epoch, rank, number))
        for batch in batched(list(order(128, epoch))[rank::2])[number::2]:
            batch |= {"content": [], "generators": {name: state} if shown else {}}
            for id in batch["ids"]:
                state = digest(state) if reseed is None else digest(reseed(epoch, id, state))
                batch["content"].append(state if reaches else id)
            yield batch

    return lambda epoch, rank: by_turns([list(worker(epoch, rank, number)) for number in (0, 1)])


def in_order(size, _):
    return range(size)


@pytest.mark.parametrize("shown", [True, False], ids=["states", "content"])
@pytest.mark.parametrize(
    ("seed", "words"),
    [
        (lambda epoch, rank, worker: (epoch, rank), "worker 1 of rank 0 .* as worker 0 of rank 0"),
        (lambda epoch, rank, worker: (epoch, worker), "worker 0 of rank 1 .* worker 0 of rank 0"),
        (lambda epoch, rank, worker: (rank, worker), "In epoch 1, .* did in epoch 0"),
        (lambda epoch, rank, worker: (rank, epoch + worker), "worker 1 of rank 0 did in epoch 0"),
    ],
)
def test_names_who_drew_alike(seed, words, shown):
    assert re.search(words, sentence(drawing(seed, shown=shown), "cloned-rng", workers=2, **AUDIT))


def distinct(*place):
    return place


def constant(*_):
    return 0


def test_independent_draws_pass():
    assert kinds(drawing(distinct), epochs=5, **AUDIT) == ""
    assert kinds(drawing(distinct, order=in_order), epochs=5, **AUDIT) == ""


def test_ranks_with_one_seed_are_a_note_in_a_job():
    assert kinds(drawing(lambda epoch, rank, worker: (epoch, worker))) == "(shared-seed)"
    assert kinds(drawing(lambda epoch, rank, worker: (epoch, rank))) == "cloned-rng"
    assert kinds(drawing(lambda epoch, rank, worker: (rank, worker))) == "cloned-rng"


def test_an_evaluation_may_repeat_its_draws_in_a_job():
    loop = drawing(lambda epoch, rank, worker: (rank, worker), order=in_order)
    assert kinds(loop, sequential=True) == "(shared-seed)"
    assert kinds(loop, sequential=True, **AUDIT) == "cloned-rng"


@pytest.mark.parametrize("order", [shuffled, in_order])
@pytest.mark.parametrize("seed", [distinct, constant])
@pytest.mark.parametrize("reseed", [lambda e, id, _: id, lambda e, id, _: (e, id)])
def test_a_seed_for_each_sample_is_no_fault(reseed, seed, order):
    assert not verdict(drawing(seed, order=order, reseed=reseed), epochs=4, **AUDIT).anomalies


def test_draws_whose_number_depends_on_the_sample():
    def judged(name):
        loop = drawing(lambda e, rank, _: (e, rank), reseed=lambda _, *both: both, name=name)
        return kinds(loop, **AUDIT)

    assert judged("dataset.rng") == "cloned-rng"
    assert judged("numpy") == "(shared-seed)"


def test_a_shared_generator_may_steer_the_order():
    assert kinds(drawing(lambda epoch, *_: epoch, reaches=False), **AUDIT) == ""

    def shuffles_once(epoch, rank):
        first, *rest = batched(shuffled(64, epoch)[rank::2])
        return [first | {"generators": {"numpy": epoch}}, *rest]

    assert kinds(shuffles_once, **AUDIT) == ""


def test_replicas_draw_alike():
    loop = drawing(distinct)
    assert kinds(lambda e, rank: loop(e, rank // 2), ranks=4, intent={"replicas": 2}, **AUDIT) == ""


def test_data_that_is_there_twice_is_no_cloned_generator():
    def loop(_, rank):
        ids = range(32 * rank, 32 * rank + 32)
        return batched(ids, content=lambda ids: [digest(id % 32) for id in ids])

    assert kinds(loop, **AUDIT) == ""


UNORDERED = [
    lambda id: str(uuid.UUID(int=digest(id) << 80)),
    lambda id: f"train/{id // 50}/{shuffled(200)[id]}.jpg",
    digest,
]


@pytest.mark.parametrize("name", UNORDERED)
def test_ids_with_no_order_are_frozen_only_if_the_loader_shuffles(name):
    def loop(_, rank):
        return [name(id) for id in range(rank, 200, 2)]

    assert kinds(loop, sequential=True) == ""
    assert kinds(loop) == "(same-order)"
    assert "frozen-shuffle" in kinds(loop, shuffle=True)


@pytest.mark.parametrize("name", ["doc-{}".format, "{:06}".format, "a7_{}".format])
def test_text_that_counts_has_an_order(name):
    def windowed(epoch, _):
        return [name(s + i) for s in range(0, 256, 32) for i in shuffled(32, epoch, s)]

    assert kinds(lambda _, rank: map(name, shuffled(64)[rank::2])) == "frozen-shuffle"
    assert kinds(lambda _, rank: map(name, range(rank, 64, 2))) == ""
    assert kinds(windowed, ranks=1) == "weak-shuffle"


def test_sorted_sources_may_be_mixed_in_one_way():
    sources = [iter(range(start, start + 40)) for start in range(0, 200, 40)]
    order = [next(sources[source]) for source in shuffled([*range(5)] * 40)]
    assert not verdict(lambda *_: order, ranks=1).anomalies


def sharded(order, *, named, workers=2, length=30, buffer=10, name=lambda id: id, seed=0):
    """One rank, whose workers take the shards of `order(epoch)` by turns."""

    def worker(epoch, number):
        shards = order(epoch)[number::workers]
        ids = [length * shard + place for shard in shards for place in range(length)]
        for batch in batched(buffered(ids, buffer, seed, epoch, number)):
            files = {"shards": [f"{id // length}.tar" for id in batch["ids"]]} if named else {}
            yield batched(map(name, batch["ids"]))[0] | files

    return lambda epoch, _: by_turns([list(worker(epoch, number)) for number in range(workers)])


@pytest.mark.parametrize(
    ("named", "name"), [(True, UNORDERED[0]), (False, lambda id: id), (False, "sample{}".format)]
)
def test_a_frozen_order_of_shards(named, name):
    def judged(order, **options):
        return kinds(sharded(order, named=named, name=name), ranks=1, workers=2, **options)

    assert judged(lambda _: shuffled(40)) == "frozen-shuffle"
    assert judged(lambda epoch: shuffled(40, epoch)) == ""
    assert judged(lambda _: [5, 2, 0, 7, 6, 1, 3, 4]) == "(same-shard-order)"
    assert judged(lambda _: [5, 2, 0, 7, 6, 1, 3, 4], epochs=12) == "frozen-shuffle"


def test_shards_that_are_never_shuffled():
    listed = sharded(lambda _: shuffled(40), named=True, buffer=1)
    assert kinds(listed, ranks=1) == "(same-order)"
    assert kinds(listed, ranks=1, sequential=True) == ""
    assert kinds(sharded(lambda _: range(40), named=True), ranks=1) == "weak-shuffle"


def test_twelve_samples_are_the_fewest_that_show_a_frozen_shuffle():
    order = [7, 2, 9, 0, 5, 10, 3, 8, 1, 6, 4, 11]
    assert kinds(lambda *_: order, ranks=1, shuffle=True) == "frozen-shuffle"
    assert kinds(lambda *_: order[:11], ranks=1, shuffle=True) == ""


def test_a_job_may_loop_twice_in_one_epoch():
    def judged(told, seeds):
        def loop(epoch, rank):
            return shuffled(64, seeds[epoch])[rank::2]

        return verdict(loop, epochs=len(told), told=told, shuffle=True)

    assert found(judged([None, 0], [0, 0])) == "(same-order)"
    assert found(judged([0, 0, 1, 1], [0, 0, 1, 1])) == "(same-order)"
    assert found(judged([None, None], [0, 0])) == "frozen-shuffle"
    assert found(judged([None, 0, 0], [0, 0, 0])) == "frozen-shuffle"
    assert found(judged([0, 0, 1, 2], [0, 0, 1, 1])) == "frozen-shuffle"
    assert "set epoch 0 both times" in judged([0, 0], [0, 0]).anomalies[0]["sentence"]
    assert "did not reach the shuffle" in judged([None, 0, 1], [0, 0, 0]).anomalies[0]["sentence"]


def test_one_epoch_of_a_stream_cannot_tell_a_shared_buffer_from_cloned_augmentation():
    loop = drawing(lambda epoch, rank, worker: rank)
    assert kinds(loop, epochs=1, **AUDIT) == "(shared-seed)"
    assert kinds(loop, epochs=1, size=128, **AUDIT) == "cloned-rng"


@pytest.mark.parametrize("name", [int, "sample{}".format])
def test_a_few_shards_may_keep_their_order_by_chance(name):
    loop = sharded(lambda _: [2, 3, 0, 1], named=True, buffer=1, length=100, name=name)
    assert kinds(loop, ranks=1, workers=2, shuffle=True) == "(same-shard-order)"
    assert kinds(loop, ranks=1, workers=2, shuffle=True, epochs=16) == "frozen-shuffle"


def test_a_few_shards_may_ascend_by_chance():
    loop = sharded(lambda _: range(4), named=True, workers=1)
    assert kinds(loop, ranks=1, shuffle=True) == "(same-shard-order)"
    assert kinds(loop, ranks=1, shuffle=True, epochs=7) == "weak-shuffle"


def test_whole_shards_of_unordered_keys_may_keep_their_order_by_chance():
    loop = sharded(lambda _: [1, 0], named=True, workers=1, buffer=1, name=UNORDERED[0])
    assert not verdict(loop, ranks=1, shuffle=True).anomalies


def test_a_buffer_of_several_shards_does_not_hide_their_frozen_order():
    loop = sharded(lambda _: shuffled(16), named=True, length=8, buffer=20)
    assert kinds(loop, ranks=1, workers=2, epochs=16) == "frozen-shuffle"


def test_a_window_over_an_unsorted_list_of_shards_is_not_frozen():
    loop = sharded(lambda e: list(buffered(shuffled(300), 10, e)), named=True, length=6, buffer=3)
    assert kinds(loop, ranks=1, workers=2, shuffle=True) == ""
