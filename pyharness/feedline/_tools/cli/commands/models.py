"""`feedline models`: complexity, time and error, and whether the loader limits training."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Argument, Option

from feedline._engine.progress import progress_bar
from feedline._tools.cli import inputs
from feedline._tools.cli.outputs import OutputFiles
from feedline._tools.cli.reporting import JsonFile
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target
from feedline._tools.models import display, launch, record
from feedline._tools.models.gate import compare, passes
from feedline._tools.models.job import Data, Job, OnProgress
from feedline._tools.models.rows import Row
from feedline._tools.reports import printable

_REDRAW_SECONDS = 0.5


def models(
    names: Annotated[
        list[str],
        Argument(metavar="NAME", help="From torchvision or else timm, or FILE.py:FACTORY."),
    ],
    weights: Annotated[
        str | None,
        Option(
            help="pretrained, none, a named set such as IMAGENET1K_V1 or a1_in1k, or a file.",
            show_default="pretrained with --data, or else none",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        Option(help="A folder with a subfolder per class, or a file of 'PATH LABEL' lines."),
    ] = None,
    data_root: Annotated[
        Path | None, Option(help="Where that file's paths start.", show_default="its folder")
    ] = None,
    batch: Annotated[int, Option(min=1, help="Images per batch and device.")] = 64,
    devices: Annotated[
        str | None,
        Option(help="A process for each: 0,1 or cpu,cpu.", show_default="GPU 0, or else cpu"),
    ] = None,
    warm_up: Annotated[int, Option(min=0, help="Iterations before each timing.")] = 5,
    iterations: Annotated[int, Option(min=1, help="Iterations in each timing.")] = 50,
    no_timing: Annotated[bool, Option("--no-timing", help="Only count, and find errors.")] = False,
    json_file: JsonFile = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write it as Markdown.")
    ] = None,
    gate: Annotated[
        Path | None, Option(metavar="FILE", help="Exit with 1 unless it matches this JSON.")
    ] = None,
) -> None:
    """Count, time and evaluate image classifiers.

    With --data, it also says whether loading limits their training.

    \b
    Examples:
      feedline models resnet18 --no-timing
      feedline models resnet50 nets.py:build --data val
    """
    if not find_spec("torch"):
        raise CommandError("this needs torch; install 'feedline[models]'")
    factories = [Target.parse(name).path for name in names if ":" in name]
    read = inputs.of_code(factories, also=[weights, data, gate])
    files = OutputFiles([(json_file, record.as_json), (markdown, display.as_markdown)], read)
    rows: list[Row] = []
    try:
        recorded = record.read(gate) if gate else None
        job = Job(
            names=names,
            weights=weights,
            data=_data(data, data_root),
            batch=batch,
            devices=[] if devices is None else _devices(devices),
            warm_up=warm_up,
            iterations=0 if no_timing else iterations,
        )
        with _without_jpeg_index(), _progress() as on_progress:
            for row in launch.run(job, on_progress):
                rows.append(row)
    except CommandError:
        if rows:  # They may have taken hours. The files are for whole runs only.
            display.show(rows, Console())
        raise

    try:
        display.show(rows, Console())
    finally:  # A reader that closes the pipe early must not cost the files.
        files.write(rows)
    if recorded is not None:
        findings = list(compare(rows, recorded))
        failed = not passes(findings)
        lines = ["", *map(str, findings), f"The gate {'fails' if failed else 'passes'}."]
        print(printable("\n".join(lines)))
        raise typer.Exit(int(failed))


def _data(path: Path | None, root: Path | None) -> Data | None:
    if path and not path.exists():
        raise CommandError(f"there is no {path}; give --data a folder of classes, or a file list")
    if root and (not path or path.is_dir()):
        raise CommandError("--data-root goes with a file list; give --data one, or leave it out")
    if root and not root.is_dir():
        raise CommandError(
            f"{root} is not a folder; give --data-root the one that holds the images"
        )
    if not path:
        return None
    if not path.is_dir():
        return Data(root or path.parent, path)
    # Now, as the data is first read only after minutes of timing.
    if not any(path.glob("*/*")):
        raise CommandError(f"{path} has no classes; give --data a folder of them, or a file list")
    return Data(path)


def _devices(text: str) -> list[str]:
    names = []
    for word in map(str.strip, text.lower().split(",")):
        if not (found := re.fullmatch(r"cpu|cuda|(?:cuda:)?([0-9]{1,2})", word)):
            raise CommandError(f"--devices does not know {word!r}; use cpu, or GPU ids such as 0,1")
        names.append(word if word == "cpu" else f"cuda:{int(found[1] or 0)}")
    if set(names) != {"cpu"} and ("cpu" in names or len(set(names)) < len(names)):
        raise CommandError(
            f"--devices {text} cannot train together; name each GPU once, or only cpu"
        )
    return names


@contextmanager
def _without_jpeg_index() -> Iterator[None]:
    """Or the loader's time would depend on which images an earlier step or model had decoded."""
    variable = "FEEDLINE_JPEG_INDEX_MB"
    before = os.environ.get(variable)
    os.environ[variable] = "0"
    try:
        yield
    finally:
        del os.environ[variable]
        if before is not None:
            os.environ[variable] = before


@contextmanager
def _progress() -> Iterator[OnProgress]:
    # Few redraws: they take time from what is being measured.
    with progress_bar(animated=False) as progress:
        task, drawn = progress.add_task("Starting", total=None), 0.0

        def on_progress(work: str, done: int, total: int | None) -> None:
            nonlocal task, drawn
            if done == 0:
                progress.remove_task(task)
                task = progress.add_task(printable(work), total=total)
            elif time.monotonic() - drawn > _REDRAW_SECONDS:
                progress.update(task, completed=done, refresh=True)
                drawn = time.monotonic()

        yield on_progress
