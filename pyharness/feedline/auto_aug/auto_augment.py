"""AutoAugment (Cubuk and others, 2018): policies that were found by search."""

from collections.abc import Sequence
from typing import Any

from feedline import fn
from feedline._engine import graph
from feedline._engine.graph import DataNode
from feedline.auto_aug import _suites
from feedline.auto_aug import augmentations as a
from feedline.auto_aug._suites import Limit
from feedline.auto_aug.core import Policy, select, signed_bin

# The published policies, without the steps whose chance is 0. A step is an augmentation, its chance
# and its bin.
_IMAGE_NET = """
    equalize 0.8, shear_y 0.8 4; color 0.4 9, equalize 0.6;
    color 0.4 1, rotate 0.6 8; solarize 0.8 3, equalize 0.4;
    solarize 0.4 2, solarize 0.6 2; color 0.2 0, equalize 0.8;
    equalize 0.4, solarize_add 0.8 3; shear_x 0.2 9, rotate 0.6 8;
    color 0.6 1, equalize 1; invert 0.4, rotate 0.6 0;
    equalize 1, shear_y 0.6 3; color 0.4 7, equalize 0.6;
    posterize 0.4 6, auto_contrast 0.4; solarize 0.6 8, color 0.6 9;
    solarize 0.2 4, rotate 0.8 9; rotate 1 7, translate_y 0.8 9;
    solarize 0.8 4; shear_y 0.8 0, color 0.6 4;
    color 1 0, rotate 0.6 2; equalize 0.8;
    equalize 1, auto_contrast 0.6; shear_y 0.4 7, solarize_add 0.6 7;
    posterize 0.8 2, solarize 0.6 10; solarize 0.6 8, equalize 0.6;
    color 0.8 6, rotate 0.4 5
"""
_REDUCED_IMAGE_NET = """
    posterize 0.4 8, rotate 0.6 9; solarize 0.6 5, auto_contrast 0.6;
    equalize 0.8, equalize 0.6; posterize 0.6 7, posterize 0.6 6;
    equalize 0.4, solarize 0.2 4; equalize 0.4, rotate 0.8 8;
    solarize 0.6 3, equalize 0.6; posterize 0.8 5, equalize 1;
    rotate 0.2 3, solarize 0.6 8; equalize 0.6, posterize 0.4 6;
    rotate 0.8 8, color 0.4 0; rotate 0.4 9, equalize 0.6;
    equalize 0.8; invert 0.6, equalize 1;
    color 0.6 4, contrast 1 8; rotate 0.8 8, color 1 2;
    color 0.8 8, solarize 0.8 7; sharpness 0.4 7, invert 0.6;
    shear_x 0.6 5, equalize 1; color 0.4 0, equalize 0.6;
    equalize 0.4, solarize 0.2 4; solarize 0.6 5, auto_contrast 0.6;
    invert 0.6, equalize 1; color 0.6 4, contrast 1 8;
    equalize 0.8, equalize 0.6
"""
_REDUCED_CIFAR10 = """
    invert 0.1, contrast 0.2 6; rotate 0.7 2, translate_x 0.3 9;
    sharpness 0.8 1, sharpness 0.9 3; shear_y 0.5 8, translate_y 0.7 9;
    auto_contrast 0.5, equalize 0.9; shear_y 0.2 7, posterize 0.3 7;
    color 0.4 3, brightness 0.6 7; sharpness 0.3 9, brightness 0.7 9;
    equalize 0.6, equalize 0.5; contrast 0.6 7, sharpness 0.6 5;
    color 0.7 7, translate_x 0.5 8; equalize 0.3, auto_contrast 0.4;
    translate_y 0.4 3, sharpness 0.2 6; brightness 0.9 6, color 0.2 8;
    solarize 0.5 2; equalize 0.2, auto_contrast 0.6;
    equalize 0.2, equalize 0.6; color 0.9 9, equalize 0.6;
    auto_contrast 0.8, solarize 0.2 8; brightness 0.1 3, color 0.7 0;
    solarize 0.4 5, auto_contrast 0.9; translate_y 0.9 9, translate_y 0.7 9;
    auto_contrast 0.9, solarize 0.8 3; equalize 0.8, invert 0.1;
    translate_y 0.7 9, auto_contrast 0.9
"""
_SVHN = """
    shear_x 0.9 4, invert 0.2; shear_y 0.9 8, invert 0.7;
    equalize 0.6, solarize 0.6 6; invert 0.9, equalize 0.6;
    equalize 0.6, rotate 0.9 3; shear_x 0.9 4, auto_contrast 0.8;
    shear_y 0.9 8, invert 0.4; shear_y 0.9 5, solarize 0.2 6;
    invert 0.9, auto_contrast 0.8; equalize 0.6, rotate 0.9 3;
    shear_x 0.9 4, solarize 0.3 3; shear_y 0.8 8, invert 0.7;
    equalize 0.9, translate_y 0.6 6; invert 0.9, equalize 0.6;
    contrast 0.3 3, rotate 0.8 4; invert 0.8;
    shear_y 0.7 6, solarize 0.4 8; invert 0.6, rotate 0.8 4;
    shear_y 0.3 7, translate_x 0.9 3; shear_x 0.1 6, invert 0.6;
    solarize 0.7 2, translate_y 0.6 7; shear_y 0.8 4, invert 0.8;
    shear_x 0.7 9, translate_y 0.8 3; shear_y 0.8 5, auto_contrast 0.7;
    shear_x 0.7 2, invert 0.1
"""


