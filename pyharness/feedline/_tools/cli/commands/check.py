"""`feedline check`: runs the conformance suite against loaders."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from rich.progress import Progress
from typer import Argument, Option

from feedline._engine.progress import progress_bar
from feedline._tools.check import known_failures, runner, testee
from feedline._tools.cli import inputs, interpreter
from feedline._tools.cli.outputs import keeping_histories
from feedline._tools.cli.reporting import HtmlFile, JsonFile, JunitFile, Reporter
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target
from feedline._tools.reports import Check, Loader, printable
from feedline.pipeline import Pipeline
from feedline.tensors import TensorListGPU
from feedline.types import Constant


@dataclass(frozen=True)
class _Subject:
    name: str
    testee: list[str]
    failures: list[known_failures.KnownFailure]
    #: What `feedline check` needs to run it again in the same way.
    arguments: list[str]
    gpu: bool


def check(
    loaders: Annotated[
        list[str] | None,
        Argument(
            metavar="LOADER",
            help=f"{', '.join(testee.BUILT_IN)}, or an adapter as FILE.py:CLASS.",
            show_default="feedline",
        ),
    ] = None,
    python: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="The interpreter for loaders other than feedline.",
            show_default="./.peers for a built-in loader, if it is there; else this one",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Run the families, scenarios or cases that match."),
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Run whole grids rather than pairwise subsets.")
    ] = False,
    gpu: Annotated[
        bool,
        Option("--gpu", help="Have every output delivered on the GPU, with the real driver."),
    ] = False,
    expect: Annotated[
        Path | None,
        Option(metavar="FILE", help="The one loader's list of expected failures."),
    ] = None,
    histories: Annotated[
        Path | None,
        Option(metavar="FOLDER", file_okay=False, help="Keep each case's history here."),
    ] = None,
    json_file: JsonFile = None,
    junit_file: JunitFile = None,
    html_file: HtmlFile = None,
) -> None:
    """Run the conformance suite on the engine, or on other loaders.

    Exits with 0 if it is clean, 1 on anomalies, and 2 if it is inconclusive or cannot run.

    \b
    Examples:
      feedline check --only layouts
      feedline check feedline torch --html check.html
    """
    names = list(dict.fromkeys(loaders or ["feedline"]))
    if expect and len(names) > 1:
        raise CommandError("--expect describes one loader; check the others separately")
    subjects = [_subject(name, python, expect, gpu) for name in names]
    adapters = [Target.parse(name).path for name in names if name not in testee.BUILT_IN]
    read = inputs.of_code(adapters, also=[expect, *(subject.testee[0] for subject in subjects)])
    reporter = Reporter(json_file, junit_file, html_file, read, histories)
    if gpu:
        _require_gpu()

    results = []
    with keeping_histories(histories) as scratch, progress_bar() as progress:
        for subject in subjects:
            folder = scratch
            if scratch and len(subjects) > 1:
                folder = scratch / subject.name.replace("/", "_")
            results.append(_run(subject, only or (), full, folder, progress))
    if all(result.problem for result in results):
        raise CommandError("\n".join(dict.fromkeys(r.problem for r in results)))
    reporter.finish(Check(results))


def _require_gpu() -> None:
    """One sentence now, rather than the same failure in every case."""
    probe = Pipeline(batch_size=1, num_threads=1)
    probe.set_outputs(Constant(0).gpu())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            (output,) = probe.run()
    except (RuntimeError, ValueError) as error:
        raise CommandError(str(error)) from error
    if not isinstance(output, TensorListGPU):
        raise CommandError("--gpu needs a GPU, but there is none or FEEDLINE_DEVICE is cpu")


def _subject(name: str, python: str | None, expect: Path | None, gpu: bool) -> _Subject:
    arguments = [name, "--gpu"] if gpu else [name]
    if expect:
        arguments += ["--expect", str(expect)]
    elif name in testee.PEERS:
        expect = known_failures.shipped_for(name)
    runs_in = Path(sys.executable)
    if name in testee.PEERS or (python and name not in testee.BUILT_IN):
        runs_in = interpreter.for_peers(python)
        arguments += ["--python", python] if python else []
    failures = known_failures.read(expect) if expect else []
    return _Subject(name, testee.command(name, runs_in), failures, arguments, gpu)


def _run(
    subject: _Subject, only: Sequence[str], full: bool, histories: Path | None, progress: Progress
) -> Loader:
    task = progress.add_task(printable(f"Checking {subject.name}"), total=None)
    try:
        report = runner.run(
            subject.testee,
            only=only,
            full=full,
            gpu=subject.gpu,
            histories=histories,
            on_progress=lambda done, total: progress.update(task, completed=done, total=total),
        )
    except runner.CouldNotRun as error:
        return Loader(subject.name, problem=str(error))
    return Loader.from_runner(
        report,
        command=lambda case: ["feedline", "check", *subject.arguments, "--only", case],
        expected=known_failures.expectations(subject.failures, report),
    )
