# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators
from feedline._core import DALIDataType
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Ints

class Choice(operators.Operator):
    """Draws among the rows of its input or, if that is a scalar, among the integers from 0 up to
    it. A second input gives the shape of the draws.

    `fn.random.choice` explains the arguments.
    """
    def __init__(self, *, p: Floats | DataNode | None = None, shape: Ints | DataNode | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class CoinFlip(operators.Operator):
    """Draws ones and zeros.

    `fn.random.coin_flip` explains the arguments.
    """
    def __init__(self, *, probability: float | DataNode | None = 0.5,
            shape: Ints | DataNode | None = None, dtype: DALIDataType | None = DALIDataType.INT32,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Normal(operators.Operator):
    """Draws numbers from a normal distribution.

    `fn.random.normal` explains the arguments.
    """
    def __init__(self, *, mean: float | DataNode | None = 0.0,
            stddev: float | DataNode | None = 1.0, shape: Ints | DataNode | None = None,
            dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Uniform(operators.Operator):
    """Draws numbers evenly from a range or a list.

    `fn.random.uniform` explains the arguments.
    """
    def __init__(self, *, range: Floats | DataNode | None = [-1.0, 1.0],
            values: Floats | DataNode | None = None, shape: Ints | DataNode | None = None,
            dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...