def _policy(name: str, text: str, use_shape: bool, pixels: Limit, share: Limit) -> Policy:
    suite = _suites.translations(use_shape, pixels, share, (250, 1))
    suite += [*_suites.enhancements_about_one(), a.shear_x, a.shear_y, a.rotate, a.posterize]
    suite += [a.solarize.augmentation((0, 256)), a.solarize_add, a.invert, a.equalize]
    by_name = {each.name: each for each in [*suite, a.auto_contrast]}

    def step(kind: str, chance: str, index: str | None = None) -> Any:
        return by_name[kind], float(chance), None if index is None else int(index)

    steps = ([step(*words.split()) for words in part.split(",")] for part in text.split(";"))
    return Policy(name, 11, steps)


def get_image_net_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    """The one that EfficientNet was trained with."""
    return _policy("ImageNetPolicy", _IMAGE_NET, use_shape, max_translate_abs, max_translate_rel)


def get_reduced_image_net_policy() -> Policy:
    return _policy("ReducedImageNetPolicy", _REDUCED_IMAGE_NET, False, None, None)


def get_reduced_cifar10_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    limits = max_translate_abs, max_translate_rel
    return _policy("ReducedCifar10Policy", _REDUCED_CIFAR10, use_shape, *limits)


def get_svhn_policy(
    use_shape: bool = False, max_translate_abs: Limit = None, max_translate_rel: Limit = None
) -> Policy:
    return _policy("SvhnPolicy", _SVHN, use_shape, max_translate_abs, max_translate_rel)


def auto_augment(
    data: DataNode,
    policy_name: str = "image_net",
    shape: DataNode | Sequence[int] | None = None,
    fill_value: int | None = 128,
    interp_type: Any = None,
    max_translate_abs: Limit = None,
    max_translate_rel: Limit = None,
    seed: int | None = None,
) -> DataNode:
    """Applies "image_net", "reduced_image_net", "reduced_cifar10" or "svhn".

    The other arguments are those of `rand_augment`. By default a shift is at most 250 pixels.
    """
    texts = {"image_net": _IMAGE_NET, "reduced_image_net": _REDUCED_IMAGE_NET}
    texts |= {"reduced_cifar10": _REDUCED_CIFAR10, "svhn": _SVHN}
    if policy_name not in texts:
        raise ValueError(f"`policy_name` must be one of {list(texts)}, not {policy_name!r}")
    limits = max_translate_abs, max_translate_rel
    policy = _policy(policy_name, texts[policy_name], shape is not None, *limits)
    keywords = _suites.warp_keywords(shape, fill_value, interp_type)
    return apply_auto_augment(policy, data, seed, **keywords)


def auto_augment_image_net(data: DataNode, *arguments: Any, **keywords: Any) -> DataNode:
    return auto_augment(data, "image_net", *arguments, **keywords)


def apply_auto_augment(
    policy: Policy, data: DataNode, seed: int | None = None, **keywords: Any
) -> DataNode:
    """As `auto_augment`, with your own policy. An augmentation gets the keywords it names."""
    if not policy.sub_policies:
        raise ValueError(f"{policy.name} has no sub-policy to choose from")
    _suites.refuse_unused((step[0] for steps in policy.sub_policies for step in steps), keywords)
    length = max(map(len, policy.sub_policies))
    for_choice, for_sign, for_chance = _suites.seeds(seed)
    chosen = fn.random.choice(len(policy.sub_policies), seed=for_choice)
    signs = fn.random.coin_flip(shape=[length], seed=for_sign)
    lots = fn.random.uniform(range=[0, 1], shape=[length], seed=for_chance)
    for at in range(length):
        steps = [own[at] if at < len(own) else (a.identity, 0, 0) for own in policy.sub_policies]
        suite = list(dict.fromkeys([a.identity, *(step[0] for step in steps)]))
        table = [(suite.index(each), index or 0) for each, _, index in steps]
        row = graph.as_node(table)[chosen]
        is_applied = lots[at] < graph.as_node([float(step[1]) for step in steps])[chosen]
        how = {"magnitude_bin": signed_bin(row[1], signs[at]), **keywords}
        bins = policy.num_magnitude_bins
        data = select(suite, row[0] * is_applied, data, num_magnitude_bins=bins, **how)
    return data
