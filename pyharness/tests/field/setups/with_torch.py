"""Set-ups of PyTorch's own loader and samplers. Ids are the first field."""

import itertools
import random
import uuid

import numpy as np
import torch
from torch.utils import data
from torch.utils.data import DataLoader, DistributedSampler


class Numbers(data.Dataset):
    def __init__(self, size=96):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return index, torch.rand(2)


def distributed(rank, world_size, seed_by_rank=False):
    sampler = DistributedSampler(Numbers(), world_size, rank, seed=rank if seed_by_rank else 0)
    torch.manual_seed(rank)
    return DataLoader(Numbers(), 8, sampler=sampler)


class RoundRobin(data.IterableDataset):
    """Deals samples to the workers in chunks, as detectron2's ToIterableDataset does."""

    def __init__(self, samples, chunk):
        self.samples, self.chunk = samples, chunk

    def __len__(self):
        return len(self.samples)

    def __iter__(self):
        worker = data.get_worker_info()
        for index, sample in enumerate(self.samples):
            if index // self.chunk % worker.num_workers == worker.id:
                yield (sample,)


def round_robin(chunk):
    return DataLoader(RoundRobin(range(46), chunk), 8, num_workers=3, drop_last=True)


class RankStream(data.IterableDataset):
    """Without `by_worker` it is split by rank alone, as torchtitan's first data set was."""

    def __init__(self, rank, world_size, by_worker):
        self.samples, self.by_worker = range(rank, 96, world_size), by_worker

    def __iter__(self):
        worker = data.get_worker_info()
        part = (worker.id, None, worker.num_workers) if self.by_worker else (None,)
        return zip(itertools.islice(self.samples, *part))


def rank_stream(rank, world_size, by_worker):
    return DataLoader(RankStream(rank, world_size, by_worker), 4, num_workers=2)


class ShuffledStream(data.IterableDataset):
    def __init__(self, by_worker):
        self.by_worker = by_worker

    def __iter__(self):
        worker = data.get_worker_info()
        samples = range(worker.id, 48, worker.num_workers) if self.by_worker else range(48)
        return zip(random.sample(samples, len(samples)))


def shuffled_stream(by_worker):
    return DataLoader(ShuffledStream(by_worker), 2, num_workers=4)


def weighted():
    weights = [9.0 if index < 10 else 1.0 for index in range(96)]
    return DataLoader(Numbers(), 8, sampler=data.WeightedRandomSampler(weights, 400))


def weighted_without_replacement():
    weights = [9.0 if index < 10 else 1.0 for index in range(96)]
    sampler = data.WeightedRandomSampler(weights, 40, replacement=False)
    return DataLoader(Numbers(), 8, sampler=sampler)


def with_replacement():
    sampler = data.RandomSampler(Numbers(), replacement=True, num_samples=200)
    return DataLoader(Numbers(), 8, sampler=sampler)


def subset():
    return DataLoader(Numbers(), 8, sampler=data.SubsetRandomSampler(range(20, 90)))


def random_split(rank, world_size):
    whole = data.ConcatDataset([Numbers(70), Numbers(50)])
    part, _ = data.random_split(whole, [0.8, 0.2], torch.Generator().manual_seed(42))
    torch.manual_seed(rank)
    return DataLoader(part, 8, sampler=DistributedSampler(part, world_size, rank))


def chained():
    parts = [RoundRobin(range(start, start + 48), chunk=24) for start in (0, 48)]
    return DataLoader(data.ChainDataset(parts), 8, num_workers=2)


def batch_sampler():
    sampler = data.BatchSampler(data.RandomSampler(Numbers(99)), 8, drop_last=True)
    return DataLoader(Numbers(99), batch_sampler=sampler)


def tensor_parallel(rank, world_size):
    sampler = DistributedSampler(Numbers(), world_size // 2, rank // 2)
    torch.manual_seed(rank // 2)
    return DataLoader(Numbers(), 8, sampler=sampler)


def evaluation(rank, world_size):
    names = [(str(uuid.uuid5(uuid.NAMESPACE_OID, str(index))),) for index in range(96)]
    return DataLoader(names, 8, sampler=DistributedSampler(names, world_size, rank, shuffle=False))


def seeded(seed=0, batch_size=8):
    sampler = DistributedSampler(range(96), seed=seed)
    return DataLoader(data.TensorDataset(torch.arange(96)), batch_size, sampler=sampler)


class Augmented(Numbers):
    def __getitem__(self, index):
        return index, torch.rand(2), np.random.rand(2), random.random()


def _seed_worker(worker):
    np.random.seed(torch.initial_seed() % 2**32)
    random.seed(torch.initial_seed() % 2**32)


def reproducible():
    return DataLoader(
        Augmented(),
        8,
        shuffle=True,
        num_workers=2,
        worker_init_fn=_seed_worker,
        generator=torch.Generator().manual_seed(0),
    )


class OwnGenerator(Numbers):
    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def __getitem__(self, index):
        return index, self.rng.random(2)


def _seed_own_generator(worker):
    info = data.get_worker_info()
    info.dataset.rng = np.random.default_rng(info.seed)


def own_generator(reseeded):
    start = _seed_own_generator if reseeded else None
    return DataLoader(OwnGenerator(), 8, shuffle=True, num_workers=2, worker_init_fn=start)


def _seed_high_half(worker):
    torch.manual_seed(torch.initial_seed() % 2**32 << 32 | worker)


def high_half_seeds(broken):
    """PyTorch ignores the high half of a seed, which is where Lightning put the epoch's."""
    start = _seed_high_half if broken else None
    return DataLoader(Numbers(), 8, shuffle=True, num_workers=2, worker_init_fn=start)
