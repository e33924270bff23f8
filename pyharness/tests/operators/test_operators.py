"""The operators that are not about images: casts and random numbers."""

import numpy as np
import pytest
from one_batch import apply, run_batch

from feedline import fn, types


def drawn(generator, **arguments):
    return apply(lambda _: generator(**arguments), np.zeros(1))


@pytest.mark.parametrize(
    ("dtype", "wanted"),
    [
        (types.UINT8, np.uint8([0, 1, 3, 0, 255])),
        (types.INT32, np.int32([0, 1, 3, -2, 300])),
        (types.FLOAT16, np.float16([0, 0.5, 2.5, -1.5, 300])),
        (types.BOOL, np.bool_([0, 1, 1, 1, 1])),
    ],
)
def test_cast_rounds_and_clamps(dtype, wanted):
    got = apply(fn.cast, np.float32([0, 0.5, 2.5, -1.5, 300]), dtype=dtype)
    np.testing.assert_array_equal(got, wanted, strict=True)


def test_cast_keeps_the_layout():
    (batch,) = run_batch(lambda data: fn.cast(data, dtype=types.FLOAT), [np.zeros((2, 3))], "XY")
    assert batch.layout() == "XY"


def test_generators_give_scalars_by_default():
    coin, number = drawn(fn.random.coin_flip), drawn(fn.random.uniform)
    assert (coin.shape, coin.dtype) == ((), np.int32)
    assert (number.shape, number.dtype) == ((), np.float32)


def test_an_input_gives_the_shape():
    assert apply(fn.random.uniform, np.zeros((2, 5))).shape == (2, 5)


@pytest.mark.parametrize("probability", [0.0, 0.2, 1.0])
def test_coin_flip_has_its_probability(probability):
    coins = drawn(fn.random.coin_flip, probability=probability, shape=[10000], dtype=types.BOOL)
    assert coins.dtype == bool
    assert coins.mean() == pytest.approx(probability, abs=0.02 * (0 < probability < 1))


def test_uniform_is_even_over_its_range():
    counts, _ = np.histogram(drawn(fn.random.uniform, range=[2, 7], shape=[10000]), 5, (2, 7))
    assert counts.sum() == 10000
    np.testing.assert_allclose(counts, 2000, rtol=0.08)


def test_uniform_never_reaches_the_top_of_its_range():
    assert drawn(fn.random.uniform, range=[2**24 - 2, 2**24], shape=[100]).max() == 2**24 - 1


@pytest.mark.parametrize(
    ("arguments", "shares"),
    [({"range": [0, 2]}, [0.25, 0.5, 0.25]), ({"values": [0, 2]}, [0.5, 0, 0.5])],
)
def test_uniform_integers(arguments, shares):
    numbers = drawn(fn.random.uniform, shape=[10000], dtype=types.INT32, **arguments)
    np.testing.assert_allclose(np.bincount(numbers) / 10000, shares, atol=0.02)


@pytest.mark.parametrize(
    ("generator", "arguments", "message"),
    [
        ("coin_flip", {"probability": 1.5}, "from 0 to 1"),
        ("uniform", {"range": [2, 1]}, "low <= high"),
        ("uniform", {"range": [0, 1], "values": [1]}, "not both"),
    ],
)
def test_a_bad_argument_is_an_error_that_names_it(generator, arguments, message):
    with pytest.raises(Exception, match=f"(?s){generator}.*{message}"):
        drawn(getattr(fn.random, generator), **arguments)
