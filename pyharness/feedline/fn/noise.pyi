# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine.graph import DataNode
from feedline._engine.typing import Nodes

def gaussian(input: Nodes, /, *, mean: float | DataNode | None = 0.0,
        stddev: float | DataNode | None = 1.0, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Adds normal noise to each element.

    Args:
        mean (float or a node, default 0.0): The noise's mean.
        stddev (float or a node, default 1.0): The noise's standard deviation.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def salt_and_pepper(input: Nodes, /, *, prob: float | DataNode | None = 0.05,
        salt_vs_pepper: float | DataNode | None = 0.5, salt_val: float | DataNode | None = None,
        pepper_val: float | DataNode | None = None, per_channel: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Sets random pixels to the brightest or the darkest value.

    Args:
        prob (float or a node, default 0.05): The chance that a pixel is hit.
        salt_vs_pepper (float or a node, default 0.5): The share of those that become salt.
        salt_val (float or a node): By default the type's largest value, or 1 for a float.
        pepper_val (float or a node): By default the type's least value, or -1 for a float.
        per_channel (bool, default False): Whether each channel is hit by itself. Without a
            layout, the last axis is channels.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def shot(input: Nodes, /, *, factor: float | DataNode | None = 12.0, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Replaces each element by `poisson(element / factor) * factor`, as counting photons would.

    Args:
        factor (float or a node, default 12.0): What one photon adds. 0 changes nothing.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """
