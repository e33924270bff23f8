"""What the user declares that a loader is meant to do, as the `intent` of a history's workload."""

import math
from collections.abc import Iterable
from typing import Any

#: A history holds at most this many weights. More are summed over consecutive ids.
_MOST_WEIGHTS = 65_536
#: Members of an intent that are void once the user has declared the one that they qualify.
_QUALIFIERS = {
    "weights": ("bucket",),
    "replicas": ("replica_stride",),
    "epoch_steps": ("epoch_samples",),
}


def intent_of(
    *,
    replacement: bool = False,
    weights: Iterable[Any] | None = None,
    mixture: bool = False,
    repeats: int | None = None,
    epoch_steps: int | None = None,
    replicas: int | None = None,
    source: str = "weights",
) -> dict[str, Any]:
    """Only what was declared. Raises ValueError, in which `source` names the weights."""
    counts = {"repeats": repeats, "epoch_steps": epoch_steps, "replicas": replicas}
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and 0 < count < 2**31):
            raise ValueError(f"{name} is {count}; give a whole number above 0")
    intent = {"replacement": replacement, "mixture": mixture, **counts}
    if weights is not None:
        intent |= {"replacement": True, **_bucketed(_checked(weights, source))}
    return {name: value for name, value in intent.items() if value}


def with_intent(workload: dict[str, Any], declared: dict[str, Any]) -> dict[str, Any]:
    """Lays what the user has declared over what the loader says of itself."""
    void = {name for each in declared for name in _QUALIFIERS.get(each, ())}
    intent = {k: v for k, v in workload.get("intent", {}).items() if k not in void}
    return workload | {"intent": intent | declared} if declared else workload


def alone(workload: dict[str, Any]) -> dict[str, Any]:
    """For rank 0, to be judged as if it were the whole job."""
    intent = {k: v for k, v in workload.get("intent", {}).items() if not k.startswith("replica")}
    return workload | {"ranks": 1, "intent": intent}


def _checked(weights: Iterable[Any], source: str) -> list[float]:
    fix = "give one number for each sample, in the order of their ids"
    try:
        numbers = [float(weight) for weight in weights]
    except (TypeError, ValueError):
        raise ValueError(f"{source} holds something that is not a number; {fix}") from None
    if not all(number >= 0 for number in numbers) or not 0 < sum(numbers) < math.inf:
        raise ValueError(f"{source} must be finite, not negative and not all 0; {fix}")
    return numbers


def _bucketed(weights: list[float]) -> dict[str, Any]:
    bucket = math.ceil(len(weights) / _MOST_WEIGHTS)
    if bucket == 1:
        return {"weights": weights}
    sums = [sum(weights[start : start + bucket]) for start in range(0, len(weights), bucket)]
    return {"weights": sums, "bucket": bucket}
