"""The hardware that a figure was measured on."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Machine:
    processor: str
    cores: int
    #: The name of the GPU, if the run used one.
    card: str | None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def this_machine(card: str | None = None) -> Machine:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.M)
    return Machine(model[1] if model else platform.machine(), usable_cores(), card)
