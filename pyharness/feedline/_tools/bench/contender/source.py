"""The external source, in its three modes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .workload import Shard, Workload

Sample = tuple[NDArray[np.uint8], NDArray[np.int32]]
Batch = tuple[list[NDArray[np.uint8]], list[NDArray[np.int32]]]


def _decode(path: str) -> NDArray[np.uint8]:
    from PIL import Image  # Optional: only decoding in the callback needs it.

    with Image.open(path) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


class Source:
    def __init__(self, workload: Workload, device: int) -> None:
        self._workload = workload
        self._shard = Shard(workload, device)
        self._passes = 0

    def arguments(self) -> dict[str, Any]:
        """What `fn.external_source` needs to call this source in the workload's mode."""
        modes: dict[str, dict[str, Any]] = {
            "sample": {"source": self._on_sample, "batch": False},
            "batch": {"source": self._on_batch, "batch": True, "batch_info": True},
            "generator": {"source": self._generate, "batch": True, "cycle": "raise"},
        }
        return {
            **modes[self._workload.source_mode],
            "num_outputs": 2,
            "layout": ["HWC"] if self._workload.decode == "callback" else None,
        }

    def _on_sample(self, info: Any) -> Sample:
        if info.iteration >= self._workload.iterations:
            raise StopIteration
        return self._sample(info.epoch_idx, info.idx_in_epoch)

    def _on_batch(self, info: Any) -> Batch:
        if info.iteration >= self._workload.iterations:
            raise StopIteration
        return self._batch(info.epoch_idx, info.iteration)

    def _generate(self) -> Iterator[Batch]:
        epoch = self._passes
        self._passes += 1
        for iteration in range(self._workload.iterations):
            yield self._batch(epoch, iteration)

    def _batch(self, epoch: int, iteration: int) -> Batch:
        size = self._workload.batch_size
        samples = [self._sample(epoch, iteration * size + row) for row in range(size)]
        return [image for image, _ in samples], [label for _, label in samples]

    def _sample(self, epoch: int, position: int) -> Sample:
        path, label = self._shard.at(epoch, position)
        decoded = self._workload.decode == "callback"
        image = _decode(path) if decoded else np.fromfile(path, np.uint8)
        return image, np.array([label], np.int32)
