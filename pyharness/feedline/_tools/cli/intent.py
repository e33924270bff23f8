"""The options that declare what a loader is meant to do. `declared_intent` takes their values."""

from pathlib import Path
from typing import Annotated

from typer import Option

Replacement = Annotated[
    bool, Option("--replacement", help="Samples are drawn with replacement, on purpose.")
]
Weights = Annotated[
    Path | None,
    Option(metavar="FILE", help="They are drawn by these weights: a number for each id, from 0."),
]
Mixture = Annotated[
    bool, Option("--mixture", help="Sources are oversampled or cut short, on purpose.")
]
Repeats = Annotated[
    int | None, Option(metavar="K", help="Each sample that comes is meant to come K times.")
]
EpochSteps = Annotated[
    int | None, Option(metavar="N", help="An epoch is N steps of a longer or endless stream.")
]
Replicas = Annotated[
    int | None, Option(metavar="K", help="Each K consecutive ranks are meant to get equal batches.")
]
