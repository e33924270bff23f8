"""The data that a benchmark runs on when it is given none."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from feedline._engine import native
from feedline._engine.progress import progress_bar
from feedline._tools.bench.errors import BenchError


@contextmanager
def generated(*options: str, count: int = 200) -> Iterator[Path]:
    """A temporary folder, as feedline-photographs fills it with these options."""
    with tempfile.TemporaryDirectory(prefix="feedline-") as folder:
        command = [str(native.path("bin/feedline-photographs")), folder, f"--count={count}"]
        with progress_bar() as bar:
            bar.add_task("Generating photographs", total=None)
            done = subprocess.run([*command, *options], capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchError(f"cannot generate photographs: {done.stderr.strip()}")
        yield Path(folder)
