"""How many threads can run at once."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores() -> int:
    """A container may see all of the machine's cores, and have the time of only a few."""
    return min([len(os.sched_getaffinity(0)), *quotas(Path("/"))])


def quotas(root: Path) -> Iterator[int]:
    """In whole cores, of this process's cgroups and of those above them."""
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            group = Path(path.lstrip("/"))
            for folder in group, *group.parents:
                files = [root / "sys/fs/cgroup" / controllers / folder / name for name in names]
                with contextlib.suppress(OSError, ValueError):  # No quota is "max", or no file.
                    quota, period = map(int, " ".join(map(Path.read_text, files)).split())
                    if quota > 0:
                        yield math.ceil(quota / period)
