# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._core import DALIDataType
from feedline._engine.typing import Input, Ints, Nodes

def max(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        keep_dims: bool | None = False, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives the greatest value.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def mean(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        keep_dims: bool | None = False, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the mean.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        dtype (DALIDataType): The type of the result. By default a sum of integers has 64 bits,
            and a mean is a float.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def mean_square(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        keep_dims: bool | None = False, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the mean of the squares.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        dtype (DALIDataType): The type of the result. By default a sum of integers has 64 bits,
            and a mean is a float.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def min(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        keep_dims: bool | None = False, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives the least value.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def rms(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        keep_dims: bool | None = False, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the root of the mean of the squares.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        dtype (DALIDataType): The type of the result. By default a sum of integers has 64 bits,
            and a mean is a float.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def std_dev(input: Nodes, /, *inputs: Input, axes: Ints | None = None,
        axis_names: str | None = None, keep_dims: bool | None = False, ddof: int | None = 0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the standard deviation about the second input, which is the mean.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        ddof (int, default 0): What to take from the number of values before dividing by it.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def sum(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        keep_dims: bool | None = False, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Adds the values.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        dtype (DALIDataType): The type of the result. By default a sum of integers has 64 bits,
            and a mean is a float.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def variance(input: Nodes, /, *inputs: Input, axes: Ints | None = None,
        axis_names: str | None = None, keep_dims: bool | None = False, ddof: int | None = 0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the variance about the second input, which is the mean.

    Args:
        axes (list of int): The axes to reduce. The default is all.
        axis_names (str): Their letters in the layout, in place of `axes`.
        keep_dims (bool, default False): Whether the reduced axes stay, with an extent of 1.
        ddof (int, default 0): What to take from the number of values before dividing by it.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """
