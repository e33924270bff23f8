"""What the three schemes share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from feedline.auto_aug import augmentations as a
from feedline.auto_aug.core import Augmentation

#: One number, or one for the height and one for the width.
Limit: TypeAlias = float | Sequence[float] | None


def translations(
    use_shape: bool, pixels: Limit, share: Limit, usual: tuple[float, float]
) -> list[Augmentation]:
    """Across and down. `usual` has the default limits in pixels and as a share."""
    if (pixels if use_shape else share) is not None:
        raise ValueError("give `max_translate_rel` with a `shape`, and `max_translate_abs` without")
    limit = share if use_shape else pixels
    down, across = np.broadcast_to(usual[use_shape] if limit is None else limit, 2).tolist()
    both = (a.translate_x, a.translate_y)
    x, y = both if use_shape else (a.translate_x_no_shape, a.translate_y_no_shape)
    return [
        x.augmentation((0, across), name="translate_x"),
        y.augmentation((0, down), name="translate_y"),
    ]


def enhancements_about_one() -> list[Augmentation]:
    """As in AutoAugment, whose middle bin changes nothing."""
    plain = [
        each.augmentation((0.1, 1.9), False, None) for each in (a.brightness, a.contrast, a.color)
    ]
    return [*plain, a.sharpness.augmentation((0.1, 1.9), False, a.sharpness_kernel_shifted)]


def without(suite: Sequence[Augmentation], excluded: Iterable[str] | None) -> list[Augmentation]:
    names, unwanted = (
        [each.name for each in suite],
        set([excluded] if isinstance(excluded, str) else excluded or ()),
    )
    if unknown := unwanted - set(names):
        raise ValueError(f"`excluded` has {sorted(unknown)}, but the augmentations are {names}")
    return [each for each in suite if each.name not in unwanted]


def warp_keywords(shape: Any, fill_value: int | None, interp_type: Any) -> dict[str, Any]:
    keywords = {"fill_value": fill_value, "interp_type": interp_type}
    return keywords if shape is None else keywords | {"shape": shape}


def refuse_unused(suite: Iterable[Augmentation], keywords: Mapping[str, Any]) -> None:
    used = {"shape", "fill_value", "interp_type"}.union(*(each.keywords for each in suite))
    if unused := keywords.keys() - used:
        raise TypeError(f"none of the augmentations takes {sorted(unused)}")


def seeds(seed: int | None) -> list[int | None]:
    """Three, since operators with one seed draw the same numbers."""
    if seed is None:
        return [None] * 3
    return [(3 * seed + k) % 2**62 - 2**62 * (seed < 0) for k in range(3)]
