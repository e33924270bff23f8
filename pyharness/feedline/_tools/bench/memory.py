"""The memory of a process and its descendants."""

import re
from contextlib import suppress
from pathlib import Path

import psutil


def _sizes(pid: int, name: str) -> dict[str, int]:
    text = Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    return {key: int(kib) * 1024 for key, kib in re.findall(r"^(\w+):\s+(\d+) kB$", text, re.M)}


def tree_bytes(root: int) -> int:
    """Resident bytes now, with each page counted once.

    A sum of resident sizes counts forked and shared pages once per worker. A sum of proportional
    sizes divides a library among the other contenders that loaded it too. So heap and shared memory
    are proportional, and files count in full for the process that has the most of them mapped.
    """
    own = files = 0
    for pid in [root, *(child.pid for child in psutil.Process(root).children(recursive=True))]:
        with suppress(FileNotFoundError, ProcessLookupError):
            shares = _sizes(pid, "smaps_rollup")
            own += shares.get("Pss_Anon", 0) + shares.get("Pss_Shmem", 0)
            files = max(files, _sizes(pid, "status").get("RssFile", 0))
    return own + files


def high_water_bytes(pid: int) -> int:
    """The most that one process has ever had resident: it catches a peak between two samples."""
    return _sizes(pid, "status").get("VmHWM", 0)
