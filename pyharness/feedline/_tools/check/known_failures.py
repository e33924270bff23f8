"""Lists of the cases that a loader is expected to fail. `docs/checking.md` has the format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli
from msgspec import Struct, field

from feedline._tools.common.errors import CommandError
from feedline._tools.common.records import read_bytes, validated
from feedline._tools.reports import Expectation

VERSION = 1


class KnownFailure(Struct, frozen=True, forbid_unknown_fields=True):
    kind: str
    documented: bool
    reason: str
    #: The cases' exact names, not patterns.
    cases: list[str]


class _List(Struct, forbid_unknown_fields=True):
    failure: list[object] = field(default_factory=list)


def shipped_for(peer: str) -> Path:
    return Path(__file__).with_name("expected") / f"{peer}.toml"


def read(path: Path) -> list[KnownFailure]:
    try:
        document = tomli.loads(read_bytes(path).decode("utf-8-sig"))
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
    only = "it may hold only its version and [[failure]] tables"
    entries = validated(document, _List, f"{path} is not a list of failures", only).failure
    fields = (
        "it must have just these: the texts kind and reason, documented = true or false, and "
        "cases, a list of names"
    )
    return [
        validated(entry, KnownFailure, f"failure {number} of {path} is malformed", fields)
        for number, entry in enumerate(entries, 1)
    ]


def expectations(
    failures: Sequence[KnownFailure], report: Mapping[str, Any]
) -> dict[str, Expectation]:
    """By case name. A case that fails in another way than the listed one is not excused."""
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
