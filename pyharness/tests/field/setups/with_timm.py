"""timm's sampler for repeated augmentation."""

import torch
from timm.data.distributed_sampler import RepeatAugSampler
from torch.utils.data import DataLoader, TensorDataset


def repeated_augmentation(rank, world_size):
    samples = TensorDataset(torch.arange(512))
    return DataLoader(samples, 32, sampler=RepeatAugSampler(samples, world_size, rank))
