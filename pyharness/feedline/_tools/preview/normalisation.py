"""Finds the mean and deviation that a DataLoader's images were normalised with, and undoes them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from feedline._tools.common.data_loaders import DataLoader
from feedline._tools.preview.images import Samples, possible_layouts


class Normalisation(NamedTuple):
    mean: Sequence[float]
    std: Sequence[float]
    #: Whether a transform of the loader's has these values. Otherwise they are only usual ones.
    is_stated: bool = False


_USUAL = (
    Normalisation((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),  # ImageNet's.
    Normalisation(
        (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
    ),  # CLIP's.
    Normalisation((0.5,), (0.5,)),
)
#: Where data sets and transforms keep other data sets and transforms.
_HOLDERS = ("dataset", "datasets", "transform", "transforms")
_MOST_DEPTH = 8
#: A list under one of those names may be the samples themselves.
_MOST_HELD = 64


def normalisations_of(loader: DataLoader) -> list[Normalisation]:
    """The candidates, likeliest first."""
    return [*_stated(loader, _MOST_DEPTH), *_USUAL]


def _stated(owner: Any, depth: int) -> Iterator[Normalisation]:
    mean, std = getattr(owner, "mean", None), getattr(owner, "std", None)
    with suppress(TypeError, ValueError):  # They may be anything, such as methods.
        if mean is not None and std is not None:
            yield Normalisation(
                np.ravel(mean).astype(float).tolist(),
                np.ravel(std).astype(float).tolist(),
                is_stated=True,
            )
    for name in _HOLDERS if depth else ():
        held: Any = getattr(owner, name, None)
        for each in held[:_MOST_HELD] if type(held) in (list, tuple) else [held]:
            if each is not None:
                yield from _stated(each, depth - 1)


def without_normalisation(samples: Samples, candidates: Sequence[Normalisation]) -> Samples:
    """As bytes, by the first candidate that the values bear out. With none, as they are."""
    layouts = possible_layouts(samples)
    if len(layouts) != 1 or samples[0].dtype.kind != "f":
        return samples
    if all(each.min() >= 0 and each.max() <= 1 for each in samples):
        # They are far likelier not to be normalised than to be bright everywhere.
        candidates = [each for each in candidates if each.is_stated]
    shape, axis = ((-1, 1, 1), 0) if layouts == ["CHW"] else ((-1,), 2)
    for mean, std, is_stated in candidates:
        if not all({len(mean), len(std)} <= {1, each.shape[axis]} for each in samples):
            continue
        scale = 255 if max(mean) <= 1 else 1
        levels = [
            (each * np.reshape(std, shape) + np.reshape(mean, shape)) * scale for each in samples
        ]
        if all(_is_in_range(each) and (is_stated or _is_whole(each)) for each in levels):
            return [np.rint(np.nan_to_num(each).clip(0, 255)).astype(np.uint8) for each in levels]
    return samples


def _is_in_range(levels: NDArray[Any]) -> bool:
    """Resizing overshoots a little, and noise or erasing may put some values anywhere."""
    return bool(np.mean((levels > -8) & (levels < 263)) > 0.75)


def _is_whole(levels: NDArray[Any]) -> bool:
    """Only the right mean and deviation lead back to the whole numbers of a decoded image."""
    return bool(np.mean(np.abs(levels - np.rint(levels)) < 0.01) > 0.5)
