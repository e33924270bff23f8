"""Weights, epochs of another length and mixtures, against exact fractions."""

import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from ordered_jobs import MASK, Job, reader
from pipelines import pipeline

from feedline import Order, fn, ops
from feedline.plugin.numpy import DALIGenericIterator


def expected_counts(weights, length):
    total = sum(map(Fraction, weights))
    return [Fraction(weight) * length / total for weight in weights]


def is_rounded(count, due):
    return math.floor(due) <= count <= math.ceil(due)


@pytest.mark.parametrize("seed", range(60))
def test_each_sample_comes_the_floor_or_the_ceiling_of_its_count_by_turns(seed):
    dice = random.Random(seed)
    size = dice.randint(1, 60)
    draw = dice.choice([dice.random, lambda: dice.randint(0, 3), lambda: 10 ** dice.uniform(-9, 9)])
    weights, length = [1, *(draw() for _ in range(size - 1))], dice.randint(1, 150)
    options = {"weights": weights, "epoch_size": length, "shuffle": dice.random() < 0.8}
    job = Job(size, dice.randint(1, 3), 50, MASK, seed=seed, **options)
    dues, totals = expected_counts(weights, length), Counter()
    for epochs in range(1, 31):
        counts = Counter(job.ids())
        totals += counts
        assert counts.total() == length
        for sample, due in enumerate(dues):
            assert is_rounded(counts[sample], due)
            assert abs(totals[sample] - epochs * due) < 3


@pytest.mark.parametrize("weight", [0.1, 1 / 3, 1e-320, 1.7e308])
def test_equal_weights_give_each_sample_once_at_shuffled_places(weight):
    job = Job(3000, batch=3000, weights=[weight] * 3000)
    first, second = job.ids(), job.ids()
    assert sorted(first) == sorted(second) == list(range(3000))
    assert abs(np.corrcoef([range(3000), first, second]) - np.eye(3)).max() < 0.1


