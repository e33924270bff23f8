"""Measurements, and the file that keeps them. `fixtures/gate-baseline-v1.json` is a sample."""

import json
import os
import re
import sys
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Struct

from feedline._engine.files import is_stream, write_whole
from feedline._tools.common.errors import CommandError
from feedline._tools.common.records import JsonFormat

_FORMAT = JsonFormat("feedline-gate-baseline", 1, noun="baseline", writer="--record")


class Method(str, Enum):
    INSTRUCTIONS = "instructions"
    TIME = "time"


#: The share by which each measure may rise, unless the user edits the limit in the baseline.
LIMITS = {
    Method.INSTRUCTIONS: {"instructions": 0.02},
    Method.TIME: {"running": 0.25, "waiting": 0.04},
}


@dataclass(frozen=True)
class Record:
    """One case, measured by one method."""

    #: The steps in a round. A later run takes as many, so that its rounds have the same samples.
    steps: int
    environment: dict[str, str]
    #: A value for each round. All but the yardstick's are per sample.
    series: dict[str, list[float]]
    #: The limits that the user has changed from LIMITS.
    limits: dict[str, float] = field(default_factory=dict)

    @property
    def rounds(self) -> int:
        return len(next(iter(self.series.values())))


#: By method, and then by case.
Baseline = dict[Method, dict[str, Record]]


_Cost = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
_Wait = Annotated[float, Meta(ge=0, le=sys.float_info.max)]


class _StoredCase(Struct):
    """A subclass adds its method's series."""

    limits: dict[str, Annotated[float, Meta(gt=0)]]
    steps: Annotated[int, Meta(gt=0)]

    def series(self) -> dict[str, list[float]]:
        names = self.__struct_fields__[len(_StoredCase.__struct_fields__) :]
        return {name: getattr(self, name) for name in names}

    def require_limits(self, method: Method) -> None:
        if self.limits.keys() != LIMITS[method].keys():
            raise ValueError(f"Expected limits for {' and '.join(LIMITS[method])}")


class _Counted(_StoredCase):
    count: Annotated[list[_Cost], Meta(min_length=2)]

    def __post_init__(self) -> None:
        self.require_limits(Method.INSTRUCTIONS)


class _Timed(_StoredCase):
    running_ns: Annotated[list[_Cost], Meta(min_length=2)]
    waiting_ns: list[_Wait]
    yardstick_ns: list[_Cost]

    def __post_init__(self) -> None:
        self.require_limits(Method.TIME)
        if not len(self.running_ns) == len(self.waiting_ns) == len(self.yardstick_ns):
            raise ValueError("Expected series of one length")


_Case = TypeVar("_Case", bound=_StoredCase)


class _Section(Struct, Generic[_Case]):
    environment: dict[str, str]
    cases: dict[str, _Case]

    def records(self, method: Method) -> dict[str, Record]:
        defaults = LIMITS[method].items()
        return {
            name: Record(
                case.steps, self.environment, case.series(), dict(case.limits.items() - defaults)
            )
            for name, case in self.cases.items()
        }


class _StoredBaseline(Struct):
    instructions: _Section[_Counted] | None = None
    time: _Section[_Timed] | None = None


def require_replaceable(path: Path) -> None:
    """Refuses to overwrite a file that is not a baseline. Call it before recording starts."""
    old = path.read_bytes() if path.exists() and not is_stream(path) else b""
    if old and not re.search(rb'"format":\s*"%s"' % _FORMAT.name.encode(), old):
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
    stored = _FORMAT.header
    for method, records in baseline.items():
        stored[method.value] = {
            # All the cases of a run have the same environment.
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
    if not os.path.exists(path):
        raise CommandError(f"there is no baseline {path}; make one with --record")
    stored = _FORMAT.read(path, _StoredBaseline)
    baseline = {
        method: section.records(method)
        for method in Method
        if (section := getattr(stored, method.value)) and section.cases
    }
    if not baseline:
        raise CommandError(f"{path} holds no measurement; {_FORMAT.fix}")
    return baseline
