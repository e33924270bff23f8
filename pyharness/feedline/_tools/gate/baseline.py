"""Measurements, and the file that keeps them. `fixtures/gate-baseline-v1.json` is a sample."""

import json
import math
import os
import re
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any

from feedline._engine.files import is_stream, write_whole
from feedline._tools.common.errors import CommandError
from feedline._tools.common.json_files import read_json

_FORMAT = "feedline-gate-baseline"
_VERSION = 1


class Method(str, Enum):
    INSTRUCTIONS = "instructions"
    TIME = "time"


_SERIES = {
    Method.INSTRUCTIONS: ["count"],
    Method.TIME: ["running_ns", "waiting_ns", "yardstick_ns"],
}


#: By how much each measure may rise, unless a baseline has been edited.
LIMITS = {
    Method.INSTRUCTIONS: {"instructions": 0.02},
    Method.TIME: {"running": 0.25, "waiting": 0.04},
}


@dataclass(frozen=True)
class Record:
    """One case, measured by one method."""

    #: In a round. A later run takes as many, so that each round has the samples that it had here.
    steps: int
    environment: dict[str, str]
    #: A value for each round. All but the yardstick's are per sample.
    series: dict[str, list[float]]
    #: Those that differ from LIMITS.
    limits: dict[str, float] = field(default_factory=dict)

    @property
    def rounds(self) -> int:
        return len(next(iter(self.series.values())))


#: By method, and then by case.
Baseline = dict[Method, dict[str, Record]]


def require_replaceable(path: Path) -> None:
    """Before the work of recording, and so that a slip cannot cost another file."""
    old = path.read_bytes() if path.exists() and not is_stream(path) else b""
    if old and not re.search(rb'"format":\s*"%s"' % _FORMAT.encode(), old):
        raise CommandError(f"{path} is not a baseline; delete it, or give --baseline another file")


def renew(path: Path, fresh: Baseline) -> None:
    """Writes new measurements, with any limits that the file has been given by hand."""
    try:
        old = {} if is_stream(path) else read(path)
    except CommandError:
        old = {}
    for method, records in old.items():
        for case in records.keys() & fresh.get(method, {}).keys():
            fresh[method][case] = replace(fresh[method][case], limits=records[case].limits)
    write(old | fresh, path)


def write(baseline: Baseline, path: Path) -> None:
    stored: dict[str, Any] = {"format": _FORMAT, "version": _VERSION}
    for method, records in baseline.items():
        stored[method.value] = {
            # The cases of one run share it.
            "environment": dict(sorted(next(iter(records.values())).environment.items())),
            "cases": {
                name: {"limits": LIMITS[method] | each.limits, "steps": each.steps, **each.series}
                for name, each in records.items()
            },
        }
    text = json.dumps(stored, indent=2)
    text = re.sub(r"\[\n[^\]]*\]", lambda series: json.dumps(json.loads(series[0])), text)
    try:
        write_whole(path, f"{text}\n".encode())
    except OSError as error:
        raise CommandError(f"cannot write {path} ({error.strerror}); name another file") from error


def read(path: Path) -> Baseline:
    again = "record it again with --record"
    if not os.path.exists(path):
        raise CommandError(f"there is no baseline {path}; make one with --record")
    stored = read_json(path, again)
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise CommandError(f"{path} is not a baseline; name a file that --record wrote")
    if (found := stored.get("version")) != _VERSION:
        raise CommandError(
            f"{path} has format version {found!r}, and this feedline reads {_VERSION}; "
            f"upgrade feedline, or {again}"
        )
    try:
        baseline = {each: _records(each, stored[each]) for each in Method if each in stored}
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise CommandError(f"{path} is damaged ({error}); {again}") from error
    baseline = {method: records for method, records in baseline.items() if records}
    if not baseline:
        raise CommandError(f"{path} holds no measurement; {again}")
    return baseline


def _records(method: Method, stored: Any) -> dict[str, Record]:
    environment = {name: str(value) for name, value in stored["environment"].items()}
    records = {}
    for case, fields in stored["cases"].items():
        series = {name: [float(value) for value in fields[name]] for name in _SERIES[method]}
        limits = {name: float(limit) for name, limit in fields["limits"].items()}
        if limits.keys() != LIMITS[method].keys() or not all(each > 0 for each in limits.values()):
            raise ValueError(f"limits of {case}")
        edited = dict(limits.items() - LIMITS[method].items())
        records[case] = record = Record(int(fields["steps"]), environment, series, edited)
        for name, values in series.items():
            in_range = all(
                0 < each < math.inf or (each, name) == (0, "waiting_ns") for each in values
            )
            if not (in_range and len(values) == record.rounds > 1 and record.steps > 0):
                raise ValueError(f"{name} of {case}")
    return records
