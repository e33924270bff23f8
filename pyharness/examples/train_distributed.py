"""Trains a small network with DistributedDataParallel, validates exactly, and resumes mid-epoch.

    torchrun --nproc-per-node 3 train_distributed.py TRAIN_FOLDER VALIDATION_FOLDER

Each folder has a subfolder per class. Kill the job at any moment and run it again, on any number of
ranks that divides the batch size. It ends with an unbroken run's batches and weights.
"""

import argparse
import gc
import json
import os
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.nn  # DDP would import it once there is a group, which it then never frees.
from torch import nn
from torch.nn.parallel import DistributedDataParallel

import feedline as dali
from feedline import fn
from feedline.plugin.pytorch import DALIClassificationIterator, LastBatchPolicy

SIDE = 32


@dali.pipeline_def(num_threads=2, seed=0)
def images(folder: Path, training: bool) -> Any:
    files, labels = fn.readers.file(file_root=folder, order=dali.Order(shuffle=training))
    pixels = fn.decoders.image(files)
    if training:
        pixels = fn.random_resized_crop(pixels, size=SIDE)
    else:
        pixels = fn.crop(fn.resize(pixels, resize_shorter=SIDE), crop=SIDE)
    mirror = fn.random.coin_flip() if training else 0
    return fn.crop_mirror_normalize(pixels, mean=125, std=64, mirror=mirror), labels


def loader(folder: Path, training: bool, batch_size: int) -> DALIClassificationIterator:
    """`batch_size` is that of all ranks together."""
    own, spare = divmod(batch_size, dist.get_world_size())
    if spare:
        raise ValueError(f"{dist.get_world_size()} ranks cannot share a batch of {batch_size}")
    # Under MASK even an epoch's last steps are the same on any number of ranks.
    return DALIClassificationIterator(
        images(folder, training, batch_size=own), last_batch_policy=LastBatchPolicy.MASK
    )


def network(classes: int) -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(2),
        nn.Flatten(),
        nn.Linear(32, classes),
    )


def train_step(model: nn.Module, optimizer: torch.optim.Optimizer, batch: dict[str, Any]) -> None:
    losses = nn.functional.cross_entropy(
        model(batch["data"]), batch["label"].flatten().long(), reduction="none"
    )
    rows = batch["valid"].sum()
    dist.all_reduce(rows)
    optimizer.zero_grad()
    # The mean over the step's rows, however they are dealt. DDP divides by the number of ranks.
    ((losses * batch["valid"]).sum() / rows * dist.get_world_size()).backward()
    optimizer.step()


def validate(model: nn.Module, batches: DALIClassificationIterator) -> dict[str, float]:
    totals = torch.zeros(3, dtype=torch.float64)
    with torch.no_grad():
        for (batch,) in batches:
            scores = model(batch["data"])[batch["valid"]].double()
            labels = batch["label"].flatten().long()[batch["valid"]]
            loss = nn.functional.cross_entropy(scores, labels, reduction="sum")
            totals += torch.tensor([len(labels), (scores.argmax(1) == labels).sum(), loss])
    dist.all_reduce(totals)
    samples, correct, summed_loss = totals.tolist()
    return {"samples": int(samples), "correct": int(correct), "loss": summed_loss / samples}


def save(parts: dict[str, Any], path: Path) -> None:
    """One rank's state restores them all. The rename keeps a kill from leaving half a file."""
    if dist.get_rank() == 0:
        partial = path.with_suffix(".partial")
        torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
        partial.replace(path)


def report(**fields: object) -> None:
    if dist.get_rank() == 0:
        print(json.dumps(fields), flush=True)


def train(args: argparse.Namespace) -> None:
    training = loader(args.train, True, args.batch_size)
    model = network(sum(entry.is_dir() for entry in args.train.iterdir()))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "loader": training}
    if args.checkpoint.exists():
        for name, state in torch.load(args.checkpoint, weights_only=True).items():
            parts[name].load_state_dict(state)

    # Without this DDP regroups the gradients after its first step, which changes the order of their
    # sum: a resumed run would then differ in the last bit.
    replicated = DistributedDataParallel(model, find_unused_parameters=True)
    while (epoch := training.current_epoch) < args.epochs:
        for (batch,) in training:
            train_step(replicated, optimizer, batch)
            save(parts, args.checkpoint)
            report(epoch=epoch)
    report(**validate(model, loader(args.validation, False, args.batch_size)))


def join_group() -> None:
    """torchrun's store outlives `--max-restarts`, and gloo would find the dead ranks' addresses."""
    store, rank, ranks = next(dist.rendezvous("env://"))
    store = dist.PrefixStore(os.environ.get("TORCHELASTIC_RESTART_COUNT", "0"), store)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=ranks)


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small network under torchrun.")
    parser.add_argument("train", type=Path)
    parser.add_argument("validation", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=12, help="of all ranks together")
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
    args = parser.parse_args()

    join_group()
    train(args)
    # Gloo's threads stop only with the group's last holder, and one that outlives the interpreter
    # can abort the process. So the replicated model, which holds the group, goes first.
    gc.collect()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
