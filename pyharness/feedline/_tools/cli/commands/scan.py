"""`feedline scan`: decodes a whole data set, and reports what is wrong with it."""

import os
import signal
import time
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Exit, Option

from feedline._core import Problem, Scan
from feedline._engine.progress import progress_bar
from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.outputs import require_writable, writing
from feedline._tools.cli.reporting import JsonFile
from feedline._tools.common.errors import CommandError
from feedline._tools.common.machine import usable_cores
from feedline._tools.reports import printable
from feedline._tools.reports.text import counted
from feedline._tools.scan import report


def scan(
    data: Annotated[
        Path,
        Argument(
            metavar="FOLDER|LIST|COCO.json",
            help="A folder with a folder per class, a file list, or COCO annotations.",
        ),
    ],
    root: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="What a file's names are relative to.", show_default="its folder"
        ),
    ] = None,
    json_file: JsonFile = None,
    clean_list: Annotated[
        Path | None, Option(metavar="FILE", help="Write a file list of the good samples.")
    ] = None,
    max_pixels: Annotated[
        int | None,
        Option(metavar="N", min=1, max=2**62, help="The decoder's limit.", show_default="2^28"),
    ] = None,
    threads: Annotated[
        int | None,
        Option(metavar="N", min=1, max=4096, help="Files at a time.", show_default="all cores"),
    ] = None,
) -> None:
    """Find bad files, duplicates, empty classes and stray boxes.

    It decodes the whole data set.

    Exits with 0 if there are only warnings, 1 on errors, and 2 if it cannot be scanned.

    \b
    Examples:
      feedline scan train --clean-list train.txt
      feedline scan instances.json --root images
    """
    started = time.monotonic()
    require_writable([json_file, clean_list], Inputs([data]))
    try:
        found = _listed(data, root)
        if clean_list and found.kind() == "coco":
            raise CommandError("a COCO file's images have no label to list; leave out --clean-list")
        with progress_bar() as progress:
            bar = progress.add_task("Scanning", total=found.samples())
            found.run(
                threads or usable_cores(),
                max_pixels,
                lambda done, total: progress.update(bar, completed=done, total=total),
            )
        if found.kind() != "folder" and found.count(Problem.MISSING) == found.samples():
            first = found.finding(Problem.MISSING, 0)[0]
            raise CommandError(
                f"none of the files in {data}, such as {first}, is under {found.root()}; "
                "give their folder with --root"
            )
        try:
            report.show(found, time.monotonic() - started, Console(highlight=False))
        finally:  # A reader that closes the pipe early must not cost the files.
            _write(found, json_file, clean_list)
    except RuntimeError as error:
        raise CommandError(str(error)) from error
    raise Exit(1 if report.errors(found) else 0)


def _listed(data: Path, root: Path | None) -> Scan:
    """Listing may take minutes and does not look for signals, so let Ctrl-C end the process."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with progress_bar() as progress:
            progress.add_task("Listing", total=None)
            progress.console.show_cursor()  # Nothing could restore it after that Ctrl-C.
            return Scan(os.fsencode(data), os.fsencode(root or ""))
    finally:
        signal.signal(signal.SIGINT, handler)


def _write(found: Scan, json_file: Path | None, clean_list: Path | None) -> None:
    if json_file:
        with writing(json_file) as file:
            report.write_json(found, file)
    if clean_list:
        with writing(clean_list) as file:
            kept = found.write_clean_list(os.fsencode(clean_list), file.write)
        print(printable(f"Wrote {clean_list}: {counted(kept, 'sample')}."))
