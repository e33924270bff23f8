"""TrivialAugment (Müller and Hutter, 2021): one augmentation at random, of a random strength."""

from collections.abc import Iterable, Sequence
from typing import Any

from feedline import fn
from feedline._engine.graph import DataNode
from feedline.auto_aug import _suites
from feedline.auto_aug import augmentations as a
from feedline.auto_aug._suites import Limit
from feedline.auto_aug.core import Augmentation, select, signed_bin


def get_trivial_augment_wide_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[Augmentation]:
    """The 14 augmentations, with the paper's wide ranges."""
    enhancements = a.brightness, a.contrast, a.color, a.sharpness
    return [
        *_suites.translations(use_shape, max_translate_abs, max_translate_rel, (32, 1)),
        *(each.augmentation((0, 0.99)) for each in (a.shear_x, a.shear_y)),
        a.rotate.augmentation((0, 135)),
        *(each.augmentation((0.01, 0.99)) for each in enhancements),
        a.posterize.augmentation((8, 2)),
        *(a.solarize, a.equalize, a.auto_contrast, a.identity),
    ]


def trivial_augment_wide(
    data: DataNode,
    num_magnitude_bins: int = 31,
    shape: DataNode | Sequence[int] | None = None,
    fill_value: int | None = 128,
    interp_type: Any = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
    excluded: Iterable[str] | None = None,
) -> DataNode:
    """Its arguments are those of `rand_augment`. By default a shift is at most 32 pixels."""
    suite = get_trivial_augment_wide_suite(shape is not None, max_translate_abs, max_translate_rel)
    keywords = _suites.warp_keywords(shape, fill_value, interp_type)
    suite = _suites.without(suite, excluded)
    return apply_trivial_augment(suite, data, num_magnitude_bins, seed, **keywords)


def apply_trivial_augment(
    augmentations: Sequence[Augmentation],
    data: DataNode,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **keywords: Any,
) -> DataNode:
    """As `trivial_augment_wide`, with your own suite."""
    if not augmentations or num_magnitude_bins < 1:
        raise ValueError("there must be an augmentation and a bin to choose from")
    _suites.refuse_unused(augmentations, keywords)
    for_choice, for_sign, for_bin = _suites.seeds(seed)
    drawn = signed_bin(fn.random.choice(num_magnitude_bins, seed=for_bin), seed=for_sign)
    chosen = fn.random.choice(len(augmentations), seed=for_choice)
    how = {"magnitude_bin": drawn, "num_magnitude_bins": num_magnitude_bins}
    result: DataNode = select(augmentations, chosen, data, **how, **keywords)
    return result
