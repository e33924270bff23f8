"""Fingerprints of the generators that loading draws from."""

import copy
import functools
import random

import numpy as np
import pytest
import torch

from feedline._history.draws import Generators, used

SHARED = np.random.default_rng(0)

#: How to make a generator, draw from it, and seed it anew in place.
KINDS = {
    "Random": (lambda: random.Random(1), lambda g: g.random(), lambda g: g.seed(2)),
    "RandomState": (lambda: np.random.RandomState(1), lambda g: g.rand(700), lambda g: g.seed(2)),
    "Generator": (
        lambda: np.random.default_rng(1),
        lambda g: g.integers(9),
        lambda g: setattr(g.bit_generator, "state", np.random.PCG64(2).state),
    ),
    "torch": (
        lambda: torch.Generator().manual_seed(1),
        lambda g: torch.rand(3, generator=g),
        lambda g: g.manual_seed(2),
    ),
}


class Holder:
    def __init__(self, **members):
        vars(self).update(members)


def moved(generators, act):
    before = generators.snapshot()
    act()
    return used(before, generators.snapshot())


@pytest.mark.parametrize(
    ("name", "draw"),
    [("numpy", np.random.rand), ("random", random.random), ("torch", lambda: torch.rand(1))],
)
def test_names_only_the_global_generator_that_moved(name, draw):
    assert list(moved(Generators(None), draw)) == [name]


@pytest.mark.parametrize("kind", KINDS)
def test_copies_of_a_held_generator_agree_until_one_moves_on(kind):
    make, draw, _ = KINDS[kind]
    first, second = Holder(rng=make()), Holder(rng=make())
    ours, theirs = Generators(first), Generators(second)
    once = moved(ours, lambda: draw(first.rng))
    assert list(once) == ["dataset.rng"]
    assert moved(theirs, lambda: draw(second.rng)) == once
    assert moved(ours, lambda: draw(first.rng)) not in (once, {})
    untouched = make()
    draw(untouched)
    assert np.array_equal(draw(second.rng), draw(untouched))


@pytest.mark.parametrize("kind", KINDS)
def test_a_state_that_is_seeded_over_was_not_drawn_from(kind):
    make, draw, seed = KINDS[kind]
    dataset = Holder(rng=make())
    generators = Generators(dataset)
    assert moved(generators, lambda: (seed(dataset.rng), draw(dataset.rng))) == {}
    assert list(moved(generators, lambda: draw(dataset.rng))) == ["dataset.rng"]


def test_seeds_that_give_one_stream_have_one_fingerprint():
    def fingerprint(seed):
        return Generators(Holder(g=torch.Generator().manual_seed(seed))).snapshot()["dataset.g"]

    assert fingerprint(1) == fingerprint(1 + 2**32) != fingerprint(2)


def test_finds_generators_wherever_a_transform_keeps_them():
    enclosed = random.Random(0)

    class Dataset(Holder):
        of_class = random.Random(0)

        def __getitem__(self, index):
            return SHARED.random()

        @property
        def trap(self):
            raise AssertionError("the job's code ran")

    dataset = Dataset(
        transform=Holder(transforms=[Holder(rng=copy.deepcopy(SHARED)), lambda: enclosed.random()]),
        crop=functools.partial(print, rng=random.Random(0)),
        default=np.random.mtrand._rand,
        secure=random.SystemRandom(),
        records=[{"label": index} for index in range(100_000)],
    )
    dataset.itself = dataset
    assert Generators(dataset).snapshot().keys() - {"numpy", "random", "torch"} == {
        "dataset.of_class",
        "dataset.crop.keywords['rng']",
        "dataset.transform.transforms[0].rng",
        "dataset.transform.transforms[1].enclosed",
        "global SHARED",
    }
