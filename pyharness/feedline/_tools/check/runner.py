"""Starts the native runner, and reads what it prints."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from feedline._engine import native
from feedline._tools.common.child import Child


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

    # The scratch folder is made here, so that it is removed even if the runner is killed.
    with tempfile.TemporaryDirectory(prefix="feedline-") as scratch:
        # NumPy's idle threads would otherwise spin up in every testee and worker.
        environment = {**os.environ, "TMPDIR": scratch, "OPENBLAS_NUM_THREADS": "1"}
        with closing(Child([*command, "--", *testee], environment)) as runner:
            while record := runner.receive():
                if "scenarios" in record:
                    runner.wait()
                    return record
                on_progress(record["done"], record["total"])
            status = runner.wait()
            raise CouldNotRun(runner.output().strip() or f"the runner ended with status {status}")


def _runner() -> str:
    return str(native.path("bin/feedline-conformance"))
