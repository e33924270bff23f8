# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._core import DALIDataType
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Input, Ints, Nodes

def choice(input: Nodes, /, *inputs: Input, p: Floats | DataNode | None = None,
        shape: Ints | DataNode | None = None, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Draws among the rows of its input or, if that is a scalar, among the integers from 0 up to
    it. A second input gives the shape of the draws.

    Args:
        p (list of float or a node): Each one's chance. By default they are equal.
        shape (list of int or a node): The shape of the draws. By default there is one.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def coin_flip(*inputs: Input, probability: float | DataNode | None = 0.5,
        shape: Ints | DataNode | None = None, dtype: DALIDataType | None = DALIDataType.INT32,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> DataNode:
    """Draws ones and zeros.

    Args:
        probability (float or a node, default 0.5): The chance of a one.
        shape (list of int or a node): The shape of each sample. The default is the input's, or
            with no input a scalar.
        dtype (DALIDataType, default INT32): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def normal(*inputs: Input, mean: float | DataNode | None = 0.0,
        stddev: float | DataNode | None = 1.0, shape: Ints | DataNode | None = None,
        dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Draws numbers from a normal distribution.

    Args:
        mean (float or a node, default 0.0): The distribution's mean.
        stddev (float or a node, default 1.0): The distribution's standard deviation.
        shape (list of int or a node): The shape of each sample. The default is the input's, or
            with no input a scalar.
        dtype (DALIDataType, default FLOAT): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def uniform(*inputs: Input, range: Floats | DataNode | None = [-1.0, 1.0],
        values: Floats | DataNode | None = None, shape: Ints | DataNode | None = None,
        dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Draws numbers evenly from a range or a list.

    Args:
        range (list of float or a node, default [-1.0, 1.0]): The interval [low, high). For an
            integer `dtype` the draws are rounded, so both ends occur, half as often as the rest;
            `values` gives equal chances.
        values (list of float or a node): The numbers to choose among, in place of `range`.
        shape (list of int or a node): The shape of each sample. The default is the input's, or
            with no input a scalar.
        dtype (DALIDataType, default FLOAT): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """
