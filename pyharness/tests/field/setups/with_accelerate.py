"""Set-ups of Accelerate. A batch is its ids."""

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset


def evaluation(size):
    return Accelerator(cpu=True).prepare(DataLoader(torch.arange(size), 16))


def gather(loader, batches):
    accelerator = Accelerator(cpu=True)
    return torch.cat([accelerator.gather_for_metrics(batch) for batch in batches])


def training():
    return Accelerator(cpu=True).prepare(DataLoader(torch.arange(96), 8, shuffle=True))


class _Share(IterableDataset):
    def __init__(self, rank, world_size):
        self.samples = range(rank, 96, world_size)

    def __iter__(self):
        return iter(self.samples)


def own_share(rank, world_size, prepared):
    loader = DataLoader(_Share(rank, world_size), 4)
    return Accelerator(cpu=True).prepare(loader) if prepared else loader