@pytest.mark.parametrize("labels", [[0, 0, 1] * 300, [5] * 800 + [-1] * 90 + [70] * 10])
def test_balanced_classes_are_equal_in_every_epoch_however_they_are_listed(labels):
    job = Job(labels, batch=900, weights="balanced")
    for _ in range(5):
        assert set(Counter(job.ids()).values()) == {900 // len(set(labels))}


def test_the_seed_chooses_which_samples_are_rounded_up_together():
    halves = [Job(100, batch=50, seed=n, weights=np.ones(100), epoch_size=50) for n in range(8)]
    assert len({frozenset(job.ids()) for job in halves}) == 8
    with pytest.raises(RuntimeError, match="another `seed`"):
        halves[0].restore(halves[1].state())


def test_a_pattern_in_the_data_does_not_skew_an_epoch():
    job = Job(2000, batch=1000, weights=np.ones(2000), epoch_size=1000)
    for _ in range(5):
        assert 400 < sum(sample % 2 for sample in job.ids()) < 600


@pytest.mark.parametrize(("size", "length"), [(12, 4), (10, 4), (7, 17), (5, 15)])
@pytest.mark.parametrize("shuffle", [True, False])
def test_epochs_of_another_length_go_evenly_through_the_data(size, length, shuffle):
    job, totals = Job(size, epoch_size=length, shuffle=shuffle), Counter()
    for epochs in range(1, 13):
        counts = Counter(job.ids())
        totals += counts
        for sample in range(size):
            assert is_rounded(counts[sample], Fraction(length, size))
            assert is_rounded(totals[sample], Fraction(epochs * length, size))


def mixed(readers, epochs=1, mix=fn.readers.mix, **options):
    """Each epoch's (source, label) pairs."""
    _, labels, sources = mix(readers, **{"order": Order()} | options)
    loader = DALIGenericIterator(pipeline([sources, labels], 64), ["source", "label"])
    return [
        [tuple(row) for (b,) in loader for row in np.hstack([b["source"], b["label"]]).tolist()]
        for _ in range(epochs)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_every_prefix_keeps_the_ratio_and_no_source_repeats_before_it_is_used_up(seed):
    dice = random.Random(seed)
    sizes = [dice.randint(1, 30) for _ in range(dice.choice([2, 2, 3, 5]))]
    weights = [dice.choice([dice.random(), dice.randint(0, 4)]) for _ in sizes]
    weights[dice.randrange(len(sizes))] += 0.5
    order = Order(seed, shuffle=dice.random() < 0.8, epoch_size=dice.choice([None, 7, 100]))
    epochs = mixed([reader(size) for size in sizes], 6, weights=weights, order=order)
    assert set(map(len, epochs)) == {order.epoch_size or sum(sizes)}

    shares, whole = expected_counts(weights, 1), [row for epoch in epochs for row in epoch]
    for rows in [*epochs, whole]:
        counts = Counter()
        for prefix, (source, _) in enumerate(rows, 1):
            counts[source] += 1
            assert all(
                abs(counts[s] - prefix * due) <= len(sizes) - 1 for s, due in enumerate(shares)
            )
    for source, size in enumerate(sizes):
        own = [label for each, label in whole if each == source]
        passes = [own[first : first + size] for first in range(0, len(own), size)]
        assert all(len(set(each)) == len(each) for each in passes)
        assert bool(own) <= bool(weights[source])
        if not order.shuffle:
            assert own == [n % size for n in range(len(own))]
        elif size > 11 and len(own) >= 2 * size:
            assert sorted(passes[0]) != passes[0] != passes[1]


def test_by_default_a_mixture_gives_each_sample_once():
    everything = [(source, n) for source, size in enumerate([7, 30, 13]) for n in range(size)]
    for rows in mixed([reader(7), reader(30), reader(13)], 3, ops.readers.Mix()):
        assert sorted(rows) == everything


def test_a_source_may_have_weights_of_its_own_or_be_a_mixture():
    skewed = reader([0] * 9 + [1], order=Order(weights="balanced"))
    nested = fn.readers.mix([reader([2]), reader([3])], weights=[3, 1], order=Order())
    (rows,) = mixed([skewed, reader([4])], weights=[1, 1], order=Order(epoch_size=20))
    assert Counter(rows) == {(0, 0): 5, (0, 1): 5, (1, 4): 10}
    outer = fn.readers.mix([nested, nested], order=Order(epoch_size=16))
    assert Counter(pipeline(outer[1], 16).run()[0].as_array().ravel().tolist()) == {2: 12, 3: 4}


def test_a_mixture_names_the_file_that_fails(tmp_path):
    with pytest.raises(RuntimeError, match=r"readers\.mix.*missing"):
        mixed([reader(3), fn.readers.file(files=[tmp_path / "missing"])])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Order(weights=[1, -1]), "weight 1 is -1"),
        (lambda: Order(weights=[1, 2, math.nan]), "weight 2 is nan"),
        (lambda: Order(weights=[math.inf]), "weight 0 is inf"),
        (lambda: Order(weights=[0, 0]), "above 0"),
        (lambda: Order(weights=[]), "above 0"),
        (lambda: Order(weights="equal"), "one number for each sample, not 'equal'"),
        (lambda: Order(weights=[[1, 2]]), r"shape \(1, 2\)"),
        (lambda: Job(3, weights=[1, 2]), "2 `weights` for 3 samples"),
        (lambda: Job(1, weights=[1], epoch_size=2**33), "epochs of at most"),
        (
            lambda: pipeline(fn.external_source([1], order=Order(weights="balanced"))).build(),
            "needs a reader with one label",
        ),
        (lambda: mixed([reader(2), reader(2)], weights=[1]), "1 `weights` for 2 readers"),
        (lambda: mixed([reader(2), reader(2)], weights=[1, -1]), "weight 1 is -1"),
        (lambda: mixed([reader(2)], order=Order(weights=[1, 1])), "takes no `weights`"),
        (lambda: mixed([reader(2), reader(2, num_shards=2)]), "source 1.*`num_shards`"),
        (lambda: mixed([reader(2, order=Order(seed=4))]), "are the mixture's"),
        (lambda: mixed([reader(2), reader(2)[:1]]), "source 1 is not what a reader returned"),
        (lambda: mixed([[fn.random.uniform()]]), "source 0 is not what a reader returned"),
        (
            lambda: mixed([reader(2), fn.readers.coco(file_root="", annotations_file="a")]),
            "like outputs",
        ),
    ],
)
def test_what_cannot_be_meant_is_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()
