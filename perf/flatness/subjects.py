"""As subjects.cc, through the Python interface: `subjects.py source|pipelines ROUNDS PER_ROUND`."""

import contextlib
import itertools
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import feedline
from feedline import fn
from feedline.types import SampleInfo

BYTES = np.zeros(40_000, np.uint8)


def ragged_pipeline(batch_size: int, size: int) -> feedline.Pipeline:
    def sample(info: SampleInfo) -> NDArray[np.uint8]:
        if info.idx_in_epoch >= size:
            raise StopIteration
        return BYTES[: 1 + (info.epoch_idx * size + info.idx_in_epoch) * 7919 % len(BYTES)]

    pipe = feedline.Pipeline(batch_size, 2, None, py_num_workers=2)
    pipe.set_outputs(fn.copy(fn.external_source(sample, batch=False, parallel=True)))
    return pipe


def stream() -> Iterator[object]:
    pipe = ragged_pipeline(50, 1000)
    while True:
        try:
            yield from map(np.asarray, pipe.run()[0])
        except StopIteration:
            pipe.reset()


def build_and_drop() -> Iterator[object]:
    """Drops them unused, mid-epoch and at the epoch's end in turn."""
    for steps in itertools.cycle([0, 1, 5]):
        pipe = ragged_pipeline(4, 16)
        pipe.build()
        with contextlib.suppress(StopIteration):
            for _ in range(steps):
                pipe.run()
        del pipe
        yield None


if __name__ == "__main__":
    work = {"source": stream, "pipelines": build_and_drop}[sys.argv[1]]()
    for _ in range(int(sys.argv[2])):
        for _ in range(int(sys.argv[3])):
            next(work)
        input("\n")
