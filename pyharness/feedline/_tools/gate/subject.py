"""The process being measured: a user's pipeline, or a case of the C++ suite.

It writes lines of JSON. The first, once it is ready, holds the `versions` that only it knows. Then
for each number that it reads it takes that many steps, and answers with the fields of a `Round`. In
place of any line it may give an `error`.
"""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

_DEADLINE_SECONDS = 900
_LOG_TAIL_BYTES = 2000
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_live: set[int] = set()


@dataclass(frozen=True)
class Case:
    name: str
    command: tuple[str, ...]


@dataclass(frozen=True)
class Round:
    samples: int
    #: How long the steps took, less the time that their thread queued for a core.
    unqueued_ns: int


def cases_of(target: str, arguments: Sequence[str]) -> list[Case]:
    """A pipeline is one case, and the suite's program lists its own."""
    if Path(target).name != "benchmarks" or not os.access(target, os.X_OK):
        name = Target.parse(target).name
        return [
            Case(name, (sys.executable, "-m", "feedline._tools.gate.server", target, *arguments))
        ]
    if arguments:
        raise CommandError(f"{target} takes no arguments; leave out {arguments[0]}")
    command = [os.path.abspath(target), "--gate"]
    listed = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if listed.returncode != 0 or not listed.stdout:
        raise CommandError(f"{target} did not list its cases; build it again")
    return [Case(name, (*command, name)) for name in listed.stdout.splitlines()]


class Subject:
    def __init__(self, name: str, process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
        self._name = name
        self._process = process
        self._log = log
        self.versions: dict[str, str] = self._reply()["versions"]
        self.pid = process.pid

    def pids(self) -> list[int]:
        """Its own, and its workers'."""
        children = psutil.Process(self.pid).children(recursive=True)
        return [self.pid, *(each.pid for each in children if each.status() != psutil.STATUS_ZOMBIE)]

    def run(self, steps: int) -> Round:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # The reply will say why.
            self._process.stdin.write(b"%d\n" % steps)
        return Round(**self._reply())

    def warm_up(self, steps: int) -> None:
        """Past the first allocations and imports."""
        self.run(steps + 2)

    def _reply(self) -> Any:
        assert self._process.stdout is not None
        if not select.select([self._process.stdout], [], [], _DEADLINE_SECONDS)[0]:
            raise CommandError(
                f"{self._name} gave nothing in {_DEADLINE_SECONDS} seconds; "
                "if it is not stuck, give it a smaller batch_size"
            )
        line = self._process.stdout.readline()
        if not line.endswith(b"\n"):
            raise CommandError(self._how_it_ended())
        reply = json.loads(line)
        if "error" in reply:
            raise CommandError(reply["error"])
        return reply

    def _how_it_ended(self) -> str:
        status = self._process.wait()
        how = f"exited with {status}" if status >= 0 else f"died: {signal.strsignal(-status)}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        words = self._log.read().decode(errors="replace").strip()
        return f"{self._name} {how}" + (f", after printing:\n{words}" if words else "")


@contextmanager
def started(case: Case, under: Sequence[str] = ()) -> Iterator[Subject]:
    environment = {
        **os.environ,
        **_ONE_THREAD,
        "PYTHONHASHSEED": "0",
        # Or what the decoder has seen would depend on which other processes are running.
        "FEEDLINE_JPEG_INDEX_GROUP": f"gate-{uuid.uuid4().hex}",
    }
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [*under, *case.command],
            bufsize=0,
            stdin=subprocess.PIPE,  # It ends when this closes, even if we are killed.
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            start_new_session=True,
        ) as process,
    ):
        _live.add(process.pid)
        try:
            yield Subject(case.name, process, log)
        finally:
            _end(process.pid)


def end_all() -> None:
    """For an interrupt, which reaches neither the subjects nor the threads that wait for them."""
    for pid in list(_live):
        _end(pid)


def _end(pid: int) -> None:
    _live.discard(pid)
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
