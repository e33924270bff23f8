"""Times a subject on one core, in turns with a yardstick.

The scheduler says how long each thread ran, and how long it queued behind other programs. The rest
of a round is time in which the subject was asleep, however busy the machine is.
"""

import os
import platform
import random
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from feedline._tools.common.errors import CommandError
from feedline._tools.common.machine import about_processor
from feedline._tools.gate import environment
from feedline._tools.gate.baseline import Record
from feedline._tools.gate.subject import Case, Subject, started

_CALIBRATION_SECONDS = 0.05


def require_scheduler_statistics() -> None:
    with suppress(OSError):
        if any(map(int, Path("/proc/self/schedstat").read_text().split())):
            return
    raise CommandError("this kernel keeps no /proc/PID/schedstat; add --only instructions")


def seconds_per_step(case: Case) -> float:
    with started(case) as subject:
        subject.warm_up(1)
        pids = subject.pids()
        steps, seconds = 0, 0.0
        while seconds < _CALIBRATION_SECONDS:
            running, waiting, _ = _round(subject, pids, steps + 1)
            seconds += (running + waiting) / 1e9
            steps += steps + 1
        return seconds / steps


def time_rounds(case: Case, steps: int, rounds: int, advance: Callable[[], None]) -> Record:
    series: dict[str, list[float]] = {"running_ns": [], "waiting_ns": [], "yardstick_ns": []}
    with _on_the_quietest_core(), started(case) as subject:
        subject.warm_up(steps)
        pids = subject.pids()
        before = _yardstick_ns()
        for _ in range(rounds):
            running, waiting, samples = _round(subject, pids, steps)
            after = _yardstick_ns()
            series["running_ns"].append(round(running / samples, 1))
            series["waiting_ns"].append(round(waiting / samples, 1))
            series["yardstick_ns"].append((before + after) // 2)
            before = after
            advance()
        return Record(steps, environment.of_subject(subject) | _machine(), series)


def _round(subject: Subject, pids: Sequence[int], steps: int) -> tuple[int, int, int]:
    """Nanoseconds of running and of waiting, and the samples."""
    ran, queued = _running_ns(pids), _others_queued_ns(pids)
    done = subject.run(steps)
    ran, queued = _running_ns(pids) - ran, _others_queued_ns(pids) - queued
    # Threads that queue at the same time are counted twice, which can hide a wait but not fake one.
    return ran, max(0, done.unqueued_ns - ran - queued), done.samples


def _running_ns(pids: Sequence[int]) -> int:
    # The id that clock_getcpuclockid gives. That clock includes the threads that have ended.
    return sum(time.clock_gettime_ns(~pid << 3 | 2) for pid in pids)


def _others_queued_ns(pids: Sequence[int]) -> int:
    """Of every thread but the subject's first, which allows for its own."""
    total = 0
    for pid in pids:
        for file in Path(f"/proc/{pid}/task").glob("*/schedstat"):
            if file.parent.name != str(pids[0]):
                with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
                    total += int(file.read_bytes().split()[1])
    return total


@contextmanager
def _on_the_quietest_core() -> Iterator[None]:
    """This thread and what it starts. As batch jobs, which do not preempt whoever wakes them."""
    cores, policy, priority = (
        os.sched_getaffinity(0),
        os.sched_getscheduler(0),
        os.sched_getparam(0),
    )
    load = dict(enumerate(psutil.cpu_percent(0.1, percpu=True)))
    os.sched_setaffinity(0, {min(cores, key=lambda core: load.get(core, 0))})
    if policy == os.SCHED_OTHER:
        os.sched_setscheduler(0, os.SCHED_BATCH, priority)
    try:
        yield
    finally:
        os.sched_setscheduler(0, policy, priority)
        os.sched_setaffinity(0, cores)


@cache
def _deflated() -> bytes:
    dice = random.Random(0)
    return zlib.compress(bytes(int(16 * dice.random() ** 2) for _ in range(1 << 16)))


def _yardstick_ns() -> int:
    """Fixed work of a loader's two sorts: decoding Huffman codes, and interpreting Python."""
    deflated = _deflated()
    start = time.thread_time_ns()
    for _ in range(4):
        zlib.decompress(deflated)
    sum(number * number for number in range(30_000))
    return time.thread_time_ns() - start


def _machine() -> dict[str, str]:
    # A cloud's processors often share one name.
    fields = ("model name", "cpu family", "model", "CPU part")
    return {
        "processor": " / ".join(filter(None, map(about_processor, fields))),
        "kernel": os.uname().release,
        "yardstick": f"Python {platform.python_version()}, zlib {zlib.ZLIB_RUNTIME_VERSION}",
    }
