"""Times feedline.DataLoader against PyTorch's, on the same data set and transform.

Each has two persistent workers and a process of its own, and the two take turns. A warm-up on other
files leaves start-up out, and keeps the first epoch a first sight of each image. It fails if a
ratio's median is below its target.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torchvision import transforms
from torchvision.datasets import ImageFolder

import feedline

BATCH, WORKERS, WARM_UP, EPOCHS = 64, 2, 512, 3
BICUBIC = transforms.InterpolationMode.BICUBIC
#: In the first epoch, and later.
TARGETS = {
    "rn50": (3.3, 6.5),
    "rand_augment": (3.0, 4.0),
    "validation": (0, 0),
    "rn50_with_collate_fn": (0, 0),
    "python_only": (1.0, 1.0),
    "1_kb": (2.0, 2.0),
}


class OwnFolder(ImageFolder):  # type: ignore[misc]
    """It overrides how a sample is loaded, so nothing of it is compiled."""

    def __getitem__(self, index: int) -> Any:
        return super().__getitem__(index)


class Rows:
    def __init__(self, count: int) -> None:
        self._rows = torch.rand(count, 256)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self._rows[index], index


class Shuffled:
    def __init__(self) -> None:
        self.indices = range(0)

    def __iter__(self) -> Iterator[int]:
        return iter(np.random.permutation(self.indices).tolist())


def data_set(case: str, folder: Path) -> Any:
    if case == "1_kb":
        return Rows(100_000)
    steps = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]
    if case == "rand_augment":
        steps[0] = transforms.RandomResizedCrop(224, interpolation=BICUBIC)
        steps.append(transforms.RandAugment(interpolation=BICUBIC))
    elif case == "validation":
        steps = [transforms.Resize(256), transforms.CenterCrop(224)]
    steps += [
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
    if case == "rand_augment":
        steps.append(transforms.RandomErasing(0.25, value="random"))
    return (OwnFolder if case == "python_only" else ImageFolder)(folder, transforms.Compose(steps))


def collate(samples: list[Any]) -> Any:
    return torch.utils.data.default_collate(samples)


def rates(contender: str, case: str, folder: Path) -> list[float]:
    """Samples a second, by epoch."""
    kind = feedline.DataLoader if contender == "feedline" else torch.utils.data.DataLoader
    data, sampler = data_set(case, folder), Shuffled()
    loader = kind(
        data,
        BATCH,
        sampler=sampler,
        num_workers=WORKERS,
        persistent_workers=True,
        collate_fn=collate if case == "rn50_with_collate_fn" else None,
    )
    measured = []
    for indices in range(WARM_UP), *[range(WARM_UP, len(data))] * EPOCHS:
        sampler.indices, start = indices, time.perf_counter()
        count = sum(len(labels) for _, labels in loader)
        measured.append(count / (time.perf_counter() - start))
    return measured[1:]


def copy_photographs(source: Path, target: Path, count: int) -> None:
    """Each copy has a comment of its own, so that the JPEG index does not know it."""
    photographs = [Path(path).read_bytes() for path, _ in ImageFolder(source).samples[:count]]
    (target / "class").mkdir()
    for number in range(count):
        original = photographs[number % len(photographs)]
        copy = original[:2] + b"\xff\xfe\x00\x0a%08d" % number + original[2:]
        (target / "class" / f"{number:08}.jpg").write_bytes(copy)


def measure(contender: str, case: str, folder: str) -> tuple[float, float]:
    command = [sys.executable, __file__, folder, "--contender", contender, "--only", case]
    own_index = os.environ | {"FEEDLINE_JPEG_INDEX_GROUP": f"benchmark {os.getpid()}"}
    first, *later = json.loads(subprocess.check_output(command, env=own_index))
    return first, statistics.mean(later)


def report(case: str, rounds: list[dict[str, tuple[float, float]]]) -> bool:
    are_met = []
    for epoch, name in enumerate(["first epoch", "later"]):
        ratios = sorted(each["feedline"][epoch] / each["torch"][epoch] for each in rounds)
        ours, theirs = (statistics.median(r[who][epoch] for r in rounds) for who in rounds[0])
        are_met.append(statistics.median(ratios) >= TARGETS[case][epoch])
        print(
            f"{case}, {name}: {ours:,.0f} against {theirs:,.0f} samples/s, "
            f"{statistics.median(ratios):.2f}x ({ratios[0]:.2f}-{ratios[-1]:.2f})"
            f"{'' if are_met[-1] else f', below the target of {TARGETS[case][epoch]}x'}",
            flush=True,
        )
    return all(are_met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="JPEG photographs, in a folder per class")
    parser.add_argument("--images", type=int, default=1280, help="in an epoch")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=TARGETS, action="append")
    parser.add_argument("--contender", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.contender:
        return print(json.dumps(rates(args.contender, args.only[0], args.folder)))

    are_met = []
    with tempfile.TemporaryDirectory() as scratch:
        copy_photographs(args.folder, Path(scratch), WARM_UP + args.images)
        for case in args.only or TARGETS:
            rounds = [
                {who: measure(who, case, scratch) for who in ("feedline", "torch")}
                for _ in range(args.rounds)
            ]
            are_met.append(report(case, rounds))
    sys.exit(not all(are_met))


if __name__ == "__main__":
    main()
