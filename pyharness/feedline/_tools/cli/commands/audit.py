"""`feedline audit`: runs the user's own loader on several ranks, and judges what it gives."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from feedline._engine.progress import progress_bar
from feedline._tools.audit import launch
from feedline._tools.audit.factory import tell_sampler
from feedline._tools.audit.indices import INDEX
from feedline._tools.audit.plan import NAME, Plan
from feedline._tools.cli import inputs
from feedline._tools.cli.outputs import keeping_histories
from feedline._tools.cli.reporting import HtmlFile, JsonFile, JunitFile, Reporter
from feedline._tools.cli.targets import Keywords
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target, keywords_of


def audit(
    factory: Annotated[
        str,
        typer.Argument(metavar="FILE.py:FACTORY", help="A loader, or a function that returns one."),
    ],
    arguments: Keywords = None,
    ranks: Annotated[int, typer.Option(metavar="N", help="Processes, each with a loader.")] = 2,
    epochs: Annotated[int, typer.Option(metavar="N", help="Loops over each loader.")] = 2,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Samples in the data, over all ranks.")
    ] = None,
    id: Annotated[
        str | None,
        typer.Option(
            metavar="KEY",
            help="The index, key or path (0.label) of a batch's sample ids, not its class labels. "
            f"{INDEX} takes a DataLoader's own indices.",
        ),
    ] = None,
    valid: Annotated[
        str | None, typer.Option(metavar="KEY", help="That of a mask that is false for padding.")
    ] = None,
    set_epoch: Annotated[
        bool, typer.Option("--set-epoch", help="Call the sampler's set_epoch, as your loop does.")
    ] = False,
    epoch_hook: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:FUNC", help="FUNC(loader, epoch) runs before each epoch."),
    ] = None,
    gloo: Annotated[
        bool, typer.Option("--gloo", help="Join the ranks in a process group, as torchrun does.")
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

    Each rank calls the function in a process of its own, with rank and world_size if it takes them.

    Exits with 0 if it is clean, 1 on anomalies, and 2 if it is inconclusive or cannot run.

    \b
    Examples:
      feedline audit train.py:train_loader --ranks 1 --id @index
      feedline audit data.py:make_loader root=train --gloo --set-epoch --id path --size 50000
    """
    target = Target.parse(factory)
    hook = _hook(epoch_hook, set_epoch, target)
    keywords = keywords_of(arguments or [])
    plan = Plan(target, ranks, epochs, size, id, valid, hook, gloo, steps, deadline, keywords)
    scripts = [each.path for each in (target, hook) if isinstance(each, Target)]
    read = inputs.of_code(scripts, arguments or [])
    reporter = Reporter(json_file, junit_file, html_file, read, histories)
    with keeping_histories(histories, f"{NAME}.rank*.jsonl") as scratch, progress_bar() as progress:
        task = progress.add_task("Auditing", total=None)
        report = launch.audit(
            plan,
            factory,
            ["feedline", *sys.argv[1:]],
            scratch,
            lambda done, total: progress.update(task, completed=done, total=total),
        )
    reporter.finish(report)


def _hook(
    named: str | None, set_epoch: bool, factory: Target
) -> Callable[[Any, int], None] | Target | None:
    if named and set_epoch:
        raise CommandError("--epoch-hook takes the place of --set-epoch; give one of them")
    if not named:
        return tell_sampler if set_epoch else None
    return Target(factory.path, named) if named.isidentifier() else Target.parse(named)
