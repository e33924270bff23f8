"""The options that the benchmarks share."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from feedline._tools.common.errors import CommandError

Python = Annotated[
    str | None,
    Option(metavar="PATH", help="The peers' interpreter.", show_default=".peers, or this one"),
]
Prefetch = Annotated[int, Option(metavar="N", min=1, help="The pipeline's prefetch depth.")]
Devices = Annotated[int, Option(metavar="N", min=1, help="Sharded pipelines, stepped together.")]


def choose(option: str, text: str, known: Sequence[str]) -> list[str]:
    names = {name.strip() for name in text.split(",")} - {""}
    if unknown := names.difference(known):
        raise CommandError(f"{option} does not know {min(unknown)!r}; use {', '.join(known)}")
    return [name for name in known if name in names]
