"""Measures the CPU time that `feedline watch` adds to a training step of 20 ms.

It times each wait for a batch, in a job that runs once alone and once watched. The steps between
are real work, which leaves the caches as cold as training does. Samples are ready-made, so that
the noise of loading does not drown the difference. It fails if any loader's cost is over 2%.
"""

import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

BATCH, STEPS, EPOCHS = 64, 100, 3
STEP_SECONDS, LIMIT = 0.020, 0.02


class Stream(IterableDataset[object]):
    def __init__(self, item: object, count: int) -> None:
        self._item, self._count = item, count

    def __iter__(self) -> Iterator[object]:
        return itertools.repeat(self._item, self._count)


def loaders() -> dict[str, DataLoader[Any]]:
    images = torch.rand(BATCH, 3, 224, 224), torch.arange(BATCH)
    text = {"input_ids": torch.randint(50_000, (512,)), "label": 1}
    texts: Any = [text] * (BATCH * STEPS)
    streamed = Stream(text, BATCH * STEPS)
    worker: dict[str, Any] = {"num_workers": 1, "persistent_workers": True}
    return {
        "images by index": DataLoader(texts, BATCH, True, collate_fn=lambda _: images),
        "tokens by index": DataLoader(texts, BATCH, True),
        "tokens by index, from a worker": DataLoader(texts, BATCH, True, **worker),
        "tokens by content, from a worker": DataLoader(streamed, BATCH, **worker),
        "tokens by content": DataLoader(streamed, BATCH),
        "images by content": DataLoader(Stream(images, STEPS), None),
    }


def seconds_waited_per_step(loader: DataLoader[Any], model: torch.nn.Module) -> float:
    """The mean over an epoch, with its start and its end."""
    waited, since = 0.0, time.thread_time()
    for _ in loader:
        now = time.thread_time()
        waited += now - since
        while (since := time.thread_time()) < now + STEP_SECONDS:
            model(torch.ones(8, 1024)).sum().backward()
    return (waited + time.thread_time() - since) / STEPS


def job() -> None:
    torch.set_num_threads(1)
    model = torch.nn.Linear(1024, 1024)
    waits = {
        name: statistics.median(seconds_waited_per_step(loader, model) for _ in range(EPOCHS))
        for name, loader in loaders().items()
    }
    print(json.dumps(waits), flush=True)


def run_job(before: list[str]) -> dict[str, float]:
    """The verdict of `watch` is of no interest, as every batch is the same."""
    command = [sys.executable, *before, __file__, "job"]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout.startswith("{") or "feedline" in done.stderr:
        sys.exit(done.stderr)
    return dict(json.loads(done.stdout.splitlines()[0]))


def main() -> None:
    with ThreadPoolExecutor() as pool:  # Side by side, so that both meet the same noise.
        alone, watched = pool.map(run_job, [[], ["-m", "feedline", "watch"]])
    costs = {name: watched[name] - alone[name] for name in alone}
    for name, cost in costs.items():
        print(f"{name}: {cost * 1e6:.0f} us a step, {cost / STEP_SECONDS:.2%}")
    sys.exit(max(costs.values()) > LIMIT * STEP_SECONDS)


if __name__ == "__main__":
    job() if sys.argv[1:] == ["job"] else main()
