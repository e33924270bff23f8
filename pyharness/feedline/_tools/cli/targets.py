"""The arguments that name the user's code."""

from typing import Annotated

from typer import Argument

PipelineTarget = Annotated[
    str,
    Argument(
        metavar="FILE.py:PIPELINE",
        help="A function or class that makes a pipeline or a PyTorch DataLoader.",
    ),
]
Keywords = Annotated[
    list[str] | None,
    Argument(metavar="NAME=VALUE", help="Its arguments: Python literals, or else text."),
]
