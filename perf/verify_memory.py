"""Measures the peak memory of `feedline verify` as a job's epochs grow.

It writes the histories of a correct, shuffled job, and verifies them after each number of epochs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from feedline._history.writer import History

BATCH = 32


def write_epoch(histories: list[History], size: int, epoch: int) -> None:
    order = np.random.default_rng(epoch).permutation(size)
    for rank, history in enumerate(histories):
        share = order[rank :: len(histories)]
        history.start_epoch(None, epoch)
        for start in range(0, len(share), BATCH):
            history.write("next", batches=[{"ids": share[start : start + BATCH].tolist()}])
        history.stop()
        history.mark_end()


def verify(folder: str) -> dict[str, float]:
    """The peak is that of the largest process, which is the checker."""
    command = [sys.executable, "-m", "feedline", "verify", folder]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("verify did not pass a correct job")
    seconds = round(usage.ru_utime + usage.ru_stime, 1)
    return {"peak_MiB": usage.ru_maxrss // 1024, "cpu_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_280_000, help="a multiple of the ranks")
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--epochs", type=int, nargs="+", default=[3, 10, 30])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        histories = [History(Path(folder), "train", rank) for rank in range(options.ranks)]
        for rank, history in enumerate(histories):
            workload = {"identity": "ids", "size": options.size, "shuffle": True}
            history.write("open", workload=workload | {"rank": rank, "ranks": options.ranks})
        for epoch in range(max(options.epochs)):
            write_epoch(histories, options.size, epoch)
            if epoch + 1 in options.epochs:
                print(json.dumps({"epochs": epoch + 1} | verify(folder)), flush=True)


if __name__ == "__main__":
    main()
