"""Reads what a data set stores, without running any of its code but `len`."""

import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from .batches import SKIM, hash_of
from .patching import descends_from

_DEEPEST, _MOST_MEMBERS, _MOST_ITEMS = 3, 64, 1000
#: Their data sets have an epoch whether or not they shuffle, and say which they do.
_LIBRARIES = ("accelerate", "datasets", "litdata", "streaming", "torch", "webdataset")
_EPOCH = re.compile(r"_*(cur_|current_)?epoch(_id|_idx|_index)?")
_SHUFFLES = frozenset({"shuffle", "permutation", "randperm"})


def is_map_style(dataset: object) -> bool:
    kind = type(dataset)
    is_stream = descends_from(dataset, "IterableDataset")
    return not is_stream and hasattr(kind, "__getitem__") and hasattr(kind, "__len__")


def layers_of(dataset: object) -> list[Any]:
    """The data set, then the one that it wraps, and so on."""
    layers = [dataset]
    while len(layers) < 8 and (inner := _stored(layers[-1]).get("dataset")) is not None:
        layers.append(inner)
    return layers


def subset_indices(dataset: Any) -> np.ndarray[Any, Any] | None:
    """For a Subset, each sample's index in the whole data set. None if it repeats some."""
    indices = None
    while type(dataset).__name__ == "Subset" and descends_from(dataset, "Dataset"):
        own = np.asarray(dataset.indices)
        indices, dataset = own if indices is None else own[indices], dataset.dataset
    if indices is None or indices.dtype.kind not in "iu" or len(np.unique(indices)) < len(indices):
        return None
    return indices


def shuffles_itself(dataset: object) -> bool:
    """Whether a data set of the user's says so, keeps an epoch, or plainly calls a shuffle."""
    for layer in layers_of(dataset):
        if type(layer).__module__.partition(".")[0] in _LIBRARIES:
            continue
        stored = _stored(layer)
        if type(said := stored.get("shuffle", stored.get("_shuffle"))) is bool:
            return said
        if hasattr(type(layer), "set_epoch") or any(map(_EPOCH.fullmatch, stored)):
            return True
        code = getattr(getattr(type(layer), "__iter__", None), "__code__", None)
        has_a_switch = any(value is False for value in stored.values())
        if code and not _SHUFFLES.isdisjoint(code.co_names) and not has_a_switch:
            return True
    return False


def listing_of(dataset: Any) -> str:
    """A fingerprint that differs between ranks if each has been given other samples.

    It covers what has an item for each sample, such as a list of files. A data set with no such
    thing computes its samples, and so all its plain settings count.
    """
    if isinstance(fingerprint := _stored(dataset).get("_fingerprint"), str):  # Hugging Face's.
        return fingerprint
    size = len(dataset)
    members = [dataset, *_members_of(dataset)]
    parts = [
        member[:: max(size // SKIM, 1)]
        for member in members
        if (type(member) in (list, tuple, range) or _is_array(member)) and len(member) == size
    ]
    parts = [list(part) if type(part) is range else part for part in parts]
    settings = [member for member in members if type(member) in (int, str)]
    return f"{hash_of([size, parts or [settings, sorted(texts_of(dataset))]], SKIM):012x}"


def texts_of(dataset: object) -> frozenset[str]:
    """Its paths and names, which tell it from other data sets but seldom change with the epoch."""
    texts: set[str] = set()
    for member in _members_of(dataset, public=True):
        is_short_list = type(member) in (list, tuple) and len(member) <= _MOST_ITEMS
        items = member if is_short_list else [member]
        texts.update(str(item) for item in items if issubclass(type(item), str | os.PathLike))
    return frozenset(texts)


def _is_array(value: Any) -> bool:
    return descends_from(value, "ndarray", "Tensor") and value.ndim > 0


def _stored(owner: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(owner, "__dict__"))
    except AttributeError:
        return {}


def _members_of(owner: Any, depth: int = 0, *, public: bool = False) -> Iterator[Any]:
    if type(owner) in (list, tuple):
        members = list(owner) if len(owner) <= _MOST_MEMBERS else []
    elif isinstance(owner, type) or callable(owner):
        members = []
    else:
        stored = owner if type(owner) is dict and len(owner) <= _MOST_MEMBERS else _stored(owner)
        members = [v for k, v in stored.items() if not (public and str(k).startswith("_"))]
    for member in members:
        yield member
        if depth < _DEEPEST:
            yield from _members_of(member, depth + 1, public=public)
