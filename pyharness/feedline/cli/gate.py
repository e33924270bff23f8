"""`feedline bench gate`: fails when a sample has come to cost more than in a baseline."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from feedline import _redirect
from feedline._gate import baseline, report, runs
from feedline._gate.baseline import Method
from feedline._gate.errors import GateError
from feedline._gate.subject import cases_of
from feedline._reports import printable
from feedline.cli.errors import CommandError


def gate(
    target: Annotated[
        str,
        Argument(metavar="FILE.py:PIPELINE", help="A function or class that makes a pipeline."),
    ],
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[NAME=VALUE]...", help="Its arguments: Python literals, or else text."),
    ] = None,
    path: Annotated[
        Path | None,
        Option(
            "--baseline",
            metavar="FILE",
            help="The baseline to compare with, or to write.",
            show_default="FILE.PIPELINE.baseline.json",
        ),
    ] = None,
    record: Annotated[
        bool, Option("--record", help="Write the baseline, in place of comparing.")
    ] = False,
    only: Annotated[
        Method | None,
        Option(help="Instructions hold across machines, and need valgrind; time shows waiting."),
    ] = None,
) -> None:
    """Fail if a pipeline's samples cost more instructions, running or waiting than they did.

    Run it once with --record, commit the baseline, and run it without in CI.

    Exits with 0 on a pass, 1 on a regression, and 2 if it is inconclusive or cannot run.
    """
    _redirect.in_new_interpreters()
    try:
        cases = cases_of(target, arguments or [])
        path = path or _beside(target)
        if record:
            baseline.require_replaceable(path)
            baseline.renew(path, runs.record(cases, [only] if only else list(Method)))
            print(printable(f"Wrote {path}. Commit it, and run this command without --record."))
            return
        recorded = baseline.read(path)
        if only and only not in recorded:
            raise GateError(f"{path} has no record of {only.value}; make one with --record")
        comparison = runs.compare(cases, {only: recorded[only]} if only else recorded)
    except (GateError, OSError) as error:
        raise CommandError(printable(str(error))) from error
    report.show(comparison)
    raise typer.Exit(comparison.verdict.status)


def _beside(target: str) -> Path:
    file, _, function = target.rpartition(":")
    return Path(".".join(filter(None, [file.removesuffix(".py"), function, "baseline.json"])))
