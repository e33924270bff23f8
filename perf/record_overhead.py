"""Measures what `feedline.record` adds to a step, beside what a DataLoader spends on that step."""

import tempfile
import time

import torch
from torch.utils.data import DataLoader

import feedline

BATCH = 64


class Images:
    """The least that an image loader does: it normalises pixels that are already decoded."""

    pixels = torch.randint(256, (3, 224, 224), dtype=torch.uint8)

    def __len__(self) -> int:
        return 8 * BATCH

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return (self.pixels - 127.5) / 64, index


def microseconds_per_step(loader: DataLoader) -> float:
    def one_epoch() -> float:
        start = time.process_time()
        steps = sum(1 for _ in loader)
        return (time.process_time() - start) * 1e6 / steps

    return min(one_epoch() for _ in range(3))


def main() -> None:
    torch.set_num_threads(1)
    loader = DataLoader(Images(), BATCH)
    step = microseconds_per_step(loader)
    print(f"the loader alone: {step:.0f} us a step")
    batch = next(iter(loader))
    with tempfile.TemporaryDirectory() as folder:
        # Over ready batches, since the cost would drown in the loader's own noise.
        for label, field, steps in ("with ids", 1, 5000), ("by content", None, 100):
            cost = microseconds_per_step(feedline.record([batch] * steps, folder, id=field))
            print(f"recording {label}: {cost:.0f} us a step, {cost / step:.2%}")


if __name__ == "__main__":
    main()
