"""What a check or an audit found, and the exit status that follows from it."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from feedline._tools.reports.text import counted

#: As `conformance/checker/checker.h` defines it.
Anomaly = Mapping[str, Any]


class Verdict(str, Enum):
    """A scenario takes the last of these that any of its cases has."""

    UNSUPPORTED = "unsupported"
    PASS = "pass"
    DOCUMENTED = "documented-choice"
    EXPECTED = "expected-failure"
    INCONCLUSIVE = "inconclusive"
    UNEXPECTED_PASS = "unexpected-pass"
    FAIL = "fail"

    @property
    def label(self) -> str:
        return self.value.replace("-", " ")

    @property
    def symbol(self) -> str:
        """Tells verdicts apart without colour, and in little room."""
        return "-✓§!?↑✕"[self.gravity]

    @property
    def gravity(self) -> int:
        return list(Verdict).index(self)

    @property
    def status(self) -> int:
        return {Verdict.FAIL: 1, Verdict.UNEXPECTED_PASS: 1, Verdict.INCONCLUSIVE: 2}.get(self, 0)


def _gravest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: verdict.gravity, default=Verdict.UNSUPPORTED)


@dataclass(frozen=True)
class Expectation:
    """Why a case is listed as failing."""

    reason: str
    #: Whether the loader's own documentation says that it behaves so. If not, it breaks a promise.
    documented: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    verdict: Verdict
    anomalies: Sequence[Anomaly]
    #: Why it is unsupported or inconclusive, or why it is listed as failing.
    reason: str
    #: The end of what the testee printed.
    output: str
    #: Repeats it, in a shell.
    command: str


@dataclass(frozen=True)
class Scenario:
    name: str
    summary: str
    seconds: float
    cases: Sequence[Case]

    @property
    def verdict(self) -> Verdict:
        return _gravest(case.verdict for case in self.cases)

    def count(self, verdict: Verdict) -> int:
        return sum(case.verdict is verdict for case in self.cases)

    def telling_cases(self) -> list[Case]:
        """The first case of each sort that ran and did not simply pass, the gravest first."""
        firsts: dict[object, Case] = {}
        for case in self.cases:
            if case.verdict not in (Verdict.PASS, Verdict.UNSUPPORTED):
                kinds = frozenset(anomaly["kind"] for anomaly in case.anomalies)
                firsts.setdefault((case.verdict, kinds), case)
        return sorted(firsts.values(), key=lambda case: -case.verdict.gravity)


@dataclass(frozen=True)
class Loader:
    name: str
    version: str = ""
    scenarios: Sequence[Scenario] = ()
    #: Why it could not be run at all, which is inconclusive.
    problem: str = ""

    @classmethod
    def from_runner(
        cls,
        report: Mapping[str, Any],
        *,
        command: Callable[[str], Sequence[str]],
        expected: Mapping[str, Expectation] | None = None,
    ) -> "Loader":
        """Reads the report that `conformance/history/report.h` defines.

        `command` gives the arguments that repeat the case of a name. `expected` goes by the exact
        names of cases: one that fails is an expected failure, and one that passes is unexpected.
        """

        def case_of(result: Mapping[str, Any]) -> Case:
            name, verdict = result["name"], Verdict(result["verdict"])
            reason = result.get("reason", "")
            if (listed := (expected or {}).get(name)) and verdict in (Verdict.PASS, Verdict.FAIL):
                as_listed = Verdict.DOCUMENTED if listed.documented else Verdict.EXPECTED
                verdict = as_listed if verdict is Verdict.FAIL else Verdict.UNEXPECTED_PASS
                reason = listed.reason
            anomalies, output = result.get("anomalies", []), result.get("output", "").rstrip()
            return Case(name, verdict, anomalies, reason, output, shlex.join(command(name)))

        scenarios = [
            Scenario(s["name"], s["summary"], s["seconds"], [case_of(c) for c in s["cases"]])
            for s in report["scenarios"]
        ]
        return cls(report.get("testee", ""), report.get("version", ""), scenarios)

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def verdict(self) -> Verdict:
        return Verdict.INCONCLUSIVE if self.problem else _gravest(s.verdict for s in self.scenarios)

    def tally(self) -> dict[Verdict, int]:
        """Cases by verdict, passes first."""
        counts = Counter(case.verdict for scenario in self.scenarios for case in scenario.cases)
        unsupported, *others = Verdict
        return {verdict: counts[verdict] for verdict in (*others, unsupported) if counts[verdict]}


@dataclass(frozen=True)
class Row:
    """A scenario, with its result for each loader that ran it."""

    name: str
    summary: str
    results: list[Scenario | None]


@dataclass(frozen=True)
class Check:
    """The scenarios, run against one loader or several."""

    loaders: Sequence[Loader]

    @property
    def verdict(self) -> Verdict:
        if self.problem:
            return Verdict.INCONCLUSIVE
        return _gravest(loader.verdict for loader in self.loaders)

    @property
    def problem(self) -> str:
        """Why the run as a whole proves nothing, if so."""
        if any(loader.verdict is not Verdict.UNSUPPORTED for loader in self.loaders):
            return ""
        return "Nothing was checked, as every case is unsupported; choose others with --only."

    def verdicts(self) -> set[Verdict]:
        """All that occur."""
        return {each for loader in self.loaders for each in (loader.verdict, *loader.tally())}

    def matrix(self) -> list[Row]:
        rows: dict[str, Row] = {}
        for column, loader in enumerate(self.loaders):
            for scenario in loader.scenarios:
                empty = Row(scenario.name, scenario.summary, [None] * len(self.loaders))
                rows.setdefault(scenario.name, empty).results[column] = scenario
        return list(rows.values())


@dataclass(frozen=True)
class Audit:
    """One run of a user's own loader: audited, or recorded in a job and verified."""

    #: What was judged, such as "train.py:make_loader" or a folder of histories.
    subject: str
    #: The arguments that repeat it.
    command: Sequence[str] = ()
    anomalies: Sequence[Anomaly] = ()
    #: A sentence for each thing that could not be judged, with what would allow it.
    unjudged: Sequence[str] = ()
    #: Why the run cannot pass even with no anomaly, and what to do about it.
    inconclusive: str = ""
    #: The extent of the run, by a plural: {"ranks": 2, "epochs": 3, "samples": 100}.
    extent: Mapping[str, int] = field(default_factory=dict)
    #: The end of what the loader printed, if that helps to explain the verdict.
    output: str = ""
    #: What is worth knowing and fails no run, in the shape of anomalies.
    notes: Sequence[Anomaly] = ()

    @property
    def verdict(self) -> Verdict:
        if self.anomalies:
            return Verdict.FAIL
        return Verdict.INCONCLUSIVE if self.inconclusive else Verdict.PASS

    @property
    def summary(self) -> str:
        if self.verdict is Verdict.INCONCLUSIVE:
            return "Too little could be judged for a pass."
        found = counted(len(self.anomalies), "anomaly", "anomalies")
        if self.notes:
            found += f" and {counted(len(self.notes), 'note')}"
        extent = [counted(count, name.removesuffix("s")) for name, count in self.extent.items()]
        return f"Found {found}" + (f" ({', '.join(extent)})." if extent else ".")

    def as_case(self) -> Case:
        output, command = self.output.rstrip(), shlex.join(self.command)
        return Case(self.subject, self.verdict, self.anomalies, self.inconclusive, output, command)


#: `report.verdict.status` is the exit status.
Report = Check | Audit
