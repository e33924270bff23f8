# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators
from feedline._core import DALIDataType
from feedline._engine.typing import Ints

class Max(operators.Operator):
    """Gives the greatest value.

    `fn.reductions.max` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Mean(operators.Operator):
    """Gives the mean.

    `fn.reductions.mean` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class MeanSquare(operators.Operator):
    """Gives the mean of the squares.

    `fn.reductions.mean_square` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Min(operators.Operator):
    """Gives the least value.

    `fn.reductions.min` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class RMS(operators.Operator):
    """Gives the root of the mean of the squares.

    `fn.reductions.rms` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class StdDev(operators.Operator):
    """Gives the standard deviation about the second input, which is the mean.

    `fn.reductions.std_dev` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, ddof: int | None = 0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Sum(operators.Operator):
    """Adds the values.

    `fn.reductions.sum` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Variance(operators.Operator):
    """Gives the variance about the second input, which is the mean.

    `fn.reductions.variance` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            keep_dims: bool | None = False, ddof: int | None = 0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...
