"""`enable_conditionals`: each sample runs only its own branch."""

import functools

import numpy as np
import polars as pl
import pytest
from feedline.pipeline.experimental import pipeline_def as experimental_def
from pipelines import flat, id_reader

from feedline import Order, fn, ops, pipeline_def, types
from feedline.pipeline import do_not_convert
from feedline.plugin.numpy import DALIGenericIterator


def built(function, size=12, **options):
    @pipeline_def(enable_conditionals=True, batch_size=size, num_threads=2)
    def graph():
        return function(id_reader(size)[0])

    return graph(**options)


def chain(x):
    if x == 6:
        return x - 100
    if x < 3:
        y = x * 10
    elif x < 6:
        y = 7
    else:
        y = x
    return y + 1


def nested(x):
    inner = x > 2
    pair, table = (x, 0), {"k": x}
    if x < 8:
        if inner:
            pair = (x + 1, 1)
            table["k"] = -x
        for _ in range(2):
            x = x * 2
    return pair[0] + pair[1] * 100 + table["k"] * 1000 + x


def logic(x):
    # The division would fail for the sample that the condition spares.
    return 1 if (x != 0 and 12 // x > 2) or not (x < 10 or x == 11) else 0


class Base:
    def step(self, x):
        return x + 1 if x > 4 else x


class Callable(Base):
    def __call__(self, x, by):
        if by > 1 and x > 1:
            x = super().step(x) * by
        return x


@pytest.mark.parametrize("function", [chain, nested, logic, functools.partial(Callable(), by=2)])
def test_each_sample_gets_what_python_gives_its_number(function):
    assert flat(built(function).run()[0]) == list(map(function, range(12)))


def test_the_experimental_decorator_and_a_kept_function():
    @do_not_convert
    def kept(x):
        return x if x else 0

    assert experimental_def is pipeline_def
    with pytest.raises(TypeError, match="enable_conditionals=True"):
        built(kept)


def test_whole_batch_operators_see_only_their_branchs_samples():
    def function(x):
        row = fn.ones(shape=fn.stack(x))
        if x < 3:
            row = fn.pad(row)
        return row.shape()

    assert flat(built(function, 6).run()[0]) == [2, 2, 2, 3, 4, 5]


def test_a_stand_in_does_not_take_the_failed_samples_branch():
    def function(x):
        if x < 4:
            return fn.ones(shape=[1])[5] if x < 9 else x
        return x

    @pipeline_def(enable_conditionals=True, batch_size=2, num_threads=1, on_error="skip")
    def graph():
        return function(id_reader(12)[0])

    with pytest.warns(match="index 5"):
        assert min(flat(graph(max_skipped_fraction=1).run()[0])) >= 4


def test_draws_follow_the_seed_through_threads_ranks_and_a_resume():
    @pipeline_def(enable_conditionals=True)
    def graph(order):
        x = fn.cast(id_reader(40, order=order), dtype=types.FLOAT)
        if fn.random.coin_flip(dtype=types.BOOL):
            x = x + fn.random.uniform(range=[100, 101])
        return x

    def loader(rank=0, ranks=1, **options):
        order = Order(3, rank=rank, world_size=ranks)
        return DALIGenericIterator(graph(order, batch_size=8 // ranks, **options), ["x"])

    def values(*loaders):
        return [v for step in zip(*loaders, strict=True) for (b,) in step for v in b["x"].ravel()]

    whole, first = values(loader(num_threads=1)), loader(num_threads=4, prefetch_queue_depth=3)
    assert 10 < sum(value >= 100 for value in whole) < 30
    taken, pair = values([next(first)]), [loader(k, 2, num_threads=2, fuse=False) for k in (0, 1)]
    for each in pair:
        each.load_state_dict(first.state_dict())
    assert taken + values(*pair) == whole


def one_sided(x):
    if x > 1:
        y = x
    return y


def leaking(x):
    kept = []
    if x > 1:
        kept.append(x + 1)
    return kept[0]


def looping(x):
    while x > 1:
        x = x - 1
    return x


MISUSES = [
    (one_sided, "`y` is set in only one branch"),
    (leaking, "outside the branch that makes it"),
    (lambda x: leaking(x) + 1, "outside the branch that makes it"),
    (looping, "no value until the pipeline runs"),
    (lambda x: x if x > 1 else None, "not DataNode and NoneType"),
    (lambda x: 1 if np.ones(2) * x else 0, r"one number for each sample, not of shape \[2\]"),
]


@pytest.mark.parametrize(("function", "words"), MISUSES)
def test_misuse_is_named(function, words):
    with pytest.raises((RuntimeError, TypeError, ValueError), match=words):
        built(function).run()


def test_python_that_autograph_does_not_know_keeps_its_meaning():
    def matched(value):
        match value:
            case [only]:
                return only

    def assigned(values):
        return values and (first := values[0]) and first + 1

    def graph(x):
        try:
            raise KeyError(100)
        except KeyError as error:
            step = error.args[0]
        step += (
            matched([10]) + assigned([1]) + len(pl.DataFrame({"a": [1, 2]}).filter(pl.col("a") > 1))
        )
        share = 0.5 if x > 1 else 1
        return ops.Compose([lambda y: y * share, chain])(x + step) if x > 0 else 0.0

    def chain(y):
        if y > 100:
            y = -y
        return y

    assert flat(built(graph, 3).run()[0]) == [0, -114, 57.5]
