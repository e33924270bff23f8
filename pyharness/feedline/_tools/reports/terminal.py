"""A report as a table and a few lines on each finding."""

import io
import textwrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from feedline._tools.reports.advice import ADVICE, NOTE_ADVICE
from feedline._tools.reports.findings import Anomaly, Audit, Case, Check, Report, Scenario, Verdict
from feedline._tools.reports.text import printable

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
    if not console.is_terminal:
        console.width = 240  # A log has no right margin.
    if isinstance(report, Check):
        _show_check(report, console)
    else:
        _show_audit(report, console)


def as_text(report: Report) -> str:
    """What a terminal would show, without colour: for an assertion's message."""
    page = io.StringIO()
    show(report, Console(file=page, force_terminal=False, force_jupyter=False))
    return page.getvalue()


def explain(case: Case) -> str:
    lines = []
    for kind in dict.fromkeys(anomaly["kind"] for anomaly in case.anomalies):
        lines += [f"{kind}: {each['sentence']}" for each in case.anomalies if each["kind"] == kind]
        if case.verdict is Verdict.FAIL:
            advice = ADVICE[kind]
            lines += [f"  Usual cause: {advice.cause}", f"  Fix: {advice.fix}"]
    if case.reason:
        lines.append(case.reason)
    if case.output and case.verdict.status:
        lines.append(f"It printed:\n{case.output}")
    if case.command:
        lines.append(f"Reproduce: {case.command}")
    return printable("\n".join(lines))


def spell_note(note: Anomaly) -> str:
    advice = NOTE_ADVICE.get(note["kind"], "")
    return printable(f"Note: {note['kind']}: {note['sentence']} {advice}".rstrip())


def _show_check(check: Check, console: Console) -> None:
    if check.matrix():
        table = _matrix(check, brief=False)
        unlimited = console.options.update_width(10_000)
        if console.measure(table, options=unlimited).maximum > console.width:
            table = _matrix(check, brief=True)
        console.print(table)
    for loader in check.loaders:
        for scenario in loader.scenarios:
            for case in scenario.telling_cases():
                _show_case(f"{loader.name}: {case.name}", case, console)
    for loader in check.loaders:
        counts = ", ".join(f"{count} {verdict.label}" for verdict, count in loader.tally().items())
        outcome = f"could not run: {loader.problem}" if loader.problem else f"Cases: {counts}"
        _say(f"{loader.title}: {outcome}", console)
    if check.problem:
        _say(check.problem, console)


def _show_audit(audit: Audit, console: Console) -> None:
    if audit.anomalies:
        table = Table("Anomaly", "Meaning", box=box.SIMPLE_HEAD, pad_edge=False)
        for kind in dict.fromkeys(anomaly["kind"] for anomaly in audit.anomalies):
            table.add_row(Text(kind, _STYLES[Verdict.FAIL]), ADVICE[kind].headline)
        console.print(table)
    if audit.verdict is not Verdict.PASS:
        _show_case(audit.subject, audit.as_case(), console)
    for note in audit.notes:
        _say(spell_note(note), console)
    for sentence in audit.unjudged:
        _say(f"Not judged: {sentence}", console)
    _say(f"{audit.subject}: {audit.verdict.label}. {audit.summary}", console)


def _matrix(check: Check, *, brief: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=brief)
    table.add_column("Scenario", overflow="fold")
    for loader in check.loaders:
        table.add_column(Text(printable(loader.name if brief else loader.title)), overflow="fold")
    for row in check.matrix():
        table.add_row(Text(printable(row.name)), *(_cell(each, brief) for each in row.results))
    if brief:
        shown = (verdict for verdict in Verdict if verdict in check.verdicts())
        table.caption = "  ".join(f"{verdict.symbol} {verdict.label}" for verdict in shown) + "\n"
    return table


def _cell(scenario: Scenario | None, brief: bool) -> Text:
    if scenario is None:
        return Text("" if brief else "not run", "dim")
    verdict = scenario.verdict
    words = f"{verdict.label} {scenario.count(verdict)}/{len(scenario.cases)}"
    return Text(verdict.symbol if brief else words, _STYLES[verdict])


def _show_case(title: str, case: Case, console: Console) -> None:
    heading = (printable(f"{title}: {case.verdict.label}"), _STYLES[case.verdict])
    details = textwrap.indent(explain(case), "  ")
    console.print(Text.assemble(heading, f"\n{details}\n"), soft_wrap=True)


def _say(line: str, console: Console) -> None:
    console.print(Text(printable(line)), soft_wrap=True)
