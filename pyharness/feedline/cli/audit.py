"""`feedline audit`: runs the user's own loader on several ranks, and judges what it gives."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from feedline._auditing import launch
from feedline._auditing.plan import Plan
from feedline._targets import Target
from feedline.cli.outputs import require_folder
from feedline.cli.reporting import HtmlFile, JsonFile, JunitFile, Reporter


def audit(
    factory: Annotated[
        str,
        typer.Argument(
            metavar="FILE.py:FACTORY", help="FACTORY(rank, world_size) returns the loader."
        ),
    ],
    ranks: Annotated[int, typer.Option(metavar="N", help="Processes, each with a loader.")] = 2,
    epochs: Annotated[int, typer.Option(metavar="N", help="Loops over each loader.")] = 2,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Samples in the data, over all ranks.")
    ] = None,
    id: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="The index, key or path (0.label) of a batch's ids."),
    ] = None,
    valid: Annotated[
        str | None, typer.Option(metavar="KEY", help="That of its mask, false for padding.")
    ] = None,
    epoch_hook: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:FUNC", help="FUNC(loader, epoch) runs before each epoch."),
    ] = None,
    gloo: Annotated[
        bool, typer.Option("--gloo", help="Join the ranks in a gloo group, on loopback.")
    ] = False,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="Break out of each epoch after N steps.")
    ] = None,
    deadline: Annotated[
        float, typer.Option(metavar="SECONDS", help="The longest wait for one batch.")
    ] = 120,
    histories: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", file_okay=False, help="Keep each rank's history here."),
    ] = None,
    json_file: JsonFile = None,
    junit_file: JunitFile = None,
    html_file: HtmlFile = None,
) -> None:
    """Name what your own loader loses, repeats or overwrites.

    Exits with 0 if it is clean, 1 on anomalies, and 2 if it is inconclusive or cannot run.

    \b
    Example:
      feedline audit loader.py:make --id 1 --size 101
    """
    reporter = Reporter(json_file, junit_file, html_file)
    hook = Target.parse(epoch_hook) if epoch_hook else None
    plan = Plan(Target.parse(factory), ranks, epochs, size, id, valid, hook, gloo, steps, deadline)
    if histories:
        require_folder(histories)
    report = launch.audit(plan, factory, ["feedline", *sys.argv[1:]], histories)
    reporter.finish(report)
