"""Compares a run with a recorded one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from feedline._tools.models.rows import Row
from feedline._tools.reports.text import counted

_TIME_TOLERANCE = 0.1


class Outcome(Enum):
    MATCHES = "matches"
    DIFFERS = "DIFFERS"
    NOT_COMPARED = "not compared"


@dataclass(frozen=True)
class Finding:
    model: str
    aspect: str
    outcome: Outcome
    reason: str = ""

    def __str__(self) -> str:
        head = f"{self.model}: {self.aspect} {self.outcome.value}"
        return f"{head}: {self.reason}." if self.reason else f"{head}."


def compare(rows: Sequence[Row], recorded: Sequence[Row]) -> Iterator[Finding]:
    records = {row.model: row for row in recorded}
    for row in rows:
        if record := records.pop(row.model, None):
            yield Finding(row.model, "complexity", *_complexity(row, record))
            yield Finding(row.model, "error", *_error(row, record))
            yield Finding(row.model, "time", *_time(row, record))
        else:
            yield Finding(row.model, "row", Outcome.DIFFERS, "the record has no such model")
    for model in records:
        yield Finding(model, "row", Outcome.NOT_COMPARED, "this run did not name it")


def passes(findings: Sequence[Finding]) -> bool:
    outcomes = {finding.outcome for finding in findings}
    return Outcome.MATCHES in outcomes and Outcome.DIFFERS not in outcomes


def _complexity(now: Row, then: Row) -> tuple[Outcome, str]:
    def figures(row: Row) -> dict[str, str]:
        each = row.complexity
        return {
            "flops": f"{each.flops:,}",
            "params": f"{each.params:,}",
            "acts": f"{each.acts:,}",
            "uncounted": ", ".join(each.uncounted) or "nothing",
        }

    return _exactly(figures(now), figures(then))


def _error(now: Row, then: Row) -> tuple[Outcome, str]:
    if not now.errors or not then.errors:
        return _missing(in_record=bool(then.errors))
    ours, theirs = (
        {
            "images": f"{each.images:,}",
            "top-1": f"{each.top1_percent:.2f}%",
            "top-5": f"{each.top5_percent:.2f}%",
        }
        for each in (now.errors, then.errors)
    )
    outcome, reason = _exactly(ours, theirs)
    if reason and now.weights != then.weights:
        reason += f"; weights {now.weights}, recorded {then.weights}"
    return outcome, reason


def _time(now: Row, then: Row) -> tuple[Outcome, str]:
    if not now.timing or not then.timing:
        return _missing(in_record=bool(then.timing))
    if _setting(now) != _setting(then):
        return Outcome.NOT_COMPARED, f"this is {_setting(now)}, and the record {_setting(then)}"
    pairs = {
        "eval": (now.timing.eval_seconds, then.timing.eval_seconds),
        "forward": (now.timing.forward_seconds, then.timing.forward_seconds),
        "backward": (now.timing.backward_seconds, then.timing.backward_seconds),
    }
    return _judged(
        [
            f"{name} {ours * 1000:.2f} ms a batch, recorded {theirs * 1000:.2f}"
            for name, (ours, theirs) in pairs.items()
            if not 1 - _TIME_TOLERANCE <= (ours / theirs if theirs else 0) <= 1 + _TIME_TOLERANCE
        ]
    )


def _setting(row: Row) -> str:
    return f"batch {row.batch} on {counted(len(row.devices), 'device')} ({row.hardware})"


def _missing(in_record: bool) -> tuple[Outcome, str]:
    reason = "this run did not measure it" if in_record else "the record has none"
    return Outcome.NOT_COMPARED, reason


def _exactly(now: dict[str, str], then: dict[str, str]) -> tuple[Outcome, str]:
    return _judged([f"{k} {now[k]}, recorded {then[k]}" for k in now if now[k] != then[k]])


def _judged(differences: list[str]) -> tuple[Outcome, str]:
    return Outcome.DIFFERS if differences else Outcome.MATCHES, "; ".join(differences)
