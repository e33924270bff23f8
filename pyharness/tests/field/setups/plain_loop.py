"""Loops over a set-up as a job does, with no feedline. It takes the words of its audit.

Usage: plain_loop.py FILE.py:FACTORY [NAME=VALUE...] [--set-epoch] [--gather-hook FUNC]
"""

import argparse
import ast
import importlib
import inspect
import os
import sys
from pathlib import Path

import torch
from torch import distributed


class Setup:
    def __init__(self, words):
        parser = argparse.ArgumentParser()
        parser.add_argument("factory")
        parser.add_argument("keywords", nargs="*")
        parser.add_argument("--ranks", type=int, default=2)
        parser.add_argument("--id")
        parser.add_argument("--set-epoch", action="store_true")
        parser.add_argument("--gather-hook")
        parser.add_argument("--size")
        for ignored in "--packed", "--no-resume":
            parser.add_argument(ignored, action="store_true")
        self.options = parser.parse_intermixed_args(words)
        file, name = self.options.factory.split(":")
        module = importlib.import_module(Path(file).stem)
        self._factory = getattr(module, name)
        self.gather = self.options.gather_hook and getattr(module, self.options.gather_hook)

    def loader(self, rank=0, world_size=1):
        place = {"rank": rank, "world_size": world_size}
        keywords = {n: place[n] for n in place if n in inspect.signature(self._factory).parameters}
        for name, value in (word.split("=") for word in self.options.keywords):
            keywords[name] = value if value.islower() else ast.literal_eval(value)
        return self._factory(**keywords)

    def begin(self, loader, epoch):
        if self.options.set_epoch:
            listener = loader.sampler if hasattr(loader.sampler, "set_epoch") else loader.dataset
            listener.set_epoch(epoch)

    def ids(self, batch):
        key = self.options.id
        ids = batch if key == "." else batch[int(key) if key.isdigit() else key]
        return ids.flatten().tolist() if torch.is_tensor(ids) else [int(id) for id in ids]


if __name__ == "__main__":
    if "WORLD_SIZE" in os.environ:
        distributed.init_process_group("gloo")
    setup = Setup(sys.argv[1:])
    loader = setup.loader(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))
    for epoch in range(6):  # An order of few shards may repeat by chance for a while.
        setup.begin(loader, epoch)
        if setup.gather:
            with torch.no_grad():
                setup.gather(loader, loader)
        else:
            for _ in loader:
                torch.ones(1, requires_grad=True).sum().backward()
    if distributed.is_initialized():
        distributed.destroy_process_group()
