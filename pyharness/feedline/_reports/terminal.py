"""A report as a table and a few lines on each finding."""

import io
import textwrap

from rich.console import Console
from rich.table import Table
from rich.text import Text

from feedline._reports.findings import Audit, Case, Check, Report, Scenario, Verdict
from feedline._reports.text import counted, printable

_STYLES = {
    Verdict.UNSUPPORTED: "dim",
    Verdict.PASS: "green",
    Verdict.DOCUMENTED: "cyan",
    Verdict.EXPECTED: "magenta",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.UNEXPECTED_PASS: "bold red",
    Verdict.FAIL: "bold red",
}


def show(report: Report, console: Console) -> None:
    if isinstance(report, Check):
        _show_check(report, console)
    else:
        _show_audit(report, console)


def as_text(report: Report) -> str:
    """What a terminal would show, without colour: for an assertion's message."""
    page = io.StringIO()
    show(report, Console(file=page, width=100, force_terminal=False, force_jupyter=False))
    return page.getvalue()


def explain(case: Case) -> str:
    lines = [f"{anomaly['kind']}: {anomaly['sentence']}" for anomaly in case.anomalies]
    if case.reason:
        lines.append(case.reason)
    if case.output:
        lines.append(f"It printed:\n{case.output}")
    if case.command:
        lines.append(f"Reproduce: {case.command}")
    return printable("\n".join(lines))


def _show_check(check: Check, console: Console) -> None:
    table = Table("Scenario")
    for loader in check.loaders:
        table.add_column(Text(printable(loader.title)))
    for row in check.matrix():
        table.add_row(Text(printable(row.name)), *map(_cell, row.results))
    if table.rows:
        console.print(table)
    for loader in check.loaders:
        for scenario in loader.scenarios:
            for case in scenario.telling_cases():
                _show_case(f"{loader.name}: {case.name}", case, console)
    for loader in check.loaders:
        counts = ", ".join(f"{count} {verdict.label}" for verdict, count in loader.tally().items())
        outcome = f"could not run: {loader.problem}" if loader.problem else f"Cases: {counts}"
        _say(f"{loader.title}: {outcome}", console)


def _show_audit(audit: Audit, console: Console) -> None:
    if audit.verdict is not Verdict.PASS:
        _show_case(audit.subject, audit.as_case(), console)
    for sentence in audit.unjudged:
        _say(f"Not judged: {sentence}", console)
    _say(f"{audit.subject}: {counted(len(audit.anomalies), 'anomaly', 'anomalies')}", console)


def _cell(scenario: Scenario | None) -> Text:
    if scenario is None:
        return Text("not run", "dim")
    verdict = scenario.verdict
    return Text(
        f"{verdict.label} {scenario.count(verdict)}/{len(scenario.cases)}", _STYLES[verdict]
    )


def _show_case(title: str, case: Case, console: Console) -> None:
    heading = (printable(f"{title}: {case.verdict.label}"), _STYLES[case.verdict])
    details = textwrap.indent(explain(case), "  ")
    console.print(Text.assemble(heading, f"\n{details}\n"), soft_wrap=True)


def _say(line: str, console: Console) -> None:
    console.print(Text(printable(line)), soft_wrap=True)
