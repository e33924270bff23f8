"""The report options that `check`, `audit` and `verify` share, and how those commands end."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer
from rich.console import Console

from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.outputs import OutputFiles
from feedline._tools.reports import Report, terminal
from feedline._tools.reports.json_file import as_json
from feedline._tools.reports.junit import as_junit
from feedline._tools.reports.page import as_html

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


class Reporter:
    def __init__(
        self,
        json_file: Path | None,
        junit_file: Path | None,
        html_file: Path | None,
        inputs: Inputs,
        histories: Path | None = None,
    ):
        formats = [(json_file, as_json), (junit_file, as_junit), (html_file, as_html)]
        self._files = OutputFiles(formats, inputs, histories)

    def finish(self, report: Report) -> NoReturn:
        """Shows the report, writes its files, and exits with its status."""
        try:
            terminal.show(report, Console(highlight=False))
        finally:  # A reader that closes the pipe early must not cost the files.
            self._files.write(report)
        raise typer.Exit(report.verdict.status)
