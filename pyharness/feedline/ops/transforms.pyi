# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats

class Combine(operators.Operator):
    """Gives the matrix that applies its inputs in turn.

    `fn.transforms.combine` explains the arguments.
    """
    def __init__(self, *, reverse_order: bool | None = False, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Crop(operators.Operator):
    """Gives the matrix that takes one box to another. An input is a matrix to apply first.

    `fn.transforms.crop` explains the arguments.
    """
    def __init__(self, *, from_start: Floats | DataNode | None = [0.0],
            from_end: Floats | DataNode | None = [1.0], to_start: Floats | DataNode | None = [0.0],
            to_end: Floats | DataNode | None = [1.0], absolute: bool | None = False,
            reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Rotation(operators.Operator):
    """Gives the matrix of a rotation. An input is a matrix to apply first.

    `fn.transforms.rotation` explains the arguments.
    """
    def __init__(self, *, angle: float | DataNode | None = None,
            axis: Floats | DataNode | None = None, center: Floats | DataNode | None = None,
            reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Scale(operators.Operator):
    """Gives the matrix of a scaling. An input is a matrix to apply first.

    `fn.transforms.scale` explains the arguments.
    """
    def __init__(self, *, scale: Floats | DataNode | None = None,
            center: Floats | DataNode | None = None, ndim: int | None = None,
            reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Shear(operators.Operator):
    """Gives the matrix of a shear. An input is a matrix to apply first.

    `fn.transforms.shear` explains the arguments.
    """
    def __init__(self, *, shear: Floats | DataNode | None = None,
            angles: Floats | DataNode | None = None, center: Floats | DataNode | None = None,
            reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Translation(operators.Operator):
    """Gives the matrix of a shift. An input is a matrix to apply first.

    `fn.transforms.translation` explains the arguments.
    """
    def __init__(self, *, offset: Floats | DataNode | None = None,
            reverse_order: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...
