"""Starts the native runner, and reads what it prints."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from feedline._engine import native


class CouldNotRun(Exception):
    """The runner gave no report. The message says why."""


def scenario_names() -> list[str]:
    return subprocess.check_output([_runner(), "list"], text=True).split()


def run(
    testee: Sequence[str],
    *,
    only: Sequence[str] = (),
    full: bool = False,
    gpu: bool = False,
    histories: Path | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Gives the report that `conformance/history/report.h` defines."""
    driver = native.path("stand-in-driver")
    command = [_runner(), "run", f"--driver={driver}"]
    for glob in only:
        command += ["--only", glob]
    if full:
        command.append("--full")
    if gpu:
        command.append("--gpu")
    if histories:
        command += ["--histories", str(histories)]

    report: dict[str, Any] | None = None
    # The scratch folder is ours, so that it goes even when Ctrl-C kills the runner.
    with (
        tempfile.TemporaryDirectory(prefix="feedline-") as scratch,
        subprocess.Popen(
            [*command, "--", *testee],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # NumPy's idle threads would otherwise spin up in every testee and worker.
            env={**os.environ, "TMPDIR": scratch, "OPENBLAS_NUM_THREADS": "1"},
        ) as runner,
    ):
        assert runner.stdout is not None
        assert runner.stderr is not None
        try:
            for record in map(json.loads, runner.stdout):
                if "scenarios" in record:
                    report = record
                else:
                    on_progress(record["done"], record["total"])
        except BaseException:
            runner.kill()
            raise
        complaint = runner.stderr.read().decode(errors="replace").strip()
    if report is None:
        raise CouldNotRun(complaint or f"the runner ended with status {runner.returncode}")
    return report


def _runner() -> str:
    return str(native.path("bin/feedline-conformance"))
