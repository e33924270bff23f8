"""Compares the validation pipeline of `feedline models` with timm's own Pillow transform.

One pretrained model sees each image both ways. It fails if under 99% of its top-1 classes agree.
"""

import argparse
import sys
from pathlib import Path

import timm
import torch
from PIL import Image
from rich.progress import track

from feedline._tools.models import zoo
from feedline._tools.models.job import Data
from feedline._tools.models.loaders import Loaders, iterate

BATCH = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="where the list's paths start")
    parser.add_argument("file_list", type=Path, help="lines of PATH LABEL")
    parser.add_argument("--model", default="resnet50.a1_in1k")
    args = parser.parse_args()

    model, preprocessing = zoo.find(f"timm/{args.model}", None, for_errors=True).build()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    lines = args.file_list.read_text(encoding="utf-8-sig").splitlines()
    entries = [line.rsplit(maxsplit=1) for line in lines if line.strip()]
    paths = (args.root / path for path, _ in entries)
    loaders = Loaders(Data(args.root, args.file_list), preprocessing, BATCH, 1, None)

    model.eval()
    torch.set_grad_enabled(False)
    to_levels = 255 * torch.tensor(preprocessing.std).view(3, 1, 1)
    best: dict[str, list[torch.Tensor]] = {"feedline": [], "Pillow": []}
    worst = 0.0
    for (batch,) in track(iterate(loaders.pipeline(training=False)), transient=True):
        ours = batch["data"][batch["valid"]]
        theirs = torch.stack([transform(Image.open(next(paths)).convert("RGB")) for _ in ours])
        worst = max(worst, float(((ours - theirs) * to_levels).abs().max()))
        best["feedline"].append(model(ours).topk(5).indices)
        best["Pillow"].append(model(theirs).topk(5).indices)

    labels = torch.tensor([[int(label)] for _, label in entries])
    ranked = {name: torch.cat(each) for name, each in best.items()}
    for name, classes in ranked.items():
        top1, top5 = (1 - (classes[:, :k] == labels).sum() / len(labels) for k in (1, 5))
        print(f"{name}: top-1 error {top1:.2%}, top-5 error {top5:.2%}")
    agreed = int((ranked["feedline"][:, 0] == ranked["Pillow"][:, 0]).sum())
    print(f"Top-1 agrees on {agreed} of {len(labels)}; pixels within {worst:.1f} levels of 255.")
    sys.exit(100 * agreed < 99 * len(labels))


if __name__ == "__main__":
    main()
