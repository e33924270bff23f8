"""`feedline scan`: decodes a whole data set, and reports what is wrong with it."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Exit, Option

from feedline._core import JpegIndex, Problem, Scan
from feedline._engine.cores import usable_cores
from feedline._engine.progress import progress_bar
from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.outputs import require_writable, writing
from feedline._tools.cli.reporting import JsonFile
from feedline._tools.common.errors import CommandError
from feedline._tools.reports import printable
from feedline._tools.reports.text import counted
from feedline._tools.scan import report
from feedline._tools.scan.splits import Split, is_url, name_of, require_apart, roots_of, tidied

_REQUESTS_AT_ONCE = 32


def scan(
    data: Annotated[
        list[str],
        Argument(
            metavar="FOLDER|LIST|COCO.json|SHARDS",
            help="For each split, a folder of classes or of images, a file list, COCO "
            "annotations, or a quoted pattern of tar, TFRecord or RecordIO files. It may be a URL.",
        ),
    ],
    roots: Annotated[
        list[str] | None,
        Option(
            "--root",
            metavar="DIR",
            help="What a file's names are relative to. Give one for all files, or one for each.",
            show_default="its folder",
        ),
    ] = None,
    image: Annotated[
        str,
        Option(
            metavar="NAME",
            help="A tar sample's extension, or a TFRecord's feature, that is the image.",
            show_default="the usual extensions, or image/encoded",
        ),
    ] = "",
    json_file: JsonFile = None,
    clean_lists: Annotated[
        list[Path] | None,
        Option(
            "--clean-list",
            metavar="FILE",
            help="Write a file list of the first split's good samples, without those that a "
            "later split has. Repeat it for the next split.",
        ),
    ] = None,
    index_file: Annotated[
        Path | None,
        Option(
            "--index",
            metavar="FILE",
            help="Write an index of the JPEG files. A job that has it as FEEDLINE_JPEG_INDEX_FILE "
            "runs its first epoch like a later one.",
        ),
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Count only files with the same bytes as leaks.")
    ] = False,
    max_pixels: Annotated[
        int | None,
        Option(metavar="N", min=1, max=2**62, help="The decoder's limit.", show_default="2^28"),
    ] = None,
    threads: Annotated[
        int | None,
        Option(metavar="N", min=1, max=4096, help="Files at a time.", show_default="all cores"),
    ] = None,
) -> None:
    """Find bad files, duplicates, stray boxes and leaked images.

    It decodes the whole data set. Give several splits, the training set first, to find the images
    that they share.

    Exits with 0 if there are only warnings, 1 on errors or leaks, and 2 if it cannot be scanned.

    \b
    Examples:
      feedline scan train --clean-list train.txt
      feedline scan train val test
      feedline scan instances.json --root images
      feedline scan 's3://bucket/train-{000..127}.tar'
    """
    started = time.monotonic()
    data, roots = list(map(tidied, data)), list(map(tidied, roots or []))
    is_remote = any(map(is_url, data + roots))
    clean_lists = clean_lists or []
    threads = threads or max(usable_cores(), _REQUESTS_AT_ONCE * is_remote)
    if len(clean_lists) > len(data):
        raise CommandError(
            f"--clean-list is given {len(clean_lists)} times; give it at most once for each split"
        )
    require_apart([Path(each) for each in data])
    require_writable([json_file, index_file, *clean_lists], Inputs(data))
    os.environ.pop("FEEDLINE_JPEG_INDEX_FILE", None)  # It may name the file that is to be written.
    try:
        splits = [_listed(*each, image) for each in zip(data, roots_of(data, roots), strict=True)]
        for split in splits[: len(clean_lists)]:
            if split.scan.kind() == "coco":
                raise CommandError(
                    f"the images of the COCO file {split.name} have no label to list; leave out "
                    "its --clean-list"
                )
            if split.scan.kind() == "shards":
                raise CommandError(
                    f"a list cannot name the samples in {split.name}; leave out its --clean-list"
                )
        with _indexing(index_file) as index:
            for split in splits:
                finds_resaved = len(splits) > 1 and not exact
                _inspect(split, threads, max_pixels, index, finds_resaved=finds_resaved)
        for split, later in combinations(splits, 2):
            with _progress("Looking for leaks", split) as on_progress:
                split.add_leaks(later, split.scan.find_leaks(later.scan, threads, on_progress))
        try:
            report.show(splits, time.monotonic() - started, Console(highlight=False))
        finally:  # A reader that closes the pipe early must not cost the files.
            _write(splits, json_file, clean_lists)
    except RuntimeError as error:
        raise CommandError(str(error)) from error
    raise Exit(1 if report.errors(splits) else 0)


def _listed(data: str, root: str | None, image: str) -> Split:
    """Listing may take minutes and does not look for signals, so let Ctrl-C end the process."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with progress_bar() as progress:
            progress.add_task("Listing", total=None)
            progress.console.show_cursor()  # Nothing could restore it after that Ctrl-C.
            source = map(os.fsencode, (data, root or "", image, sys.executable))
            return Split(name_of(data), Scan(*source))
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _progress(label: str, split: Split) -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as progress:
        bar = progress.add_task(label, total=split.scan.samples())
        yield lambda done, total: progress.update(bar, completed=done, total=total)


@contextmanager
def _indexing(path: Path | None) -> Iterator[JpegIndex | None]:
    if path is None:
        yield None
        return
    with writing(path) as file:
        yield (index := JpegIndex(file.fileno()))
        images = index.finish()
    print(printable(f"Wrote {path}: an index of {counted(images, 'JPEG file')}."))


def _inspect(
    split: Split,
    threads: int,
    max_pixels: int | None,
    index: JpegIndex | None,
    *,
    finds_resaved: bool,
) -> None:
    found = split.scan
    with _progress("Scanning", split) as on_progress:
        found.run(threads, max_pixels, finds_resaved, index, on_progress)
    if found.kind() in ("list", "coco") and found.count(Problem.MISSING) == found.samples():
        first = found.finding(Problem.MISSING, 0)[0]
        raise CommandError(
            f"none of the files in {split.name}, such as {first}, is under {found.root()}; "
            "give their folder with --root"
        )


def _write(splits: Sequence[Split], json_file: Path | None, clean_lists: Sequence[Path]) -> None:
    if json_file:
        with writing(json_file) as file:
            report.write_json(splits, file)
    for split, path in zip(splits, clean_lists, strict=False):
        with writing(path) as file:
            kept = split.scan.write_clean_list(os.fsencode(path), file.write)
        whose = f" of {split.name}" if len(splits) > 1 else ""
        print(printable(f"Wrote {path}: {counted(kept, 'sample')}{whose}."))
