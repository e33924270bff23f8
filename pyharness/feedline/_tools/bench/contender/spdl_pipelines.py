"""The RN50 training work, on SPDL's threads."""

import ctypes
import importlib.metadata
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import spdl.io
import spdl.pipeline
import torch
from torchvision.transforms import v2

from .dataloaders import Images, endless_sampler
from .workload import CROP, MEAN, SEED, STD, Step, Workload

VERSION = importlib.metadata.version("spdl")


class _FfmpegImages:
    """SPDL's own decoder, whose filters crop, resize and mirror before the conversion to RGB."""

    def __init__(self) -> None:
        # SPDL looks for FFmpeg only on the system's path. This brings in the rest of conda's.
        with suppress(OSError):
            ctypes.CDLL(str(Path(sys.prefix, "lib/libavdevice.so")))
        self._crop = v2.RandomResizedCrop(CROP)

    def __getitem__(self, item: tuple[str, int]) -> tuple[Any, int]:
        path, label = item
        packets = spdl.io.demux_image(path)
        outline = torch.empty(packets.height, packets.width, device="meta")
        top, left, height, width = self._crop.get_params(
            outline, self._crop.scale, self._crop.ratio
        )
        filters = [
            f"crop={width}:{height}:{left}:{top}:exact=1",
            *(["hflip"] if random.random() < 0.5 else []),
            f"scale={CROP}:{CROP}:flags=bilinear:threads=1",
            "format=rgb24",
        ]
        frames = spdl.io.decode_packets(packets, filter_desc=",".join(filters))
        return spdl.io.to_torch(spdl.io.convert_frames(frames)).permute(2, 0, 1), label


def open_spdl(setup: str, workload: Workload) -> Iterator[Step]:
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # SPDL's threads already fill the cores.
    images = _FfmpegImages() if setup == "ffmpeg" else Images(f"{setup}_uint8")

    # A task for each batch, which takes a little less processor time than one for each image.
    def load(items: Sequence[tuple[str, int]]) -> tuple[Any, Any]:
        batch = torch.empty(len(items), 3, CROP, CROP)
        for row, item in zip(batch, items, strict=True):
            row.copy_(images[item][0]).sub_(MEAN).div_(STD)
        return batch, torch.tensor([label for _, label in items])

    threads = max(workload.threads, workload.workers)
    pipelines = [
        spdl.pipeline.PipelineBuilder()
        .add_source(zip(*[endless_sampler(workload, device)] * workload.batch_size, strict=True))
        .pipe(load, concurrency=threads)
        .add_sink(workload.prefetch)
        # By default it would log a bad image and carry on.
        .build(num_threads=threads, max_failures=0)
        for device in range(workload.devices)
    ]
    return map(list, zip(*pipelines, strict=True))
