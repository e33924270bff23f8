"""`feedline bench ssd`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from feedline._tools.bench import photographs, ssd
from feedline._tools.bench.contender.workload import (
    SsdWorkload,
)
from feedline._tools.bench.report import Report
from feedline._tools.cli import interpreter
from feedline._tools.cli.commands.bench.options import Devices, Prefetch, Python, choose
from feedline._tools.cli.commands.bench.running import measure, publish
from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.outputs import require_writable
from feedline._tools.cli.reporting import JsonFile
from feedline._tools.common.errors import CommandError
from feedline._tools.common.machine import this_machine


@contextmanager
def _coco_in(images: Path | None, annotations: Path | None) -> Iterator[tuple[Path, Path]]:
    if images is None:
        with photographs.generated("--coco") as generated:
            yield generated / "images", generated / "instances.json"
    elif not images.is_dir():
        raise CommandError(f"{images} is not a folder; name the one that holds the images")
    elif annotations is None or not annotations.is_file():
        raise CommandError(f"name a COCO annotation file after {images}")
    else:
        yield images.resolve(), annotations.resolve()


def run_ssd(
    images: Annotated[
        Path | None, Argument(help="The folder of images.", show_default="generated")
    ] = None,
    annotations: Annotated[
        Path | None, Argument(help="Their COCO annotation file.", show_default="generated")
    ] = None,
    against: Annotated[
        str, Option(metavar="NAME", help="A peer to run too: dali.", show_default=False)
    ] = "",
    python: Python = None,
    pipelines: Annotated[str, Option(metavar="A,B", help="The pipelines to run.")] = ", ".join(
        ssd.PIPELINES
    ),
    batch_size: Annotated[
        int, Option(metavar="N", min=1, help="Images per batch and device.")
    ] = 32,
    threads: Annotated[int, Option(metavar="N", min=1, help="Threads per pipeline.")] = 2,
    prefetch: Prefetch = 2,
    devices: Devices = 1,
    epochs: Annotated[
        int, Option(metavar="N", min=2, help="Epochs; the first is reported apart.")
    ] = 5,
    iterations: Annotated[
        int,
        Option(
            metavar="N", min=1, help="Iterations that count as an epoch, whatever the data's size."
        ),
    ] = 10,
    json_file: JsonFile = None,
) -> None:
    """Time SSD's input pipeline.

    Box-aware crop, mirror, resize, colour twist and anchors.

    \b
    Examples:
      feedline bench ssd
      feedline bench ssd images instances.json --against dali
    """
    entries = ssd.line_up(
        choose("--pipelines", pipelines, ssd.PIPELINES), choose("--against", against, ssd.PEERS)
    )
    if not any(entry.library == "feedline" for entry in entries):
        raise CommandError(f"--pipelines is empty; use {', '.join(ssd.PIPELINES)}")
    peer_python = interpreter.for_peers(python)
    require_writable([json_file], Inputs([annotations, peer_python]))

    with _coco_in(images, annotations) as (folder, file):
        workload = SsdWorkload(
            folder=str(folder),
            annotations=str(file),
            batch_size=batch_size,
            threads=threads,
            prefetch=prefetch,
            devices=devices,
            epochs=epochs,
            iterations=iterations,
        )
        count = ssd.count_images(workload)
        results = measure(entries, workload, peer_python, count)

    comparisons = ssd.comparisons(results)
    report = Report(this_machine(), workload, count, images is None, results, comparisons, count)
    publish(report, json_file)
