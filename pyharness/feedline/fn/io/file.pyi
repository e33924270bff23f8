# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine.typing import Nodes

def read(input: Nodes, /, *, device: str | None = None, name: str | None = None,
        seed: int | None = None, dont_use_mmap: object = None, use_o_direct: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the bytes of a file of up to 2 GiB, whose path is the input's bytes (uint8). It cannot
    read ahead as a reader does.

    Args:
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: dont_use_mmap, use_o_direct, bytes_per_sample_hint, preserve.
    """
