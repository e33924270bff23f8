"""`feedline bench`."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress
from typer import Argument, Option

from feedline._machine import this_machine, usable_cores
from feedline.bench import photographs, rn50, ssd, transport
from feedline.bench.contender.cards import CardError, Cards
from feedline.bench.contender.workload import (
    BaseWorkload,
    Decode,
    Device,
    SourceMode,
    SsdWorkload,
    StartMethod,
    TransportWorkload,
    Workload,
    list_images,
)
from feedline.bench.epoch_files import for_one_epoch
from feedline.bench.errors import BenchError
from feedline.bench.report import Report
from feedline.bench.results import Entry, Result
from feedline.bench.rounds import run_rounds
from feedline.cli import interpreter
from feedline.cli.errors import CommandError

app = typer.Typer(no_args_is_help=True, help="Measure the engine, alone or against its peers.")


@dataclass(frozen=True)
class _Defaults:
    batch_size: int
    photographs: int
    timed_iterations: int


# On a GPU the timed part lasts four seconds at 20,000 images/s.
_DEFAULTS = {"cpu": _Defaults(50, 200, 100), "cuda": _Defaults(256, 500, 320)}
_GPU_ITERATIONS_PER_EPOCH = 64
# Fewer would make the first epoch's figure too noisy to read.
_LEAST_ITERATIONS_PER_EPOCH = 20

_Python = Annotated[
    str | None, Option(help="The peers' interpreter.", show_default=".peers, or this one")
]
_Prefetch = Annotated[int, Option(min=1, help="The pipeline's prefetch depth.")]
_Devices = Annotated[int, Option(min=1, help="Sharded pipelines, stepped together.")]
_JsonFile = Annotated[Path | None, Option("--json", help="Also write the figures here.")]


def _choose(option: str, text: str, known: Sequence[str]) -> list[str]:
    names = {name.strip() for name in text.split(",")} - {""}
    if unknown := names.difference(known):
        raise CommandError(f"{option} does not know {min(unknown)!r}; use {', '.join(known)}")
    return [name for name in known if name in names]


def _numbers(option: str, text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isdecimal() and int(word) > 0 for word in words):
        raise CommandError(f"{option} takes positive whole numbers, as in 1,4, not {text!r}")
    return list(dict.fromkeys(map(int, words)))


def _name_of_card(devices: int) -> str:
    try:
        return Cards(devices).name()
    except CardError as error:
        needed = "a GPU" if devices == 1 else f"{devices} GPUs"
        raise CommandError(
            f"--device cuda needs {needed}, but {error}; use --device cpu to do without"
        ) from error


@contextmanager
def _images_in(folder: Path | None, count: int) -> Iterator[str]:
    if folder is None:
        with photographs.generated(count=count) as generated:
            yield str(generated)
    elif folder.is_dir():
        yield str(folder.resolve())
    else:
        raise CommandError(f"{folder} is not a folder; name one that holds images, or none")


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


def _check_writable(json_file: Path | None) -> None:
    if json_file and (json_file.is_dir() or not json_file.parent.is_dir()):
        raise CommandError(f"cannot write {json_file}; give --json a file in an existing folder")


def _measure(
    entries: Sequence[Entry], workload: BaseWorkload, peer_python: Path, files: int = 0
) -> list[Result]:
    terminal = Console(stderr=True)
    # No refreshing thread: it would take processor time from whoever is being measured.
    with Progress(
        console=terminal, auto_refresh=False, transient=True, disable=not terminal.is_terminal
    ) as progress:
        return run_rounds(entries, workload, peer_python, progress, files)


def _publish(report: Report, json_file: Path | None) -> None:
    Console().print(report)
    if json_file:
        try:
            json_file.write_text(json.dumps(report.as_json(), indent=2) + "\n")
        except OSError as error:
            raise CommandError(f"cannot write {json_file}: {error.strerror}") from error


@app.command("rn50")
def run_rn50(
    folder: Annotated[
        Path | None,
        Argument(help="JPEG or PNG images, a folder per class.", show_default="generated"),
    ] = None,
    against: Annotated[
        str, Option(help="Peers to run too: dali,torch,spdl.", show_default=False)
    ] = "",
    python: _Python = None,
    device: Annotated[Device, Option(help="Where the batches are delivered.")] = "cpu",
    pipelines: Annotated[
        str | None,
        Option(
            help="The pipelines to run.",
            show_default="; on cuda ".join(map(", ".join, rn50.PIPELINES.values())),
        ),
    ] = None,
    batch_size: Annotated[
        int | None,
        Option(
            min=1,
            help="Images per batch and device.",
            show_default="; on cuda ".join(str(each.batch_size) for each in _DEFAULTS.values()),
        ),
    ] = None,
    threads: Annotated[
        int | None,
        Option(min=1, help="Threads per pipeline.", show_default="2; on cuda all the cores"),
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes per parallel source.")] = 2,
    start_method: Annotated[StartMethod, Option(help="How workers start.")] = "fork",
    prefetch: _Prefetch = 2,
    source_prefetch: Annotated[int, Option(min=1, help="A parallel source's own depth.")] = 1,
    source_mode: Annotated[SourceMode, Option(help="What an external source is.")] = "sample",
    decode: Annotated[Decode, Option(help="Where an external source is decoded.")] = "engine",
    devices: _Devices = 1,
    epochs: Annotated[
        int | None,
        Option(
            min=2,
            help="Epochs; the first is reported apart.",
            show_default="enough to time {} iterations; on cuda {}".format(
                *(each.timed_iterations for each in _DEFAULTS.values())
            ),
        ),
    ] = None,
    iterations: Annotated[
        int | None,
        Option(
            min=1,
            help="Iterations per epoch.",
            show_default=f"the data set's, and at least {_LEAST_ITERATIONS_PER_EPOCH}; "
            f"on cuda {_GPU_ITERATIONS_PER_EPOCH}",
        ),
    ] = None,
    json_file: _JsonFile = None,
) -> None:
    """Time ResNet-50's input pipeline: decode, random resized crop, mirror and normalise."""
    known = rn50.PIPELINES[device]
    chosen = known if pipelines is None else _choose("--pipelines", pipelines, known)
    peers = _choose("--against", against, rn50.PEERS)
    if device == "cuda" and "spdl" in peers:
        raise CommandError("spdl has no set-up for --device cuda here; leave it out of --against")
    entries = rn50.line_up(chosen, peers, device)
    if not entries:
        raise CommandError(f"--pipelines is empty; use {', '.join(known)}")
    _check_writable(json_file)
    peer_python = interpreter.for_peers(python)

    defaults = _DEFAULTS[device]
    batch_size = batch_size or defaults.batch_size
    card = None
    if device == "cuda":
        card = _name_of_card(devices)
        threads = threads or max(1, usable_cores() // devices)
        iterations = iterations or _GPU_ITERATIONS_PER_EPOCH

    try:
        with _images_in(folder, defaults.photographs) as data:
            images = len(list_images(data))
            if images < devices:
                raise CommandError(
                    f"{data} holds {images} JPEG or PNG images; each device needs at least one"
                )
            iterations = iterations or max(
                _LEAST_ITERATIONS_PER_EPOCH, images // (devices * batch_size)
            )
            workload = Workload(
                folder=data,
                batch_size=batch_size,
                threads=threads or 2,
                workers=workers,
                start_method=start_method,
                prefetch=prefetch,
                source_prefetch=source_prefetch,
                source_mode=source_mode,
                decode=decode,
                devices=devices,
                epochs=epochs or 1 + math.ceil(defaults.timed_iterations / iterations),
                device=device,
                iterations=iterations,
            )
            with for_one_epoch(workload) as (epoch, files):
                results = _measure(entries, replace(workload, folder=epoch), peer_python, files)
    except BenchError as error:
        raise CommandError(str(error)) from error

    comparisons = rn50.comparisons(results)
    report = Report(
        this_machine(card), workload, images, folder is None, results, comparisons, files
    )
    _publish(report, json_file)


@app.command("ssd")
def run_ssd(
    images: Annotated[
        Path | None, Argument(help="The folder of images.", show_default="generated")
    ] = None,
    annotations: Annotated[
        Path | None, Argument(help="Their COCO annotation file.", show_default="generated")
    ] = None,
    against: Annotated[str, Option(help="A peer to run too: dali.", show_default=False)] = "",
    python: _Python = None,
    pipelines: Annotated[str, Option(help="The pipelines to run.")] = ", ".join(ssd.PIPELINES),
    batch_size: Annotated[int, Option(min=1, help="Images per batch and device.")] = 32,
    threads: Annotated[int, Option(min=1, help="Threads per pipeline.")] = 2,
    prefetch: _Prefetch = 2,
    devices: _Devices = 1,
    epochs: Annotated[int, Option(min=2, help="Epochs; the first is reported apart.")] = 5,
    iterations: Annotated[
        int, Option(min=1, help="Iterations that count as an epoch, whatever the data's size.")
    ] = 10,
    json_file: _JsonFile = None,
) -> None:
    """Time SSD's input pipeline: box-aware crop, mirror, resize, colour twist and anchors."""
    entries = ssd.line_up(
        _choose("--pipelines", pipelines, ssd.PIPELINES), _choose("--against", against, ssd.PEERS)
    )
    if not any(entry.library == "feedline" for entry in entries):
        raise CommandError(f"--pipelines is empty; use {', '.join(ssd.PIPELINES)}")
    _check_writable(json_file)
    peer_python = interpreter.for_peers(python)

    try:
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
            results = _measure(entries, workload, peer_python, count)
    except BenchError as error:
        raise CommandError(str(error)) from error

    comparisons = ssd.comparisons(results)
    report = Report(this_machine(), workload, count, images is None, results, comparisons, count)
    _publish(report, json_file)


@app.command("transport")
def run_transport(
    against: Annotated[str, Option(help="Peers to run too: dali,torch.", show_default=False)] = "",
    python: _Python = None,
    sample_bytes: Annotated[str, Option(help="The sizes to run, in turn.")] = "1000,600000",
    batch_size: Annotated[int, Option(min=1, help="Samples per batch.")] = 64,
    workers: Annotated[int, Option(min=1, help="Processes per loader.")] = 2,
    prefetch: _Prefetch = 2,
    depths: Annotated[
        str, Option(help="The depths to try: a source's own, and a DataLoader's per worker.")
    ] = "1,8",
    stack: Annotated[bool, Option("--stack", help="Take each batch as one array.")] = False,
    rounds: Annotated[int, Option(min=1, help="Timed turns, after one of warm-up.")] = 4,
    iterations: Annotated[
        int | None, Option(min=1, help="Batches per turn.", show_default="800 MB, at most 1,000")
    ] = None,
    json_file: Annotated[
        Path | None,
        Option("--json", help="Also write the figures here; each of several sizes adds its own."),
    ] = None,
) -> None:
    """Time a bare parallel source: ready-made samples, from worker processes to the caller."""
    peers = _choose("--against", against, transport.PEERS)
    entries = transport.line_up(peers, _numbers("--depths", depths))
    sizes = _numbers("--sample-bytes", sample_bytes)
    _check_writable(json_file)
    peer_python = interpreter.for_peers(python)

    for size in sizes:
        workload = TransportWorkload(
            folder="",
            batch_size=batch_size,
            threads=2,
            prefetch=prefetch,
            devices=1,
            epochs=1 + rounds,
            iterations=iterations or transport.iterations_per_turn(batch_size * size),
            sample_bytes=size,
            workers=workers,
            stack=stack,
        )
        try:
            results = _measure(entries, workload, peer_python)
        except BenchError as error:
            raise CommandError(str(error)) from error
        report = Report(this_machine(), workload, 0, True, results, transport.comparisons(results))
        if json_file and len(sizes) > 1:
            _publish(report, json_file.with_stem(f"{json_file.stem}-{size}"))
        else:
            _publish(report, json_file)
