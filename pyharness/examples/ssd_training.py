"""Training input for SSD300: augmented images, with each anchor's box offsets and class.

    python ssd_training.py IMAGES ANNOTATIONS --devices 2
    torchrun --nproc-per-node 2 ssd_training.py IMAGES ANNOTATIONS

The first has a pipeline for each device in one process, and the second one in each rank.
"""

import argparse
import itertools
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import feedline as dali
from feedline import fn, types
from feedline.plugin.pytorch import DALIGenericIterator, LastBatchPolicy

SIDE = 300
OUTPUTS = ["images", "offsets", "classes"]
STDS = [0.1, 0.1, 0.2, 0.2]
# For each feature map: its stride, its anchors' size, the next size, and their aspect ratios.
LEVELS = [
    (8, 21, 45, [2]),
    (16, 45, 99, [2, 3]),
    (32, 99, 153, [2, 3]),
    (64, 153, 207, [2, 3]),
    (100, 207, 261, [2]),
    (300, 261, 315, [2]),
]


def anchors() -> NDArray[np.float64]:
    """Centre x, centre y, width and height in pixels, as a model keeps them: 8,732 rows."""
    rows = []
    for stride, size, next_size, ratios in LEVELS:
        shapes = [(float(size),) * 2, (math.sqrt(size * next_size),) * 2]
        for root in map(math.sqrt, ratios):
            shapes += [(size * root, size / root), (size / root, size * root)]
        centres = np.arange(stride / 2, SIDE + stride / 2, stride)
        rows += [(x, y, *shape) for y, x, shape in itertools.product(centres, centres, shapes)]
    return np.array(rows)


def relative_corners(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2]) / SIDE


@dali.pipeline_def(num_threads=2, seed=0)
def augmented(
    images: Path, annotations: Path, order: dali.Order | None = None, encode: bool = True
) -> Any:
    """Without `encode` it gives plain boxes and labels, which `feedline preview` can draw."""
    files, boxes, labels = fn.readers.coco(
        file_root=images,
        annotations_file=annotations,
        ratio=True,
        ltrb=True,
        skip_empty=True,
        order=order or dali.Order(),
    )
    corner, shape, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
        allow_no_crop=True,
        scaling=[0.3, 1.0],
        aspect_ratio=[0.5, 2.0],
        num_attempts=1,
        bbox_layout="xyXY",
    )
    pixels = fn.decoders.image_slice(files, corner, shape, device="mixed")
    pixels = fn.resize(pixels, resize_x=SIDE, resize_y=SIDE, min_filter=types.INTERP_TRIANGULAR)
    pixels = fn.color_twist(
        pixels,
        saturation=fn.random.uniform(range=[0.5, 1.5]),
        contrast=fn.random.uniform(range=[0.5, 1.5]),
        brightness=fn.random.uniform(range=[0.875, 1.125]),
        hue=fn.random.uniform(range=[-0.5, 0.5]),
    )
    # One coin for both, or half of the boxes would miss their objects.
    mirror = fn.random.coin_flip()
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=mirror)
    pixels = fn.crop_mirror_normalize(
        pixels, mirror=mirror, mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]
    )
    if encode:
        corners = relative_corners(anchors()).ravel().tolist()
        boxes, labels = fn.box_encoder(
            boxes, labels, anchors=corners, criteria=0.5, offset=True, stds=STDS, scale=SIDE
        )
    return pixels, boxes.gpu(), labels.gpu()


def loader_for_devices(
    images: Path, annotations: Path, batch_size: int, devices: int
) -> DALIGenericIterator:
    """Each step has a batch for each device, and `batch_size` is their sum."""
    if batch_size % devices:
        raise ValueError(f"a batch of {batch_size} cannot be split among {devices} devices")
    pipelines = [
        augmented(
            images,
            annotations,
            dali.Order(rank=device, world_size=devices),
            batch_size=batch_size // devices,
            device_id=device,
        )
        for device in range(devices)
    ]
    return DALIGenericIterator(pipelines, OUTPUTS, last_batch_policy=LastBatchPolicy.MASK)


def loader_for_rank(images: Path, annotations: Path, batch_size: int) -> DALIGenericIterator:
    """The order finds this process's rank by itself."""
    return DALIGenericIterator(augmented(images, annotations, batch_size=batch_size), OUTPUTS)


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs an epoch of SSD's training input.")
    parser.add_argument("images", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--batch-size", type=int, default=32, help="per process")
    parser.add_argument("--devices", type=int, default=1, help="unless under torchrun")
    args = parser.parse_args()

    if torch.cuda.is_available():  # A pipeline with no `device_id` uses the current device.
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    if dali.distributed.shard()["num_shards"] > 1:
        loader = loader_for_rank(args.images, args.annotations, args.batch_size)
    else:
        loader = loader_for_devices(args.images, args.annotations, args.batch_size, args.devices)
    for number, step in enumerate(loader):
        for batch in step:
            # Class 0 is the background. A loss should leave out the rows that are not valid.
            classes = batch["classes"][batch["valid"]] if "valid" in batch else batch["classes"]
            print(f"step {number}: {len(classes)} images, {(classes > 0).sum()} anchors matched")


if __name__ == "__main__":
    main()
