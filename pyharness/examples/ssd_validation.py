"""Validation input for a detector: every image exactly once, with its id and its boxes.

python ssd_validation.py IMAGES ANNOTATIONS --devices 2
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch

import feedline as dali
from feedline import fn, types
from feedline.plugin.adapters import RemovePaddingIterator
from feedline.plugin.pytorch import DALIGenericIterator, LastBatchPolicy

SIDE = 300


class Batch(NamedTuple):
    images: torch.Tensor
    #: [images, most objects, 5]: pixel corners and class. Padding is a zero box of class -1.
    objects: torch.Tensor
    ids: torch.Tensor


@dali.pipeline_def(num_threads=2)
def resized(images: Path, annotations: Path, device: int = 0, devices: int = 1) -> Any:
    files, boxes, labels, ids = fn.readers.coco(
        file_root=images,
        annotations_file=annotations,
        ratio=True,
        ltrb=True,
        image_ids=True,
        order=dali.Order(shuffle=False, rank=device, world_size=devices),
    )
    pixels = fn.resize(
        fn.decoders.image(files, device="mixed"),
        resize_x=SIDE,
        resize_y=SIDE,
        min_filter=types.INTERP_TRIANGULAR,
    )
    pixels = fn.crop_mirror_normalize(
        pixels, mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]
    )
    # To the batch's largest count, which may be 0.
    boxes, labels = fn.pad(boxes * SIDE, fill_value=0), fn.pad(labels, fill_value=-1)
    return pixels, boxes, labels, ids


class ValidationLoader:
    """Each step has a Batch for each device. In the last, some are short or empty."""

    def __init__(self, images: Path, annotations: Path, batch_size: int, devices: int = 1) -> None:
        pipelines = [
            resized(images, annotations, device, devices, batch_size=batch_size, device_id=device)
            for device in range(devices)
        ]
        # The mask is per device. Sharing the excess out evenly would leave some images in twice.
        self._steps = RemovePaddingIterator(
            DALIGenericIterator(
                pipelines,
                ["images", "boxes", "labels", "ids"],
                last_batch_policy=LastBatchPolicy.MASK,
            )
        )

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[list[Batch]]:
        for step in self._steps:
            yield [Batch(part["images"], _objects(part), part["ids"].flatten()) for part in step]


def _objects(part: dict[str, torch.Tensor]) -> torch.Tensor:
    """As wide as the most objects in a row that is left, and never narrower than 1."""
    most = max((part["labels"] >= 0).sum(1).tolist(), default=0)
    objects = torch.zeros(len(part["labels"]), max(most, 1), 5)
    objects[..., 4] = -1
    objects[:, :most, :4] = part["boxes"][:, :most]
    objects[:, :most, 4] = part["labels"][:, :most]
    return objects


def main() -> None:
    parser = argparse.ArgumentParser(description="Lists what a detector would be validated on.")
    parser.add_argument("images", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--batch-size", type=int, default=8, help="per device")
    parser.add_argument("--devices", type=int, default=1)
    args = parser.parse_args()

    for step in ValidationLoader(args.images, args.annotations, args.batch_size, args.devices):
        for batch in step:
            for image_id, objects in zip(batch.ids, batch.objects, strict=True):
                print(f"image {image_id}: {(objects[:, 4] >= 0).sum()} objects")


if __name__ == "__main__":
    main()
