"""`feedline bench gate`: fails when a sample has come to cost more than in a baseline."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from feedline import _redirect
from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.outputs import require_writable
from feedline._tools.cli.targets import Keywords, PipelineTarget
from feedline._tools.common.errors import CommandError
from feedline._tools.gate import baseline, report, runs
from feedline._tools.gate.baseline import Method
from feedline._tools.gate.subject import cases_of
from feedline._tools.reports import printable


def gate(
    target: PipelineTarget,
    arguments: Keywords = None,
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
    """Fail if your pipeline or DataLoader has become slower.

    It measures a sample's instructions, running and waiting. Run it once with --record, commit the
    baseline, and run it without in CI.

    Exits with 0 on a pass, 1 on a regression, and 2 if it is inconclusive or cannot run.

    \b
    Examples:
      feedline bench gate train.py:training folder=testdata --record
      feedline bench gate train.py:training folder=testdata
    """
    _redirect.in_new_interpreters()
    cases = cases_of(target, arguments or [])
    path = path or _beside(target)
    if record:
        require_writable([path], Inputs([target.rpartition(":")[0] or target]))
        baseline.require_replaceable(path)
        baseline.renew(path, runs.record(cases, [only] if only else list(Method)))
        print(printable(f"Wrote {path}. Commit it, and run this command without --record."))
        return
    recorded = baseline.read(path)
    if only and only not in recorded:
        raise CommandError(f"{path} has no record of {only.value}; make one with --record")
    comparison = runs.compare(cases, {only: recorded[only]} if only else recorded)
    report.show(comparison)
    raise typer.Exit(comparison.verdict.status)


def _beside(target: str) -> Path:
    file, _, function = target.rpartition(":")
    return Path(".".join(filter(None, [file.removesuffix(".py"), function, "baseline.json"])))
