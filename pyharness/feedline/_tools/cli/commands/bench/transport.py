"""`feedline bench transport`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from feedline._engine import files as _files
from feedline._tools.bench import transport
from feedline._tools.bench.contender.workload import (
    TransportWorkload,
)
from feedline._tools.bench.report import Report
from feedline._tools.cli import interpreter
from feedline._tools.cli.commands.bench.options import Prefetch, Python, choose
from feedline._tools.cli.commands.bench.running import measure, publish
from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.outputs import require_writable
from feedline._tools.common.errors import CommandError
from feedline._tools.common.machine import this_machine


def _numbers(option: str, text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isdecimal() and int(word) > 0 for word in words):
        raise CommandError(f"{option} takes positive whole numbers, as in 1,4, not {text!r}")
    return list(dict.fromkeys(map(int, words)))


def run_transport(
    against: Annotated[
        str, Option(metavar="A,B", help="Peers to run too: dali,torch.", show_default=False)
    ] = "",
    python: Python = None,
    sample_bytes: Annotated[
        str, Option(metavar="N,N", help="The sizes to run, in turn.")
    ] = "1000,600000",
    batch_size: Annotated[int, Option(metavar="N", min=1, help="Samples per batch.")] = 64,
    workers: Annotated[int, Option(metavar="N", min=1, help="Processes per loader.")] = 2,
    prefetch: Prefetch = 2,
    depths: Annotated[
        str, Option(metavar="N,N", help="To try: a source's own, and a DataLoader's per worker.")
    ] = "1,8",
    stack: Annotated[bool, Option("--stack", help="Take each batch as one array.")] = False,
    rounds: Annotated[
        int, Option(metavar="N", min=1, help="Timed turns, after one of warm-up.")
    ] = 4,
    iterations: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Batches per turn.", show_default="800 MB, at most 1,000"),
    ] = None,
    json_file: Annotated[
        Path | None,
        Option(
            "--json",
            metavar="FILE",
            help="Also write the figures here; each of several sizes adds its own.",
        ),
    ] = None,
) -> None:
    """Time ready-made samples, from worker processes to the caller.

    \b
    Example:
      feedline bench transport --sample-bytes 1000 --against torch
    """
    peers = choose("--against", against, transport.PEERS)
    entries = transport.line_up(peers, _numbers("--depths", depths))
    sizes = _numbers("--sample-bytes", sample_bytes)
    peer_python = interpreter.for_peers(python)
    files = dict.fromkeys(sizes, json_file)
    require_writable([json_file], Inputs([peer_python]))
    if json_file and len(sizes) > 1 and not _files.is_stream(json_file):
        files = {size: json_file.with_stem(f"{json_file.stem}-{size}") for size in sizes}
        require_writable(files.values(), Inputs([peer_python]))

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
        results = measure(entries, workload, peer_python)
        report = Report(this_machine(), workload, 0, True, results, transport.comparisons(results))
        publish(report, files[size])
