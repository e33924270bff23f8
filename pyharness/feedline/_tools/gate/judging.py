"""Says how far a measure has moved from its baseline, how surely, and whether that matters."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from feedline._tools.gate.baseline import LIMITS, Method, Record
from feedline._tools.reports.findings import Verdict

_Rounds = NDArray[np.float64]

_CONFIDENCE = 0.99
_RESAMPLES = 4000
#: The share of rounds left out at either end, for an interrupt or a stalled virtual machine.
_TRIMMED = 0.1
#: What held for a baseline that does not say.
_UNSTATED = {"concurrency": "one thread, with no workers or prefetch"}


class Outcome(Enum):
    STEADY = "steady"
    BETTER = "better"
    WORSE = "WORSE"
    NOISY = "too noisy"
    NOT_COMPARABLE = "not comparable"


@dataclass(frozen=True)
class Change:
    """As a share of a sample's cost: 0.1 is 10% slower."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Finding:
    case: str
    measure: str
    outcome: Outcome
    change: Change
    limit: float


def judge(case: str, method: Method, then: Record, now: Record) -> list[Finding]:
    comparable = not differences(then, now)
    findings = []
    for measure, (before, after) in _costs(method, then, now).items():
        change, limit = _change(before, after), (LIMITS[method] | then.limits)[measure]
        outcome = _outcome(change, limit)
        if not comparable and outcome is not Outcome.STEADY:
            outcome = Outcome.NOT_COMPARABLE
        findings.append(Finding(case, measure, outcome, change, limit))
    return findings


def differences(then: Record, now: Record) -> list[str]:
    """A library that only one side has came or went with the code, and so excuses nothing."""
    return [
        f"{name} is {value or 'empty'} (was {was or 'empty'})"
        for name, value in sorted(now.environment.items())
        if (was := (_UNSTATED | then.environment).get(name, value)) != value
    ]


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    outcomes = {finding.outcome for finding in findings}
    if Outcome.WORSE in outcomes:
        return Verdict.FAIL
    passed = outcomes and outcomes <= {Outcome.STEADY, Outcome.BETTER}
    return Verdict.PASS if passed else Verdict.INCONCLUSIVE


def _costs(method: Method, then: Record, now: Record) -> dict[str, tuple[_Rounds, _Rounds]]:
    """Each round's cost, before and after."""
    old, new = ({name: np.array(row) for name, row in each.series.items()} for each in (then, now))
    if method is Method.INSTRUCTIONS:
        return {"instructions": (old["count"], new["count"])}
    running = new["running_ns"]
    then_ran, then_waited = (
        old[name] / old["yardstick_ns"] for name in ("running_ns", "waiting_ns")
    )
    return {
        # The old waiting on both sides: where that is most of the cost, running hardly matters.
        "running": (then_ran + then_waited, running / new["yardstick_ns"] + then_waited),
        # Today's running time on both sides, so that the processor's speed cancels.
        "waiting": (running + old["waiting_ns"], running + new["waiting_ns"]),
    }


def _change(before: _Rounds, after: _Rounds) -> Change:
    """The trimmed mean of the paired differences, with a bootstrap interval."""
    shares = (after - before) / before.mean()
    resampled = np.random.default_rng(0).choice(shares, (_RESAMPLES, len(shares)))
    tail = (1 - _CONFIDENCE) / 2
    low, high = np.quantile(_trimmed_mean(resampled), [tail, 1 - tail])
    return Change(float(_trimmed_mean(shares)), float(low), float(high))


def _trimmed_mean(rounds: _Rounds) -> _Rounds:
    count = rounds.shape[-1]
    cut = int(count * _TRIMMED)
    means: _Rounds = np.sort(rounds)[..., cut : count - cut].mean(-1)
    return means


def _outcome(change: Change, limit: float) -> Outcome:
    if change.low > limit:
        return Outcome.WORSE
    if change.high > limit:
        return Outcome.NOISY
    return Outcome.BETTER if change.high < -limit else Outcome.STEADY
