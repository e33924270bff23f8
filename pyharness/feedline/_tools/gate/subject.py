"""The process being measured: a user's pipeline or DataLoader, or a case of the C++ suite.

It writes lines of JSON. The first, once it is ready, holds the `versions` that only it knows, and
perhaps how many steps it may `prefetch`. Then for each number that it reads it takes that many
steps, and answers with the `samples` in them. In place of any line it may give an `error`.
"""

import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from feedline._engine.settings import MEASURED_VARIABLE
from feedline._tools.common.child import Child
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

_DEADLINE_SECONDS = 900
#: How often the subject's threads are looked at.
_TICK_SECONDS = 0.001
#: A subject is idle once it has slept for this long, and run for under a hundredth of that.
_IDLE_SECONDS = 0.02
#: A thread of the user's may never rest, so the wait for idleness ends after this many such spans.
_MOST_IDLE_SPANS = 300
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_running: set[Child] = set()


@dataclass(frozen=True)
class Case:
    name: str
    command: tuple[str, ...]


@dataclass(frozen=True)
class Round:
    samples: int
    #: Processor time, over all the subject's threads and workers.
    running_ns: int
    #: The time in which none of them was running or ready to run.
    waiting_ns: int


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
    def __init__(self, name: str, child: Child, idle_seconds: float) -> None:
        self._name = name
        self._child = child
        self._idle_ns = round(idle_seconds * 1e9)
        greeting = self._reply(_DEADLINE_SECONDS)
        self.versions: dict[str, str] = greeting["versions"]
        self.prefetch: int = greeting.get("prefetch", 0)
        self.pid = child.pid

    def pids(self) -> list[int]:
        """The subject's process id, followed by those of its workers."""
        children = psutil.Process(self.pid).children(recursive=True)
        return [self.pid, *(each.pid for each in children if each.status() != psutil.STATUS_ZOMBIE)]

    def run(self, steps: int) -> Round:
        """Takes the steps, and then lets prefetching finish.

        A round thus starts and ends at the same point of the pipeline's work in every run.
        """
        pids = self.pids()
        start = ran = _running_ns(pids)
        waiting = slept = 0
        samples = None
        deadline = time.monotonic() + _DEADLINE_SECONDS
        self._child.send(steps)
        while samples is None or (slept < self._idle_ns and time.monotonic() < deadline):
            asleep, looked = not _any_runnable(pids), time.monotonic_ns()
            if samples is not None:
                time.sleep(_TICK_SECONDS)
            elif reply := self._reply(_TICK_SECONDS, deadline):
                samples = reply["samples"]
                deadline = time.monotonic() + _MOST_IDLE_SPANS * self._idle_ns / 1e9
            slept += time.monotonic_ns() - looked if asleep else 0
            # After the reply, sleep counts as waiting only if more work follows it.
            if samples is None or _running_ns(pids) - ran > self._idle_ns // 100:
                waiting, slept, ran = waiting + slept, 0, _running_ns(pids)
        return Round(samples, _running_ns(pids) - start, waiting)

    def warm_up(self, steps: int) -> None:
        """Runs until the first allocations and imports are over."""
        self.run(steps + 2)

    def _reply(self, seconds: float, deadline: float = 0) -> dict[str, Any]:
        """Empty if none comes in `seconds`, which is an error once `deadline` has passed."""
        try:
            reply = self._child.receive(seconds)
        except TimeoutError:
            if time.monotonic() < deadline:
                return {}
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


def _running_ns(pids: Sequence[int]) -> int:
    total = 0
    for pid in pids:
        with suppress(OSError):  # It has ended.
            # The id that clock_getcpuclockid gives. That clock includes threads that have ended.
            total += time.clock_gettime_ns(~pid << 3 | 2)
    return total


def _any_runnable(pids: Sequence[int]) -> bool:
    """A thread that is queued behind other programs counts, so a busy machine fakes no wait."""
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):  # The process has ended.
            if any(_state_of(pid, thread) == b"R" for thread in os.listdir(f"/proc/{pid}/task")):
                return True
    return False


def _state_of(pid: int, thread: str) -> bytes:
    try:
        with open(f"/proc/{pid}/task/{thread}/stat", "rb", buffering=0) as stat:
            return stat.read().rpartition(b") ")[2][:1]
    except (FileNotFoundError, ProcessLookupError):  # The thread has ended.
        return b""


@contextmanager
def started(
    case: Case, under: Sequence[str] = (), idle_seconds: float = _IDLE_SECONDS
) -> Iterator[Subject]:
    environment = {
        **os.environ,
        **_ONE_THREAD,
        "PYTHONHASHSEED": "0",
        MEASURED_VARIABLE: "1",
        # A private JPEG index, so that other processes cannot make decoding cheaper.
        "FEEDLINE_JPEG_INDEX_GROUP": f"gate-{uuid.uuid4().hex}",
        "FEEDLINE_JPEG_INDEX_FILE": "",
    }
    with closing(Child([*under, *case.command], environment)) as child:
        _running.add(child)
        try:
            yield Subject(case.name, child, idle_seconds)
        finally:
            _running.discard(child)


def end_all() -> None:
    """Kills every subject. Ctrl-C reaches neither them nor the threads that wait for them."""
    for child in list(_running):
        child.signal(signal.SIGKILL)
