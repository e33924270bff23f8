"""A whole run over the cases: recording a baseline, or comparing with one."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from feedline._engine.cores import usable_cores
from feedline._engine.progress import progress_bar
from feedline._tools.gate import instructions, judging, timing
from feedline._tools.gate.baseline import Baseline, Method, Record
from feedline._tools.gate.judging import Finding, Outcome
from feedline._tools.gate.subject import Case, end_all
from feedline._tools.reports.findings import Verdict


@dataclass(frozen=True)
class _Meter:
    """How one method takes its measurements."""

    label: str
    measure: Callable[[Case, int, int, Callable[[], None]], Record]
    rounds: int
    #: A round's length at native speed. Valgrind runs some fifty times slower.
    round_seconds: float


_METERS = {
    Method.INSTRUCTIONS: _Meter("Counting instructions", instructions.count, 8, 0.002),
    Method.TIME: _Meter("Timing", timing.time_rounds, 40, 0.02),
}
_MOST_COUNTED_AT_ONCE = 8

#: By case: the steps in a round, and the rounds.
_Sizes = Mapping[Case, tuple[int, int]]


@dataclass
class Comparison:
    findings: list[Finding] = field(default_factory=list)
    #: How the environment differs from the baseline's.
    differences: set[str] = field(default_factory=set)
    #: Cases that only the subject or only the baseline has.
    unmatched: set[str] = field(default_factory=set)

    @property
    def verdict(self) -> Verdict:
        verdict = judging.verdict_of(self.findings)
        return Verdict.INCONCLUSIVE if self.unmatched and verdict is Verdict.PASS else verdict


def record(cases: Sequence[Case], methods: Sequence[Method]) -> Baseline:
    if Method.INSTRUCTIONS in methods:
        instructions.require_valgrind()
    with progress_bar(animated=False) as bar:
        bar.add_task("Sizing the rounds", total=None)
        calibrated = {case: timing.calibrate(case) for case in cases}
    baseline: Baseline = {}
    for method in methods:
        meter = _METERS[method]
        sizes = {
            case: (max(fewest, round(meter.round_seconds / seconds)), meter.rounds)
            for case, (seconds, fewest) in calibrated.items()
        }
        if method is Method.TIME:
            _measure(method, sizes)  # Brings the files into the page cache.
        baseline[method] = {case.name: one for case, one in _measure(method, sizes).items()}
    return baseline


def compare(cases: Sequence[Case], baseline: Baseline) -> Comparison:
    if Method.INSTRUCTIONS in baseline:
        instructions.require_valgrind()
    comparison = Comparison()
    for method, records in baseline.items():
        comparison.unmatched |= records.keys() ^ {case.name for case in cases}
        known = {case: records[case.name] for case in cases if case.name in records}
        sizes = {case: (then.steps, then.rounds) for case, then in known.items()}
        measured = _measure(method, sizes)
        if method is Method.TIME:
            # A cold page cache or a burst of noise is gone the second time. A regression is not.
            measured |= _measure(
                method,
                {case: sizes[case] for case in known if _in_doubt(known[case], measured[case])},
            )
        for case, then in known.items():
            comparison.findings += judging.judge(case.name, method, then, measured[case])
            comparison.differences.update(judging.differences(then, measured[case]))
    return comparison


def _in_doubt(then: Record, now: Record) -> bool:
    findings = judging.judge("", Method.TIME, then, now)
    return any(finding.outcome in (Outcome.WORSE, Outcome.NOISY) for finding in findings)


def _measure(method: Method, sizes: _Sizes) -> dict[Case, Record]:
    meter = _METERS[method]
    # Cases can be counted side by side, but would disturb each other's times.
    at_once = 1 if method is Method.TIME else usable_cores()
    with (
        progress_bar(shown=bool(sizes)) as bar,
        ThreadPoolExecutor(min(at_once, _MOST_COUNTED_AT_ONCE)) as pool,
    ):
        task = bar.add_task(meter.label, total=sum(rounds for _, rounds in sizes.values()))
        advance = partial(bar.advance, task)
        records = pool.map(lambda case: meter.measure(case, *sizes[case], advance), sizes)
        try:
            return dict(zip(sizes, records, strict=True))
        finally:
            end_all()
