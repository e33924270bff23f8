"""Compares feedline's validation input with PyTorch's DataLoader under timm's own transform.

A pretrained model sees each image from PyTorch's loader, from feedline.DataLoader and from the
pipeline of `feedline models`. It fails unless every top-1 class agrees, and every pixel to a level.
"""

import argparse
import sys
from pathlib import Path

import timm
import torch
from rich.progress import track
from torchvision.datasets import ImageFolder

import feedline
from feedline._tools.models import zoo
from feedline._tools.models.job import Data
from feedline._tools.models.loaders import Loaders, iterate

BATCH = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photographs, in a folder per class")
    parser.add_argument("--model", default="resnet50.a1_in1k")
    args = parser.parse_args()

    model, preprocessing = zoo.find(f"timm/{args.model}", None, for_errors=True).build()
    model.eval()
    torch.set_grad_enabled(False)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    dataset = ImageFolder(args.folder, transform)
    loader = feedline.DataLoader(dataset, BATCH)
    print(loader.explain())
    pipeline = Loaders(Data(args.folder, None), preprocessing, BATCH, 1, None).pipeline(False)
    ours = {
        "feedline.DataLoader": (images for images, _ in loader),
        "feedline models": (batch["data"][batch["valid"]] for (batch,) in iterate(pipeline)),
    }

    to_levels = 255 * torch.tensor(preprocessing.std).view(3, 1, 1)
    agreed, worst = dict.fromkeys(ours, 0), dict.fromkeys(ours, 0.0)
    for theirs, _ in track(torch.utils.data.DataLoader(dataset, BATCH), transient=True):
        expected = model(theirs).argmax(1)
        for name, batches in ours.items():
            images = next(batches)
            agreed[name] += int((model(images).argmax(1) == expected).sum())
            worst[name] = max(worst[name], float(((images - theirs) * to_levels).abs().max()))
    for name in ours:
        print(f"{name}: {agreed[name]} of {len(dataset)} agree, within {worst[name]:g} levels.")
    sys.exit(min(agreed.values()) < len(dataset) or max(worst.values()) > 1)


if __name__ == "__main__":
    main()
