"""Inference input for a detector: each image once, with what is needed to report on it.

    python ssd_inference.py IMAGES ANNOTATIONS

Under torchrun each rank takes its own share.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import torch

import feedline as dali
from feedline import fn, types
from feedline.plugin.adapters import RemovePaddingIterator
from feedline.plugin.pytorch import DALIGenericIterator, LastBatchPolicy

SIDE = 300


@dali.pipeline_def(num_threads=2)
def resized(images: Path, annotations: Path) -> Any:
    files, _, _, ids = fn.readers.coco(
        file_root=images,
        annotations_file=annotations,
        image_ids=True,
        order=dali.Order(shuffle=False),
    )
    decoded = fn.decoders.image(files, device="mixed")
    pixels = fn.resize(decoded, resize_x=SIDE, resize_y=SIDE, min_filter=types.INTERP_TRIANGULAR)
    pixels = fn.crop_mirror_normalize(
        pixels, mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]
    )
    return pixels, fn.shapes(decoded).cpu(), ids


def loader(images: Path, annotations: Path, batch_size: int) -> RemovePaddingIterator:
    """All ranks take the same steps, so a rank's last batch may be short or empty.

    A row of "shapes" is the original height, width and channels, for scaling detections back.
    """
    return RemovePaddingIterator(
        DALIGenericIterator(
            resized(images, annotations, batch_size=batch_size),
            ["images", "shapes", "ids"],
            last_batch_policy=LastBatchPolicy.MASK,
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Lists what a detector would be run on.")
    parser.add_argument("images", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--batch-size", type=int, default=8, help="per rank")
    args = parser.parse_args()

    if torch.cuda.is_available():  # A pipeline with no `device_id` uses the current device.
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    for (batch,) in loader(args.images, args.annotations, args.batch_size):
        for (height, width, _), (image_id,) in zip(batch["shapes"], batch["ids"], strict=True):
            print(f"image {image_id}: {width}x{height}")


if __name__ == "__main__":
    main()
