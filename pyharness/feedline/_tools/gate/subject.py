"""The process being measured: a user's pipeline, or a case of the C++ suite.

It writes lines of JSON. The first, once it is ready, holds the `versions` that only it knows. Then
for each number that it reads it takes that many steps, and answers with the fields of a `Round`. In
place of any line it may give an `error`.
"""

import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from feedline._tools.common.child import Child
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

_DEADLINE_SECONDS = 900
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_running: set[Child] = set()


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
    """A user's pipeline is one case. The C++ suite's program is asked to list its cases."""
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
    def __init__(self, name: str, child: Child) -> None:
        self._name = name
        self._child = child
        self.versions: dict[str, str] = self._reply()["versions"]
        self.pid = child.pid

    def pids(self) -> list[int]:
        """The subject's process id, followed by those of its workers."""
        children = psutil.Process(self.pid).children(recursive=True)
        return [self.pid, *(each.pid for each in children if each.status() != psutil.STATUS_ZOMBIE)]

    def run(self, steps: int) -> Round:
        self._child.send(steps)
        return Round(**self._reply())

    def warm_up(self, steps: int) -> None:
        """Runs until the first allocations and imports are over."""
        self.run(steps + 2)

    def _reply(self) -> dict[str, Any]:
        try:
            reply = self._child.receive(_DEADLINE_SECONDS)
        except TimeoutError:
            raise CommandError(
                f"{self._name} gave nothing in {_DEADLINE_SECONDS} seconds; "
                "if it is not stuck, give it a smaller batch_size"
            ) from None
        if reply is None:
            raise CommandError(self._how_it_ended())
        if "error" in reply:
            raise CommandError(reply["error"])
        return reply

    def _how_it_ended(self) -> str:
        status = self._child.wait()
        how = f"exited with {status}" if status >= 0 else f"died: {signal.strsignal(-status)}"
        words = self._child.output().strip()
        return f"{self._name} {how}" + (f", after printing:\n{words}" if words else "")


@contextmanager
def started(case: Case, under: Sequence[str] = ()) -> Iterator[Subject]:
    environment = {
        **os.environ,
        **_ONE_THREAD,
        "PYTHONHASHSEED": "0",
        # A private JPEG index, so that other processes cannot make decoding cheaper.
        "FEEDLINE_JPEG_INDEX_GROUP": f"gate-{uuid.uuid4().hex}",
    }
    with closing(Child([*under, *case.command], environment)) as child:
        _running.add(child)
        try:
            yield Subject(case.name, child)
        finally:
            _running.discard(child)


def end_all() -> None:
    """Kills every subject. Ctrl-C reaches neither them nor the threads that wait for them."""
    for child in list(_running):
        child.signal(signal.SIGKILL)
