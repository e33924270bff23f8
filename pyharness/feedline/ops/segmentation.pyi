# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Ints

class RandomObjectBBox(operators.Operator):
    """Draws a class that a mask has, and then one of its objects, which are elements joined by
    their faces. Gives the object's box (int32), or the whole mask's if there is none.

    `fn.segmentation.random_object_bbox` explains the arguments.
    """
    def __init__(self, *, foreground_prob: float | DataNode | None = 1.0,
            background: int | DataNode | None = 0, classes: Ints | DataNode | None = None,
            class_weights: Floats | DataNode | None = None, ignore_class: bool | None = False,
            threshold: Ints | DataNode | None = None, k_largest: int | None = None,
            format: str | None = 'anchor_shape', output_class: bool | None = False,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            cache_objects: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...
