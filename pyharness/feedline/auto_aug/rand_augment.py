"""RandAugment (Cubuk and others, 2019): a few augmentations at random, all of one strength."""

from collections.abc import Iterable, Sequence
from typing import Any

from feedline import fn
from feedline._engine.graph import DataNode
from feedline.auto_aug import _suites
from feedline.auto_aug import augmentations as a
from feedline.auto_aug._suites import Limit
from feedline.auto_aug.core import Augmentation, select, signed_bin


def _geometry(use_shape: bool, pixels: Limit, share: Limit) -> list[Augmentation]:
    shifts = _suites.translations(use_shape, pixels, share, (100, 100 / 224))
    return [*shifts, a.shear_x, a.shear_y, a.rotate]


def get_rand_augment_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[Augmentation]:
    """The 14 augmentations, each of which grows stronger with its bin."""
    suite = _geometry(use_shape, max_translate_abs, max_translate_rel)
    suite += [a.brightness, a.contrast, a.color, a.sharpness, a.posterize.augmentation((8, 4))]
    return [*suite, a.solarize, a.equalize, a.auto_contrast, a.identity]


def get_rand_augment_non_monotonic_suite(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> list[Augmentation]:
    """The same, with AutoAugment's magnitudes."""
    suite = _geometry(use_shape, max_translate_abs, max_translate_rel)
    suite += [*_suites.enhancements_about_one(), a.posterize, a.solarize.augmentation((0, 256))]
    return [*suite, a.equalize, a.auto_contrast, a.identity]


def rand_augment(
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    shape: DataNode | Sequence[int] | None = None,
    fill_value: int | None = 128,
    interp_type: Any = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: Iterable[str] | None = None,
) -> DataNode:
    """Applies `n` of the suite's augmentations, at the bin `m`, to each uint8 image or sequence.

    A shift is at most `max_translate_abs` pixels, by default 100. With `shape`, which starts with
    the height and the width, it is at most the share `max_translate_rel` of those. `fill_value`
    surrounds a warped image, and None repeats its edge. `excluded` names those to leave out.
    """
    make = get_rand_augment_suite if monotonic_mag else get_rand_augment_non_monotonic_suite
    suite = _suites.without(make(shape is not None, max_translate_abs, max_translate_rel), excluded)
    keywords = _suites.warp_keywords(shape, fill_value, interp_type)
    return apply_rand_augment(suite, data, n, m, num_magnitude_bins, seed, **keywords)


def apply_rand_augment(
    augmentations: Sequence[Augmentation],
    data: DataNode,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **keywords: Any,
) -> DataNode:
    """As `rand_augment`, with your own suite. Each augmentation gets the keywords that it names."""
    if n < 0 or m not in range(num_magnitude_bins):
        raise ValueError(
            f"`n` must be 0 or more and `m` a whole number from 0 to {num_magnitude_bins - 1}, "
            f"not {n} and {m}"
        )
    if not augmentations:
        raise ValueError("there is no augmentation to choose from")
    _suites.refuse_unused(augmentations, keywords)
    for_choice, for_sign, _ = _suites.seeds(seed)
    chosen = fn.random.choice(len(augmentations), shape=[n], seed=for_choice)
    bins = signed_bin(int(m), seed=for_sign, shape=[n])
    for step in range(n):
        how = {"magnitude_bin": bins[step], "num_magnitude_bins": num_magnitude_bins}
        data = select(augmentations, chosen[step], data, **how, **keywords)
    return data
