"""`feedline verify`: judges the histories that `watch` or `feedline.record` kept of a job."""

from pathlib import Path
from typing import Annotated

import typer

from feedline._engine.progress import progress_bar
from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.reporting import HtmlFile, JsonFile, JunitFile, Reporter


def verify(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder that holds the histories.")
    ],
    json_file: JsonFile = None,
    junit_file: JunitFile = None,
    html_file: HtmlFile = None,
) -> None:
    """Judge the histories that watch or feedline.record kept of a job.

    Exits with 0 if they are clean, 1 on anomalies, and 2 if they are cut off or cannot be read.

    \b
    Example:
      feedline verify histories --html verify.html
    """
    reporter = Reporter(json_file, junit_file, html_file, Inputs(list(folder.glob("*.jsonl"))))
    with progress_bar() as progress:
        progress.add_task("Judging", total=None)
        report = judge(str(folder), ["feedline", "verify", str(folder)], histories_in(folder))
    reporter.finish(report)
