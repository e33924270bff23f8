"""`feedline check`: runs the conformance suite and shows its report."""

import re
import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from feedline import conformance
from feedline.cli.errors import CommandError

_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "unsupported": "dim"}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def check(
    full: Annotated[
        bool, typer.Option("--full", help="Run whole grids rather than pairwise subsets.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Run the families, scenarios or cases that match."),
    ] = None,
    histories: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", file_okay=False, help="Keep each case's history here."),
    ] = None,
) -> None:
    """Run the conformance suite against the engine.

    Exits with 0 if it is clean, 1 on anomalies, and 2 if it is inconclusive or cannot run.
    """
    console = Console(highlight=False)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Checking", total=None)
        try:
            run = conformance.run(
                conformance.testee_command("feedline"),
                only=only or (),
                full=full,
                histories=histories,
                on_progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
        except conformance.CouldNotRun as error:
            raise CommandError(_printable(str(error))) from error
    _show(run.report, console)
    raise typer.Exit(run.status)


def _show(report: dict[str, Any], console: Console) -> None:
    title = Text(_printable(f"Conformance of {report['testee']} {report['version']}"))
    table = Table("Scenario", "Verdict", "Passed", title=title)
    table.columns[0].no_wrap = True
    table.columns[2].justify = "right"
    wide = console.width >= 100
    if wide:
        table.add_column("What a pass shows")
    for scenario in report["scenarios"]:
        verdicts = [case["verdict"] for case in scenario["cases"]]
        table.add_row(
            scenario["name"],
            Text(scenario["verdict"], _STYLES[scenario["verdict"]]),
            f"{verdicts.count('pass')}/{len(verdicts)}",
            *([scenario["summary"]] if wide else []),
        )
    console.print(table)

    for scenario in report["scenarios"]:
        if scenario["verdict"] != "pass":
            first = next(c for c in scenario["cases"] if c["verdict"] == scenario["verdict"])
            console.print(_explain(first), soft_wrap=True)
    totals = Counter(c["verdict"] for scenario in report["scenarios"] for c in scenario["cases"])
    counts = ", ".join(f"{totals[verdict]} {verdict}" for verdict in _STYLES if totals[verdict])
    console.print(f"Cases: {counts}")


def _explain(case: dict[str, Any]) -> Text:
    lines = [f"{anomaly['kind']}: {anomaly['sentence']}" for anomaly in case.get("anomalies", [])]
    if "reason" in case:
        lines.append(case["reason"])
    if "output" in case:
        lines.append(f"The testee printed:\n{case['output'].rstrip()}")
    lines.append(f"Reproduce: feedline check --only {shlex.quote(case['name'])} --histories .")
    details = _printable("\n".join(lines)).replace("\n", "\n  ")
    return Text.assemble((case["name"], _STYLES[case["verdict"]]), f"\n  {details}\n")


def _printable(text: str) -> str:
    """A loader's words must not drive the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)
