# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Input, Nodes

def combine(input: Nodes, /, *inputs: Input, reverse_order: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the matrix that applies its inputs in turn.

    Args:
        reverse_order (bool, default False): Whether the transforms apply from the last to the
            first.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def crop(*inputs: Input, from_start: Floats | DataNode | None = [0.0],
        from_end: Floats | DataNode | None = [1.0], to_start: Floats | DataNode | None = [0.0],
        to_end: Floats | DataNode | None = [1.0], absolute: bool | None = False,
        reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Gives the matrix that takes one box to another. An input is a matrix to apply first.

    Args:
        from_start (list of float or a node, default [0.0]): The first box's start.
        from_end (list of float or a node, default [1.0]): The first box's end.
        to_start (list of float or a node, default [0.0]): The second box's start.
        to_end (list of float or a node, default [1.0]): The second box's end.
        absolute (bool, default False): Whether a start and an end that are the wrong way round
            are swapped.
        reverse_order (bool, default False): Whether the transforms apply from the last to the
            first.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def rotation(*inputs: Input, angle: float | DataNode, axis: Floats | DataNode | None = None,
        center: Floats | DataNode | None = None, reverse_order: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> DataNode:
    """Gives the matrix of a rotation. An input is a matrix to apply first.

    Args:
        angle (float or a node, required): In degrees, from x towards y.
        axis (list of float or a node): What to turn about, in three dimensions.
        center (list of float or a node): The point that stays where it is, x first. The default
            is the origin.
        reverse_order (bool, default False): Whether the transforms apply from the last to the
            first.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def scale(*inputs: Input, scale: Floats | DataNode, center: Floats | DataNode | None = None,
        ndim: int | None = None, reverse_order: bool | None = False, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Gives the matrix of a scaling. An input is a matrix to apply first.

    Args:
        scale (list of float or a node, required): The factor of each axis, x first, or one for
            all.
        center (list of float or a node): The point that stays where it is, x first. The default
            is the origin.
        ndim (int): The number of axes, if nothing else tells it.
        reverse_order (bool, default False): Whether the transforms apply from the last to the
            first.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def shear(*inputs: Input, shear: Floats | DataNode | None = None,
        angles: Floats | DataNode | None = None, center: Floats | DataNode | None = None,
        reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Gives the matrix of a shear. An input is a matrix to apply first.

    Args:
        shear (list of float or a node): The numbers off the diagonal, row by row: 2, or 6 in
            three dimensions.
        angles (list of float or a node): In place of `shear`, the angles in degrees whose
            tangents those are.
        center (list of float or a node): The point that stays where it is, x first. The default
            is the origin.
        reverse_order (bool, default False): Whether the transforms apply from the last to the
            first.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def translation(*inputs: Input, offset: Floats | DataNode, reverse_order: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> DataNode:
    """Gives the matrix of a shift. An input is a matrix to apply first.

    Args:
        offset (list of float or a node, required): How far along each axis, x first.
        reverse_order (bool, default False): Whether the transforms apply from the last to the
            first.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """
