"""Each sample of each output has memory of its own, so a user may write to it."""

import itertools

import numpy as np
import pytest
from image_files import PICTURE, saved
from pipelines import pipeline

from feedline import fn, types
from feedline.plugin.numpy import DALIGenericIterator

ROWS = np.arange(12, dtype=np.int32).reshape(3, 4)
PRODUCERS = {
    "source": lambda: fn.external_source(lambda: ROWS),
    "ragged": lambda: fn.external_source(lambda: [ROWS[0], ROWS[1, :2], ROWS.ravel()]),
    "one array": lambda: fn.external_source(lambda: [ROWS] * 3, no_copy=True),
    "operator": lambda: fn.external_source(lambda: ROWS) + 1,
    "constant": lambda: types.Constant(ROWS),
}
TWINS = {
    "same": lambda x: [x, x, x],
    "reshape": lambda x: [x, fn.reshape(x, shape=[2, -1])],
    "reshapes": lambda x: [fn.reshape(x, shape=[2, -1]), fn.reshape(x, shape=[-1]), x],
    "no change": lambda x: [x, fn.copy(x), fn.cast(x, dtype=types.INT32)],
}


def assert_apart(arrays):
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))


@pytest.mark.parametrize("producer", PRODUCERS)
@pytest.mark.parametrize("twins", TWINS)
def test_outputs_of_one_value_are_equal_and_apart(producer, twins):
    pipe = pipeline(TWINS[twins](PRODUCERS[producer]()), 3)
    batches = [[np.asarray(sample) for sample in batch] for batch in (*pipe.run(), *pipe.run())]
    values = [[sample.ravel().tolist() for sample in batch] for batch in batches]
    assert values == [values[0]] * len(values)
    assert_apart(itertools.chain(*batches))


def test_an_iterators_output_may_be_changed_in_place():
    pipe = pipeline([fn.external_source(lambda: ROWS)] * 2, 3)
    (step,) = next(DALIGenericIterator(pipe, ["input", "target"], size=3))
    step["input"][:] = 0
    assert step["target"].tolist() == ROWS.tolist()


@pytest.mark.filterwarnings("ignore:skipped ")
def test_a_refilled_row_is_apart_from_the_row_that_it_copies():
    files = [np.frombuffer(file, np.uint8) for file in (b"x", saved(PICTURE, "PNG"), b"y", b"z")]
    images = fn.decoders.image(fn.external_source(lambda: files))
    # Padding needs the whole batch, so the reshape runs after the rows have been refilled.
    shapes = fn.shapes(fn.pad(images))
    (batch,) = pipeline(fn.reshape(images, shapes), 4, on_error="skip").run()
    samples = [np.asarray(sample) for sample in batch]
    assert all(np.array_equal(sample, PICTURE) for sample in samples)
    assert_apart(samples)
