"""The report options that `check`, `audit` and `verify` share, and how those commands end."""

import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich.console import Console

from feedline._reports import Report, printable, terminal
from feedline._reports.json_file import as_json
from feedline._reports.junit import as_junit
from feedline._reports.page import as_html
from feedline.cli.errors import CommandError

JsonFile = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Also write the report as JSON.")
]
JunitFile = Annotated[
    Path | None, typer.Option("--junit", metavar="FILE", help="Also write it as JUnit XML.")
]
HtmlFile = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Also write it as a web page, with pictures."),
]


class OutputFiles:
    """Made before the long run, so as to refuse at once a file that could not be written."""

    def __init__(self, formats: Iterable[tuple[Path | None, Callable[[Any], str]]]):
        self._files = [(path, render) for path, render in formats if path]
        taken = set()
        for path, _ in self._files:
            require_writable(path)
            if path.resolve() in taken:
                raise cannot_write(path, "two reports would go there")
            taken.add(path.resolve())

    def write(self, report: object) -> None:
        for path, render in self._files:
            try:
                path.write_text(render(report), encoding="utf-8")
            except OSError as error:
                raise cannot_write(path, error.strerror) from error


class Reporter:
    def __init__(self, json_file: Path | None, junit_file: Path | None, html_file: Path | None):
        self._files = OutputFiles(
            [(json_file, as_json), (junit_file, as_junit), (html_file, as_html)]
        )

    def finish(self, report: Report) -> NoReturn:
        """Shows the report, writes its files, and exits with its status."""
        try:
            terminal.show(report, Console(highlight=False))
        finally:  # A reader that closes the pipe early must not cost the files.
            self._files.write(report)
        raise typer.Exit(report.verdict.status)


def require_writable(path: Path) -> None:
    """Leaves an earlier report as it is, and no empty one behind."""
    try:
        if not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        elif path.is_dir() or not os.access(path, os.W_OK):
            path.open("a").close()  # For the system's own reason.
    except OSError as error:
        raise cannot_write(path, error.strerror) from error


def cannot_write(path: Path, why: str | None) -> CommandError:
    return CommandError(printable(f"cannot write {path} ({why}); name another file"))
