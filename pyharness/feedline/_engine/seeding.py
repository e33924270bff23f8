"""Seeds a worker's global generators before each range of work."""

import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline import _core

_STATE_BYTES = 624 * 4


def _python_words() -> int:
    """Where CPython keeps the state of `random`'s functions: after a header and a position."""
    generator = getattr(random.random, "__self__", None)
    offset = object.__basicsize__ + 4
    if type(generator) is random.Random and random.Random.__basicsize__ >= offset + _STATE_BYTES:
        return id(generator) + offset
    return 0


def _numpy_words(generator: Any) -> int:
    return int(generator.ctypes.state_address) if type(generator) is np.random.MT19937 else 0


class Seeder:
    """Makes sure that workers never repeat each other's draws."""

    def __init__(self) -> None:
        self._twisters = _core.Twisters()
        # Before NumPy 1.24 there is no asking, and so no short cut.
        self._numpy_now: Callable[[], Any] = getattr(np.random, "get_bit_generator", lambda: None)
        # Both are held, so that the addresses stay good.
        self._python, self._numpy = random.random, self._numpy_now()
        self._addresses = _python_words(), _numpy_words(self._numpy)

    def __call__(self, seed: int) -> None:
        python_seeded, numpy_seeded = self._twisters.reseed(seed, *self._addresses)
        if not (python_seeded and random.random is self._python):
            random.seed(seed)
        if not (numpy_seeded and self._numpy_now() is self._numpy):
            # The extra word keeps NumPy's stream apart from Python's: they share an algorithm.
            np.random.seed([seed & 0xFFFFFFFF, seed >> 32, 1])
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)
