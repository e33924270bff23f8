# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators
from feedline._engine.graph import DataNode

class Gaussian(operators.Operator):
    """Adds normal noise to each element.

    `fn.noise.gaussian` explains the arguments.
    """
    def __init__(self, *, mean: float | DataNode | None = 0.0,
            stddev: float | DataNode | None = 1.0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class SaltAndPepper(operators.Operator):
    """Sets random pixels to the brightest or the darkest value.

    `fn.noise.salt_and_pepper` explains the arguments.
    """
    def __init__(self, *, prob: float | DataNode | None = 0.05,
            salt_vs_pepper: float | DataNode | None = 0.5, salt_val: float | DataNode | None = None,
            pepper_val: float | DataNode | None = None, per_channel: bool | None = False,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Shot(operators.Operator):
    """Replaces each element by `poisson(element / factor) * factor`, as counting photons would.

    `fn.noise.shot` explains the arguments.
    """
    def __init__(self, *, factor: float | DataNode | None = 12.0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...
