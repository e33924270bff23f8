"""A comparison as text."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from feedline._tools.gate.judging import Finding, Outcome
from feedline._tools.gate.runs import Comparison
from feedline._tools.reports.findings import Verdict
from feedline._tools.reports.text import counted, printable

_STYLES = {Outcome.STEADY: "", Outcome.BETTER: "green", Outcome.WORSE: "bold red"}
_MOST_DIFFERENCES = 5
_RECORD = "run this command with --record"


def show(comparison: Comparison) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if comparison.findings:
        console.print(_table(comparison.findings))
    for sentence in _sentences(comparison):
        console.print(printable(sentence), soft_wrap=True)


def _table(findings: list[Finding]) -> Table:
    figures = (Column(name, justify="right") for name in ("Change", "99% interval", "Limit"))
    table = Table(
        Column("Case", overflow="fold"),
        "Measure",
        *figures,
        "",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    cases = [finding.case for finding in findings]
    for finding in sorted(findings, key=lambda finding: cases.index(finding.case)):
        change = finding.change
        table.add_row(
            Text(printable(finding.case)),
            finding.measure,
            _percent(change.estimate),
            f"{_percent(change.low)} to {_percent(change.high)}",
            f"+{finding.limit * 100:g}%",
            finding.outcome.value,
            style=_STYLES.get(finding.outcome, "yellow"),
        )
    return table


def _percent(share: float) -> str:
    return f"{round(share, 3) + 0:+.1%}"  # Adding 0 turns -0.0 into 0.0.


def _sentences(comparison: Comparison) -> list[str]:
    def named(outcome: Outcome) -> str:
        found = (each for each in comparison.findings if each.outcome is outcome)
        return ", ".join(f"{each.case} ({each.measure})" for each in found)

    sentences = []
    if differences := sorted(comparison.differences):
        shown, rest = differences[:_MOST_DIFFERENCES], differences[_MOST_DIFFERENCES:]
        more = f"; and {len(rest)} more" if rest else ""
        sentences.append(f"Unlike when the baseline was recorded: {'; '.join(shown)}{more}.")
    if names := named(Outcome.NOT_COMPARABLE):
        sentences.append(f"Not comparable: {names}. Check out good code here, and {_RECORD}.")
    if comparison.unmatched:
        names = ", ".join(sorted(comparison.unmatched))
        sentences.append(f"Only the baseline or only this run has {names}; {_RECORD}.")
    if names := named(Outcome.NOISY):
        sentences.append(
            f"Too noisy to judge: {names}. Seed what draws at random, or raise its limit."
        )
    if names := named(Outcome.BETTER):
        sentences.append(f"Better: {names}. To keep the gain, {_RECORD}.")
    if names := named(Outcome.WORSE):
        sentences.append(f"Worse: {names}. If that is meant, {_RECORD}.")
    verdict = comparison.verdict
    within = f": {counted(len(comparison.findings), 'measure')} within the limits"
    return [*sentences, f"{verdict.value.upper()}{within if verdict is Verdict.PASS else ''}"]
