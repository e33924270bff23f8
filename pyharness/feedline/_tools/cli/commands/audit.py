"""`feedline audit`: runs the user's own loader on several ranks, and judges what it gives."""

import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from feedline._engine.progress import progress_bar
from feedline._history.describing import INDEX
from feedline._tools.audit import launch
from feedline._tools.audit.factory import tell_epoch
from feedline._tools.audit.plan import HISTORIES, Plan
from feedline._tools.cli import inputs, intent
from feedline._tools.cli.outputs import keeping_histories
from feedline._tools.cli.reporting import HtmlFile, JsonFile, JunitFile, Reporter
from feedline._tools.cli.targets import Keywords
from feedline._tools.common.errors import CommandError
from feedline._tools.common.intent import declared_intent
from feedline._tools.common.targets import Target, keywords_of

if TYPE_CHECKING:
    from rich.progress import Progress

#: While new samples keep coming, only the user can tell an endless loader from a long one.
_HINT_SECONDS = 5
_MAY_BE_ENDLESS = (
    "feedline: the loader has no length. If it is endless, stop the audit and say how many steps "
    "make an epoch, with --steps."
)


def _hook_option(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE.py:FUNC", help=help)
    return option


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
            f"By default, and with {INDEX}, the loader's own indices.",
        ),
    ] = None,
    valid: Annotated[
        str | None, typer.Option(metavar="KEY", help="That of a mask that is false for padding.")
    ] = None,
    packed: Annotated[
        bool, typer.Option("--packed", help="Each row holds many ids. Negative ones are filler.")
    ] = False,
    spans: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="The field with (start, end, length) for each packed id."),
    ] = None,
    set_epoch: Annotated[
        bool,
        typer.Option(
            "--set-epoch", help="Call set_epoch on the sampler and data set, as your loop does."
        ),
    ] = False,
    epoch_hook: Annotated[
        str | None, _hook_option("FUNC(loader, epoch) runs before each epoch.")
    ] = None,
    gather_hook: Annotated[
        str | None,
        _hook_option("FUNC(loader, batches) loops over an epoch, and returns the ids it gathers."),
    ] = None,
    gloo: Annotated[
        bool | None,
        typer.Option(
            "--gloo/--no-gloo",
            help="Join the ranks in a process group. By default, if your code imports PyTorch.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option(help="Restore the loader's state_dict in new processes.")
    ] = True,
    save_hook: Annotated[
        str | None, _hook_option("FUNC(loader) returns the state, in place of state_dict.")
    ] = None,
    restore_hook: Annotated[
        str | None, _hook_option("FUNC(loader, state) takes the place of load_state_dict.")
    ] = None,
    resume_ranks: Annotated[
        int | None, typer.Option(metavar="N", help="Also restore on this many ranks.")
    ] = None,
    repeat: Annotated[
        bool, typer.Option("--repeat", help="Run a second time, which must give the same.")
    ] = False,
    trial_steps: Annotated[
        int, typer.Option(metavar="N", help="The most steps of each restored or repeated run.")
    ] = Plan.trial_steps,
    replacement: intent.Replacement = False,
    weights: intent.Weights = None,
    mixture: intent.Mixture = False,
    repeats: intent.Repeats = None,
    epoch_steps: intent.EpochSteps = None,
    replicas: intent.Replicas = None,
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
    """Name what your own loader loses or repeats, also after a resume.

    Each rank calls the function in a process of its own, with rank and world_size if it takes them.

    Exits with 0 if it is clean, 1 on anomalies, and 2 if it is inconclusive or cannot run.

    \b
    Examples:
      feedline audit train.py:train_loader --ranks 1
      feedline audit data.py:make_loader root=train --set-epoch --id path --size 50000 --repeat
    """
    target = Target.parse(factory)
    if epoch_hook and set_epoch:
        raise CommandError("--epoch-hook takes the place of --set-epoch; give one of them")
    plan = Plan(
        target,
        keywords_of(arguments or []),
        ranks=ranks,
        epochs=epochs,
        steps=steps,
        deadline=deadline,
        gloo=gloo,
        epoch_hook=tell_epoch if set_epoch else _hook(epoch_hook, target),
        size=size,
        id=id,
        valid=valid,
        packed=packed,
        spans=spans,
        gather_hook=_hook(gather_hook, target),
        intent=declared_intent(
            replacement=replacement,
            weights=weights,
            mixture=mixture,
            repeats=repeats,
            epoch_steps=epoch_steps,
            replicas=replicas,
        ),
        resume=resume,
        save_hook=_hook(save_hook, target),
        restore_hook=_hook(restore_hook, target),
        resume_ranks=resume_ranks,
        repeat=repeat,
        trial_steps=trial_steps,
    )
    scripts = [each.path for each in vars(plan).values() if isinstance(each, Target)]
    read = inputs.of_code(scripts, arguments or [], [weights])
    reporter = Reporter(json_file, junit_file, html_file, read, histories)
    with keeping_histories(histories, HISTORIES) as scratch, progress_bar() as progress:
        show = _Display(progress, has_extent=bool(size or steps or epoch_steps)).show
        report = launch.audit(plan, factory, ["feedline", *sys.argv[1:]], scratch, show)
    reporter.finish(report)


class _Display:
    def __init__(self, progress: "Progress", *, has_extent: bool) -> None:
        self._progress = progress
        self._task = progress.add_task(launch.UNBROKEN, total=None)
        #: When to say that the loader may be endless. None until its first step.
        self._hint_at = math.inf if has_extent else None

    def show(self, what: str, done: int, total: int | None) -> None:
        self._progress.tasks[self._task].total = total  # `update` cannot make it unknown again.
        self._progress.update(self._task, description=what, completed=done)
        if what == launch.UNBROKEN and done and total is None:
            self._hint_at = self._hint_at or time.monotonic() + _HINT_SECONDS
            if time.monotonic() > self._hint_at:
                self._hint_at = math.inf
                print(_MAY_BE_ENDLESS, file=sys.stderr)


def _hook(named: str | None, factory: Target) -> Target | None:
    if not named:
        return None
    return Target(factory.path, named) if named.isidentifier() else Target.parse(named)
