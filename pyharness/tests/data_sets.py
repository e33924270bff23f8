"""Data sets for the tests of feedline.DataLoader, where spawned workers can import them."""

import collections
import dataclasses
import random

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Record:
    name: str


SAMPLES = {
    "number": lambda i: i,
    "tuple": lambda i: (torch.full((2, 3), i / 3), i, f"é {i}"),
    "nested": lambda i: {"a": {"b": [np.arange(3) + i, 1.5]}, "p": Pair(i > 2, b"%d" % i)},
    "large": lambda i: [torch.full((90_000,), i, dtype=torch.bfloat16), np.full(40_000, i)],
    "strided": lambda i: (torch.arange(60_000).view(3, 100, 200) + i).permute(2, 0, 1)[::2],
    "odd": lambda i: collections.OrderedDict(empty=torch.zeros(0, 4), flag=torch.tensor(i > 1)),
}


class Plain:
    def __init__(self, size, kind="number"):
        self.size, self.kind = size, kind

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return SAMPLES[self.kind](range(self.size)[index])


class Batched(Plain):
    def __getitems__(self, indices):
        return [self[index] for index in reversed(indices)]


class Stream(IterableDataset):
    """Workers have shares of uneven length."""

    def __init__(self, size, kind="number"):
        self.size, self.kind = size, kind

    def __iter__(self):
        info = get_worker_info()
        mine = (i for i in range(self.size) if not info or i * i % 7 % info.num_workers == info.id)
        return map(SAMPLES[self.kind], mine)


def draws():
    return random.getrandbits(48), np.random.randint(2**48), int(torch.randint(2**48, ()))


class Drawing(Plain):
    def __getitem__(self, index):
        return torch.tensor([index, *draws()])


class DrawingStream(Stream):
    def __iter__(self):
        return (torch.tensor([index, *draws()]) for index in super().__iter__())


class Calling(Plain):
    def __init__(self, size, function):
        super().__init__(size)
        self.function = function

    def __getitem__(self, index):
        return self.function(index)


def rows(batches):
    return [row for batch in batches for row in batch.tolist()]


def lists(batches):
    return [batch.tolist() for batch in batches]


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(ours, torch.Tensor):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.equal(theirs)
    elif isinstance(ours, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert ours.flags.writeable
    elif isinstance(ours, dict):
        assert_same(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == theirs
