"""Saves and restores random generators of Python's, NumPy's and PyTorch's."""

import base64
import json
import random
import zlib
from types import TracebackType
from typing import Any

import numpy as np
import torch

_KINDS = (torch.Generator, np.random.Generator, np.random.RandomState, random.Random)
#: Any generator's packed state is far shorter.
_LONGEST_STATE = 1 << 20


def shared() -> dict[str, Any]:
    """Those that the whole process draws from."""
    return {"torch": torch.default_generator, "numpy": np.random, "random": random}


def is_generator(value: object) -> bool:
    return isinstance(value, _KINDS) and not isinstance(value, random.SystemRandom)


def state_of(generator: Any) -> Any:
    if isinstance(generator, torch.Generator):
        return generator.get_state()
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if hasattr(generator, "getstate"):
        return generator.getstate()
    return generator.get_state(legacy=False)


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif hasattr(generator, "setstate"):
        generator.setstate((state[0], tuple(state[1]), state[2]))
    else:
        generator.set_state(state)


def as_bytes(state: Any) -> bytes:
    if isinstance(state, torch.Tensor):
        return bytes(state.numpy())
    return json.dumps(state, default=np.ndarray.tolist).encode()


def pack(state: Any) -> str:
    return base64.b64encode(zlib.compress(as_bytes(state))).decode()


def unpack(generator: Any, text: str) -> Any:
    data = zlib.decompressobj().decompress(base64.b64decode(text), _LONGEST_STATE)
    if isinstance(generator, torch.Generator):
        return torch.frombuffer(bytearray(data), dtype=torch.uint8)
    return json.loads(data)


class Undisturbed:
    """A context that leaves these generators as it found them."""

    def __init__(self, *generators: Any) -> None:
        self._states = [(generator, state_of(generator)) for generator in generators]

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        for generator, state in self._states:
            set_state(generator, state)
