"""Turns images of any layout and range into RGB bytes."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from feedline._tools.common.errors import CommandError

Layout = Literal["HWC", "CHW"]
Samples = Sequence[NDArray[Any]]

_CHANNEL_AXES: dict[Layout, int] = {"HWC": 2, "CHW": 0}


def are_numbers(samples: Samples) -> bool:
    return all(each.dtype.kind in "buif" for each in samples)


def possible_layouts(samples: Samples) -> list[Layout]:
    return [
        layout
        for layout, axis in _CHANNEL_AXES.items()
        if all(each.ndim == 3 and each.size and each.shape[axis] in (1, 3, 4) for each in samples)
        and are_numbers(samples)
    ]


def to_rgb(samples: Samples, layout: str, bgr: bool) -> list[NDArray[np.uint8]]:
    """A fourth channel is padding or alpha, and is left out."""
    if all(each.ndim == 2 and each.size for each in samples):
        samples, layout = [each[..., None] for each in samples], "HWC"
    possible = [each for each in possible_layouts(samples) if layout in ("", each)]
    if not possible:
        raise CommandError(
            f"samples of shape {samples[0].shape} are not {layout or 'HWC or CHW'} images of 1, 3 "
            "or 4 channels; name another output with --images"
        )
    if len(possible) > 1:
        raise CommandError(f"images of shape {samples[0].shape} may be HWC or CHW; give --layout")
    images = [np.moveaxis(each, _CHANNEL_AXES[possible[0]], 2) for each in samples]
    images = [each[..., :3] if each.shape[2] > 1 else each.repeat(3, 2) for each in images]
    return [each[..., ::-1] if bgr else each for each in _to_bytes(images)]


def _to_bytes(images: Samples) -> Samples:
    if images[0].dtype == np.uint8:
        return images
    images = [np.nan_to_num(each.astype(np.float32), posinf=0, neginf=0) for each in images]
    low = np.min([each.min((0, 1)) for each in images], 0)
    high = np.max([each.max((0, 1)) for each in images], 0)
    if low.min() >= 0 and high.max() <= 255:
        low, high = 0, 1 if high.max() <= 1 else 255
    # Otherwise this undoes any mean and deviation, as a batch of photographs spans black to white.
    scale = 255 / np.maximum(high - low, 1e-6)
    return [np.rint((each - low) * scale).astype(np.uint8) for each in images]
