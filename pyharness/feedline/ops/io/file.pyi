# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators

class Read(operators.Operator):
    """Gives the bytes of a file of up to 2 GiB, whose path is the input's bytes (uint8). It cannot
    read ahead as a reader does.

    `fn.io.file.read` explains the arguments.
    """
    def __init__(self, *, device: str | None = None, name: str | None = None,
            seed: int | None = None, dont_use_mmap: object = None, use_o_direct: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...
