"""Ordinary PyTorch loaders: six common faults, and the corrected form of each."""

import torch
from torch.utils.data import (
    DataLoader,
    DistributedSampler,
    IterableDataset,
    TensorDataset,
    get_worker_info,
)

SIZE = 96


def data(size=SIZE):
    return TensorDataset(torch.arange(size * 4.0).reshape(size, 4), torch.arange(size))


def set_epoch(loader, epoch):
    loader.sampler.set_epoch(epoch)


def sampled(rank, world_size, size=SIZE, **options):
    dataset = data(size)
    return DataLoader(dataset, 8, sampler=DistributedSampler(dataset, world_size, rank, **options))


def seed_per_rank(rank, world_size):
    return sampled(rank, world_size, seed=rank)


def padded(rank, world_size):
    return sampled(rank, world_size, SIZE + 1)


def tail_dropped(rank, world_size):
    return sampled(rank, world_size, SIZE + 1, drop_last=True)


def padding_masked(rank, world_size):
    dataset = data(SIZE + 1)
    places = range(rank, -(-len(dataset) // world_size) * world_size, world_size)
    return DataLoader([(*dataset[i % len(dataset)], i < len(dataset)) for i in places], 8)


class Stream(IterableDataset):
    def __init__(self, indices, by_worker):
        self.dataset, self.indices, self.by_worker = data(), indices, by_worker

    def __iter__(self):
        indices = self.indices
        if self.by_worker and (worker := get_worker_info()):
            indices = indices[worker.id :: worker.num_workers]
        return (self.dataset[i] for i in indices)


def unsplit_stream(rank, world_size):
    return DataLoader(Stream(range(rank, SIZE, world_size), False), 5, num_workers=2)


def split_stream(rank, world_size):
    return DataLoader(Stream(range(rank, SIZE, world_size), True), 5, num_workers=2)


def unequal_shards(rank, world_size):
    files = [range(start, start + 32) for start in range(0, SIZE, 32)]
    return DataLoader(Stream([i for file in files[rank::world_size] for i in file], True), 8)


def equal_shards(rank, world_size):
    share = SIZE // world_size
    return DataLoader(Stream(range(rank * share, (rank + 1) * share), True), 8)


def recycled(rank, world_size, finish=lambda images: images):
    buffer = torch.empty(8, 4)

    def collate(samples):
        images, ids = zip(*samples, strict=True)
        return finish(torch.stack(images, out=buffer)), torch.stack(ids)

    return DataLoader(data(), 8, sampler=range(rank, SIZE, world_size), collate_fn=collate)


def cloned(rank, world_size):
    return recycled(rank, world_size, torch.clone)
