"""What a worker's global generators give under a seed never changes."""

import random
import zlib

import numpy as np
import pytest
from pipelines import parallel

from feedline._engine.seeding import seed_generators

SEEDS = [0, 1, 2**32 - 1, 2**32, 0x0123456789ABCDEF, 2**64 - 1]


@pytest.fixture(autouse=True)
def generators_put_back():
    python, numpy = random.getstate(), np.random.get_state()
    generator = np.random.get_bit_generator()
    yield
    np.random.set_bit_generator(generator)
    random.setstate(python)
    np.random.set_state(numpy)


def numpy_key(seed):
    return [seed & 0xFFFFFFFF, seed >> 32, 1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("drawn", [(), ("python",), ("numpy",), ("python", "numpy")])
def test_it_is_the_libraries_own_seeding_whatever_was_drawn_before(seed, drawn):
    seed_generators(77)
    # Normal draws come in pairs, and the second must not outlive the seed.
    if "python" in drawn:
        random.gauss(0, 1)
    if "numpy" in drawn:
        np.random.randn()
    seed_generators(seed)
    assert random.getstate() == random.Random(seed).getstate()
    np.testing.assert_equal(
        np.random.get_state(), np.random.RandomState(numpy_key(seed)).get_state()
    )


def test_a_generator_that_a_callback_puts_in_numpys_place_is_seeded_too():
    seed_generators(77)
    np.random.set_bit_generator(np.random.MT19937())
    seed_generators(5)
    assert np.random.rand() == np.random.RandomState(numpy_key(5)).rand()


@pytest.mark.parametrize("workers", [1, 3])
def test_a_quick_source_draws_what_it_always_has(workers):
    """Long enough for its ranges to travel apart at first, and later together."""

    def sample(info):
        if info.idx_in_epoch % 101:
            return np.zeros(2, np.int64)
        return np.array([random.getrandbits(30), np.random.randint(1 << 30)])

    pipe = parallel(sample, 70, seed=5, py_num_workers=workers)
    drawn = b"".join(pipe.run()[0].as_array().tobytes() for _ in range(200))
    assert zlib.crc32(drawn) == 157587691
