"""Times how long `feedline audit` takes to say that a loader is endless, on one rank."""

import itertools
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

from torch.utils.data import DataLoader, IterableDataset

CASES = [
    ["repeating", "size=1000"],
    ["repeating", "size=1000", "workers=2"],
    ["repeating", "size=50000"],
    ["ever_new"],
]


class _Repeating(IterableDataset[int]):
    """Only the samples that it gives show that it has no end."""

    def __init__(self, size: int) -> None:
        self._ids = range(size)

    def __iter__(self) -> Iterator[int]:
        for _ in itertools.count():
            yield from random.sample(self._ids, len(self._ids))


class _EverNew(IterableDataset[float]):
    def __iter__(self) -> Iterator[float]:
        while True:
            yield random.random()


def repeating(size: int, workers: int = 0) -> DataLoader[Any]:
    return DataLoader(_Repeating(size), 32, num_workers=workers)


def ever_new() -> DataLoader[Any]:
    return DataLoader(_EverNew(), 32)


def main() -> None:
    for name, *arguments in CASES:
        command = [sys.executable, "-m", "feedline", "audit", f"{__file__}:{name}", *arguments]
        started = time.monotonic()
        run = subprocess.run([*command, "--ranks", "1"], capture_output=True, text=True)
        if "seems endless" not in run.stdout:
            sys.exit(f"{name} was not found to be endless:\n{run.stdout}{run.stderr}")
        print(f"{' '.join([name, *arguments])}: {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    main()
