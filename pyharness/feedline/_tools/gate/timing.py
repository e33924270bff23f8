"""Times a subject on one core, in turns with a yardstick."""

import os
import platform
import random
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import psutil

from feedline._tools.common.machine import about_processor
from feedline._tools.gate import environment
from feedline._tools.gate.baseline import Record
from feedline._tools.gate.subject import Case, started

_CALIBRATION_SECONDS = 0.05


def calibrate(case: Case) -> tuple[float, int]:
    """The seconds that a step takes, and the fewest steps that a round needs."""
    with started(case) as subject:
        subject.warm_up(1)
        steps, seconds = 0, 0.0
        while seconds < _CALIBRATION_SECONDS:
            done = subject.run(steps + 1)
            seconds += (done.running_ns + done.waiting_ns) / 1e9
            steps += steps + 1
        # At an epoch's end, a shorter round could take only batches that were ready before it.
        return seconds / steps, subject.prefetch + 1


def time_rounds(case: Case, steps: int, rounds: int, advance: Callable[[], None]) -> Record:
    series: dict[str, list[float]] = {"running_ns": [], "waiting_ns": [], "yardstick_ns": []}
    with _on_the_quietest_core(), started(case) as subject:
        subject.warm_up(steps)
        before = _yardstick_ns()
        for _ in range(rounds):
            done = subject.run(steps)
            after = _yardstick_ns()
            series["running_ns"].append(round(done.running_ns / done.samples, 1))
            series["waiting_ns"].append(round(done.waiting_ns / done.samples, 1))
            series["yardstick_ns"].append((before + after) // 2)
            before = after
            advance()
        return Record(steps, environment.of_subject(subject) | _machine(), series)


@contextmanager
def _on_the_quietest_core() -> Iterator[None]:
    """Confines this thread and what it starts, so that the yardstick meets the same processor."""
    cores = os.sched_getaffinity(0)
    load = dict(enumerate(psutil.cpu_percent(0.1, percpu=True)))
    os.sched_setaffinity(0, {min(cores, key=lambda core: load.get(core, 0))})
    try:
        yield
    finally:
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
