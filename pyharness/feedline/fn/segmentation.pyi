# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from typing import Any
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Input, Ints

def random_object_bbox(input: Input, /, *, foreground_prob: float | DataNode | None = 1.0,
        background: int | DataNode | None = 0, classes: Ints | DataNode | None = None,
        class_weights: Floats | DataNode | None = None, ignore_class: bool | None = False,
        threshold: Ints | DataNode | None = None, k_largest: int | None = None,
        format: str | None = 'anchor_shape', output_class: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        cache_objects: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Any:
    """Draws a class that a mask has, and then one of its objects, which are elements joined by
    their faces. Gives the object's box (int32), or the whole mask's if there is none.

    Args:
        foreground_prob (float or a node, default 1.0): The chance of looking for an object at
            all.
        background (int or a node, default 0): The label that is no object.
        classes (list of int or a node): The labels to draw among. The default is all.
        class_weights (list of float or a node): The relative chance of each of the `classes`, or
            else of the labels from 0 but the background.
        ignore_class (bool, default False): Whether all objects are equally likely, whatever
            their classes.
        threshold (list of int or a node): The least extent of a box along each axis.
        k_largest (int): Draws only among this many of the largest boxes.
        format (str, default 'anchor_shape'): "anchor_shape" and "start_end" give two outputs,
            and "box" joins the start and the end.
        output_class (bool, default False): Whether to add an output with the object's label, or
            else the background's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: cache_objects, bytes_per_sample_hint, preserve.
    """
