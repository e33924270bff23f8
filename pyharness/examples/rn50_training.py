"""Training and validation input for ResNet-50, from a folder with a subfolder per class.

    python rn50_training.py FOLDER

Under torchrun each rank takes its own share. With no GPU, it runs on the CPU with a warning.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import torch
from torchvision import transforms

import feedline as dali
from feedline import fn
from feedline.plugin.pytorch import DALIClassificationIterator, LastBatchPolicy

SIDE = 224
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
VALIDATION = transforms.Compose(
    [
        transforms.Resize(256),
        transforms.CenterCrop(SIDE),
        transforms.ToTensor(),
        transforms.Normalize(MEAN, STD),
    ]
)


@dali.pipeline_def(num_threads=2, seed=0)
def images(folder: Path, training: bool = True) -> Any:
    files, labels = fn.readers.file(file_root=folder, order=dali.Order(shuffle=training))
    # Published weights were made with Pillow, which leaves EXIF orientation alone.
    pixels = fn.decoders.image(
        files, device="mixed" if training else "cpu", adjust_orientation=False
    )
    if not training:
        # fn.resize and a crop would round the sizes and offsets in another way than torchvision.
        return dali.compile(VALIDATION)(pixels).gpu(), labels.gpu()
    pixels = fn.crop_mirror_normalize(
        fn.random_resized_crop(pixels, size=SIDE, random_area=[0.08, 1.0]),
        mirror=fn.random.coin_flip(),
        mean=[255 * each for each in MEAN],
        std=[255 * each for each in STD],
    )
    return pixels, labels.gpu()


def loader(folder: Path, batch_size: int, training: bool = True) -> DALIClassificationIterator:
    return DALIClassificationIterator(
        images(folder, training, batch_size=batch_size), last_batch_policy=LastBatchPolicy.MASK
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs an epoch of ResNet-50's training input.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--batch-size", type=int, default=64, help="per rank")
    args = parser.parse_args()

    if torch.cuda.is_available():  # A pipeline with no `device_id` uses the current device.
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    for number, (batch,) in enumerate(loader(args.folder, args.batch_size)):
        print(f"step {number}: {batch['valid'].sum()} images of {list(batch['data'].shape[1:])}")


if __name__ == "__main__":
    main()
