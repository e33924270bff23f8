"""Measures the CPU time that `feedline watch` and `feedline.record` add to a training step.

Each job loops over ready samples with no workers, so all of the cost falls on the training process
and does not drown in the noise of loading.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

import feedline

BATCH, STEPS, ROUNDS = 64, 100, 7
STEP_MICROSECONDS = 20_000


class Stream(IterableDataset):
    def __init__(self, batch: object) -> None:
        self._batch = batch

    def __iter__(self) -> Iterator[object]:
        return (self._batch for _ in range(STEPS))


def loaders() -> dict[str, DataLoader]:
    images = torch.rand(BATCH, 3, 224, 224), torch.arange(BATCH)
    tokens = {name: torch.randint(50_000, (BATCH, 512)) for name in ("input_ids", "labels")}
    data = range(BATCH * STEPS)
    return {
        "images by index": DataLoader(data, BATCH, True, collate_fn=lambda _: images),
        "tokens by index": DataLoader(data, BATCH, True, collate_fn=lambda _: tokens),
        "images by content": DataLoader(Stream(images), None),
        "tokens by content": DataLoader(Stream(tokens), None),
    }


def microseconds_per_step(loader: Iterable[Any]) -> float:
    def one_epoch() -> float:
        start = time.process_time()
        steps = sum(1 for _ in loader)
        return (time.process_time() - start) * 1e6 / steps

    return sorted(one_epoch() for _ in range(ROUNDS))[ROUNDS // 2]


def measure(records: bool) -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        times = {
            name: microseconds_per_step(feedline.record(loader, folder) if records else loader)
            for name, loader in loaders().items()
        }
    print(json.dumps(times))


def run(*command: str) -> dict[str, float]:
    """The verdict of `watch` is of no interest, as every batch is the same."""
    output = subprocess.run([sys.executable, *command], stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[0])


def main() -> None:
    alone = run(__file__, "plain")
    for tool, times in {
        "watch": run("-m", "feedline", "watch", __file__, "plain"),
        "record": run(__file__, "record"),
    }.items():
        for name, total in times.items():
            cost = total - alone[name]
            print(f"{tool}, {name}: {cost:.0f} us a step, {cost / STEP_MICROSECONDS:.2%} of 20 ms")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(records=sys.argv[1] == "record")
    else:
        main()
