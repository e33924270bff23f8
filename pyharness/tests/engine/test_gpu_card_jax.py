"""JAX's real arrays on a GPU."""

import itertools

import numpy as np
import pytest
from card import numbered
from pipelines import pipeline

from feedline import fn
from feedline.plugin.adapters import DoubleBufferIterator, RateMatchIterator

jax = pytest.importorskip("jax")
from feedline.plugin import jax as plugin  # noqa: E402

pytestmark = pytest.mark.gpu

STEPS = 20


@pytest.fixture(autouse=True)
def jax_on_the_card(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Other tests need memory too.
    if jax.default_backend() != "gpu":
        pytest.skip("JAX has no CUDA plugin")


@jax.jit
def busy(values):
    """A few milliseconds of work, with nothing for XLA to tune."""
    return jax.numpy.sort(jax.numpy.sin(values))


def stall():
    """Keeps JAX's stream busy for a good while."""
    values = jax.numpy.arange(2.0**27)
    for _ in range(40):
        values = busy(values)


@pytest.mark.parametrize("is_control", [False, True])
@pytest.mark.parametrize("adapt", [iter, DoubleBufferIterator])
def test_work_that_lags_still_sees_its_batches(monkeypatch, adapt, is_control):
    if is_control:
        monkeypatch.setattr(plugin._Loans, "copy_of", lambda _, each: jax.numpy.from_dlpack(each))
    steps, largest = adapt(plugin.DALIGenericIterator(numbered(), ["x"])), jax.jit(jax.numpy.max)
    seen = [largest(next(steps)["x"])]  # This compiles.
    stall()
    seen += [largest(step["x"]) for step in itertools.islice(steps, STEPS - 1)]
    assert (list(map(float, seen)) == list(range(STEPS))) != is_control


def test_a_batch_is_on_the_card_and_may_be_donated():
    double = jax.jit(lambda batch: 2 * batch, donate_argnums=0)
    steps = itertools.islice(plugin.DALIGenericIterator(numbered(), ["x"]), STEPS)
    doubled = [double(step["x"]) for step in steps]
    assert {each.device.platform for each in doubled} == {"gpu"}
    assert [np.unique(each).tolist() for each in doubled] == [[2 * n] for n in range(STEPS)]


def test_slices_at_odd_addresses_are_taken():
    column = fn.external_source(lambda: np.arange(8, dtype=np.uint8)[:, None])
    steps = RateMatchIterator(plugin.DALIGenericIterator(pipeline(column.gpu(), 8, 1), ["x"]), 2)
    assert [next(steps)["x"].ravel().tolist() for _ in range(4)] == [[0, 1], [2, 3], [4, 5], [6, 7]]
