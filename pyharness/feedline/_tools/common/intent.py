"""Reads the options that declare what a loader is meant to do."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from feedline._history.declaring import intent_of
from feedline._tools.common.errors import CommandError
from feedline._tools.common.records import read_bytes


def declared_intent(
    *, weights: Iterable[float] | Path | None = None, **others: Any
) -> dict[str, Any]:
    """As `intent_of`, but the weights may be in a file."""
    try:
        if not isinstance(weights, Path):
            return intent_of(weights=weights, **others)
        # Lines of numbers and a JSON list both come apart at blanks and commas.
        text = read_bytes(weights).decode("utf-8-sig", errors="replace")
        words = text.strip().strip("[]").replace(",", " ").split()
        return intent_of(weights=words, source=str(weights), **others)
    except ValueError as error:
        raise CommandError(str(error)) from None
