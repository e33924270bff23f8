"""Sees through PyTorch's Subset and ConcatDataset to the data sets that hold the samples."""

import bisect
import os
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import ConcatDataset, Subset

_FINGERPRINTED_SAMPLES = 256


def loads_like(dataset: object, stock: type) -> bool:
    """Whether it is of that class, and overrides nothing of how a sample is found."""
    kind = type(dataset)
    methods = "__getitem__", "__getitems__", "__getattribute__"
    return (
        issubclass(kind, stock)
        and all(getattr(kind, name, None) is getattr(stock, name, None) for name in methods)
        and "__getitems__" not in vars(dataset)
    )


def leaves_of(dataset: Any) -> Iterator[Any]:
    if loads_like(dataset, Subset):
        yield from leaves_of(dataset.dataset)
    elif loads_like(dataset, ConcatDataset):
        for part in dataset.datasets:
            yield from leaves_of(part)
    else:
        yield dataset


class Locator:
    """Finds the leaf that holds a sample, and the sample's index there."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._subset = Locator(dataset.dataset) if loads_like(dataset, Subset) else None
        joined = dataset.datasets if loads_like(dataset, ConcatDataset) else ()
        self._parts = [Locator(part) for part in joined]

    def __call__(self, index: Any) -> tuple[Any, Any]:
        if self._subset is not None:
            return self._subset(self._dataset.indices[index])
        if not self._parts:
            return self._dataset, index
        ends = self._dataset.cumulative_sizes
        index = range(ends[-1])[index]
        part = bisect.bisect_right(ends, index)
        return self._parts[part](index - (ends[part - 1] if part else 0))


def takes_batches(dataset: Any) -> bool:
    """Whether it has a `__getitems__` that does more than ask for each sample."""
    while loads_like(dataset, Subset):
        dataset = dataset.dataset
    return bool(getattr(dataset, "__getitems__", None))


def classes_of(dataset: Any) -> NDArray[np.int32]:
    if not all(hasattr(leaf, "targets") for leaf in leaves_of(dataset)):
        raise ValueError(
            'weights="balanced" needs a data set with `targets`, as an ImageFolder has; give the '
            "order a weight for each sample"
        )
    places = map(Locator(dataset), range(len(dataset)))
    return np.array([int(leaf.targets[index]) for leaf, index in places], np.int32)


class Description:
    """Tells data sets apart by their length and some of their files' names, wherever those lie."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._known = -1, "of no length"

    def __str__(self) -> str:
        # Accelerate saves a state at every step.
        if hasattr(type(self._dataset), "__len__") and len(self._dataset) != self._known[0]:
            self._known = len(self._dataset), _describe(self._dataset)
        return self._known[1]


def _describe(dataset: Any) -> str:
    size = len(dataset)
    if not all(map(is_folder, leaves_of(dataset))):
        return f"{size} samples"
    places = map(Locator(dataset), range(0, size, size // _FINGERPRINTED_SAMPLES + 1))
    names = b"/".join(os.path.basename(os.fsencode(str(leaf.samples[i][0]))) for leaf, i in places)
    return f"{size} files, whose names have the checksum {zlib.crc32(names):08x}"


def is_folder(dataset: object) -> bool:
    """Whether it is a DatasetFolder that loads in the stock way. torchvision need not be there."""
    for kind in type(dataset).__mro__:
        if (kind.__module__, kind.__name__) == ("torchvision.datasets.folder", "DatasetFolder"):
            members = "samples", "loader", "transform", "target_transform"
            return (
                loads_like(dataset, kind)
                and vars(kind)["__getitem__"].__module__ == kind.__module__
                and not any(hasattr(type(dataset), name) for name in members)
            )
    return False
