"""The hardware that a figure was measured on."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

from feedline._engine.cores import usable_cores


@dataclass(frozen=True)
class Machine:
    processor: str
    cores: int
    #: The name of the GPU, if the run used one.
    card: str | None = None


def about_processor(field: str) -> str:
    """A field of /proc/cpuinfo, or an empty string if the kernel does not give it."""
    found = re.search(rf"^{field}\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.M)
    return found[1] if found else ""


def this_machine(card: str | None = None) -> Machine:
    return Machine(about_processor("model name") or platform.machine(), usable_cores(), card)
