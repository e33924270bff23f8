"""What the user declares that a loader is meant to do, as the `intent` of a history's workload."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from feedline._tools.common.errors import CommandError
from feedline._tools.common.records import read_bytes

#: A history holds at most this many weights. More are summed over consecutive ids.
_MOST_WEIGHTS = 65_536


def declared_intent(
    *,
    replacement: bool = False,
    weights: Iterable[float] | Path | None = None,
    mixture: bool = False,
    repeats: int | None = None,
    epoch_steps: int | None = None,
    replicas: int | None = None,
) -> dict[str, Any]:
    """Only what was declared, so that it can be laid over what the loader says of itself."""
    counts = {"repeats": repeats, "epoch_steps": epoch_steps, "replicas": replicas}
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and 0 < count < 2**31):
            raise CommandError(f"{name} is {count}; give a whole number above 0")
    intent = {"replacement": replacement, "mixture": mixture, **counts}
    if weights is not None:
        intent |= {"replacement": True, **_bucketed(_checked(weights))}
    return {name: value for name, value in intent.items() if value}


def _checked(weights: Iterable[float] | Path) -> list[float]:
    source = str(weights) if isinstance(weights, Path) else "weights"
    fix = "give one number for each sample, in the order of their ids"
    # Lines of numbers and a JSON list both come apart at blanks and commas.
    words = (
        read_bytes(weights).strip().strip(b"[]").replace(b",", b" ").split()
        if isinstance(weights, Path)
        else weights
    )
    try:
        numbers = [float(word) for word in words]
    except (TypeError, ValueError):
        raise CommandError(f"{source} holds something that is not a number; {fix}") from None
    if not all(number >= 0 for number in numbers) or not 0 < sum(numbers) < math.inf:
        raise CommandError(f"{source} must be finite, not negative and not all 0; {fix}")
    return numbers


def _bucketed(weights: list[float]) -> dict[str, Any]:
    bucket = math.ceil(len(weights) / _MOST_WEIGHTS)
    if bucket == 1:
        return {"weights": weights}
    sums = [sum(weights[start : start + bucket]) for start in range(0, len(weights), bucket)]
    return {"weights": sums, "bucket": bucket}
