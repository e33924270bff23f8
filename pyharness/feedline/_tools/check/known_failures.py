"""Lists of the cases that a loader is expected to fail. `docs/checking.md` has the format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from feedline._tools.common.errors import CommandError
from feedline._tools.reports import Expectation

VERSION = 1
_MEMBERS = {"kind": str, "documented": bool, "reason": str, "cases": list}


@dataclass(frozen=True)
class KnownFailure:
    kind: str
    documented: bool
    reason: str
    #: Exact names.
    cases: list[str]


def shipped_for(peer: str) -> Path:
    return Path(__file__).with_name("expected") / f"{peer}.toml"


def read(path: Path) -> list[KnownFailure]:
    try:
        document = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise CommandError(f"{path} is not UTF-8; save it in that encoding") from error
    except tomli.TOMLDecodeError as error:
        raise CommandError(f"{path} is not valid TOML: {error}") from error
    except RecursionError as error:
        raise CommandError(f"{path} is nested far deeper than a list of failures can be") from error
    if document.pop("version", None) != VERSION:
        raise CommandError(
            f"{path} must start with version = {VERSION}, the one this feedline reads"
        )
    entries = document.pop("failure", [])
    if document or not isinstance(entries, list):
        raise CommandError(f"{path} may hold only its version and [[failure]] tables")
    for number, entry in enumerate(entries, 1):
        if not _is_failure(entry):
            raise CommandError(
                f"failure {number} of {path} must have just these: the texts kind and reason, "
                "documented = true or false, and cases, a list of names"
            )
    return [KnownFailure(**entry) for entry in entries]


def expectations(
    failures: Sequence[KnownFailure], report: Mapping[str, Any]
) -> dict[str, Expectation]:
    """By case. One that fails in another way than is listed is not excused."""
    expected = {}
    for scenario in report["scenarios"]:
        for case in scenario["cases"]:
            listed = [failure for failure in failures if case["name"] in failure.cases]
            found = {anomaly["kind"] for anomaly in case.get("anomalies", [])}
            if listed and found in (set(), {failure.kind for failure in listed}):
                expected[case["name"]] = Expectation(
                    " ".join(word for failure in listed for word in failure.reason.split()),
                    documented=all(failure.documented for failure in listed),
                )
    return expected


def _is_failure(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and {key: type(value) for key, value in entry.items()} == _MEMBERS
        and all(isinstance(name, str) for name in entry["cases"])
    )
