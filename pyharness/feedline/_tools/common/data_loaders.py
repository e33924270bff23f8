"""PyTorch's DataLoaders, and the samples in their batches. It does not import PyTorch."""

import dataclasses
import sys
from collections.abc import Mapping
from numbers import Number
from typing import Any, TypeAlias

#: A `torch.utils.data.DataLoader`, or an instance of a subclass.
DataLoader: TypeAlias = Any


def is_data_loader(value: object) -> bool:
    data = sys.modules.get("torch.utils.data")
    return data is not None and isinstance(value, data.DataLoader)


def stated_batch_size(loader: DataLoader) -> int | None:
    """A batch may be shorter. A batch sampler of the user's need not state one."""
    size = loader.batch_size or getattr(loader.batch_sampler, "batch_size", None)
    return size if isinstance(size, int) else None


def fields_of(value: object) -> dict[str, Any]:
    """What a container holds, by key, attribute or position. Anything else has no fields."""
    if isinstance(value, Mapping):
        return {str(key): each for key, each in value.items()}
    if isinstance(value, list | tuple):
        names = getattr(value, "_fields", range(len(value)))
        return {str(name): each for name, each in zip(names, value, strict=True)}
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if is_array(value) or is_picture(value):
        return {}
    return {key: each for key, each in getattr(value, "__dict__", {}).items() if key[:1] != "_"}


def is_array(value: object) -> bool:
    return hasattr(value, "ndim") and hasattr(value, "dtype")


def is_picture(value: object) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def lists_samples(value: object, size: int | None) -> bool:
    """Whether it is a list or a tuple with an item for each sample, and not one for each field.

    Samples are alike, and `size` of them make a full batch. Fields may be alike too, as two views
    of the same images are, but then each is a batch itself.
    """
    if not isinstance(value, list | tuple) or hasattr(value, "_fields") or not value:
        return False
    first = value[0]
    if not all(_are_alike(first, each) for each in value[1:4]):
        return False
    if isinstance(value, tuple) and isinstance(first, tuple) and _are_images(first):
        return False  # As `tuple(zip(*samples))` makes of images and their masks.
    if is_array(first) and first.ndim == 4:
        return len(value) == size != len(first)  # Clips of video, if not batches of images.
    return len(value) == size or not (size and samples_in(first, size) == size != _channels(first))


def samples_in(batch: Any, size: int | None, depth: int = 8) -> int | None:
    """Goes by the first field that tells. `size` is the loader's stated one."""
    if is_array(batch):
        return len(batch) if batch.ndim else None
    if lists_samples(batch, size):
        return len(batch)
    fields = fields_of(batch).values() if depth else ()  # An object may refer to itself.
    return next(filter(None, (samples_in(each, size, depth - 1) for each in fields)), None)


def _channels(value: Any) -> int | None:
    """The first size of what may be one CHW image."""
    return len(value) if is_array(value) and value.ndim == 3 and len(value) in (1, 3) else None


def _are_images(values: tuple[Any, ...]) -> bool:
    return all(is_picture(each) or (is_array(each) and each.ndim == 3) for each in values)


def _are_alike(one: Any, other: Any) -> bool:
    """As the samples of one batch are, whatever their sizes."""
    if is_array(one) and is_array(other):
        return bool(one.ndim == other.ndim and one.dtype == other.dtype)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return not (one and other) or _are_alike(one[0], other[0])
    if isinstance(one, Number) and isinstance(other, Number):
        return True
    return type(one) is type(other) or (is_picture(one) and is_picture(other))
