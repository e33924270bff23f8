"""What each of the transforms that timm's `create_transform` makes does, as steps."""

import math
from collections.abc import Callable
from typing import Any

from feedline._transforms import steps
from feedline._transforms.steps import Image, NotNative, Step

CONVERSIONS = frozenset({"MaybePILToTensor", "MaybeToTensor"})

#: timm's magnitudes count in tenths of an operation's usual range.
_FULL_MAGNITUDE = 10
_ENHANCING = {"offset": 0.1, "scale": 1.8}
_ENHANCING_EITHER_WAY = {"offset": 1, "scale": 0.9, "signed": True, "least": 0.1}
_ENHANCEMENTS = {
    "Brightness": "brightness",
    "Color": "saturation",
    "Contrast": "contrast",
    "Sharpness": "sharpness",
}
#: By name: the step, and the line from a share of the full magnitude to the step's amount.
_TONINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "AutoContrast": ("stretch_contrast", {}),
    "Desaturate": ("saturation", {"offset": 0.5, "scale": -0.5, "least": 0}),
    "Equalize": ("equalize", {}),
    "Invert": ("invert", {}),
    "Posterize": ("posterize", {"scale": 4, "truncated": True}),
    "PosterizeIncreasing": ("posterize", {"offset": 4, "scale": -4, "truncated": True}),
    "PosterizeOriginal": ("posterize", {"offset": 4, "scale": 4, "truncated": True}),
    "Solarize": ("solarize", {"scale": 256, "truncated": True}),
    "SolarizeAdd": ("lift_shadows", {"scale": 110, "truncated": True}),
    "SolarizeIncreasing": ("solarize", {"offset": 256, "scale": -256, "truncated": True}),
    **{name: (kind, _ENHANCING) for name, kind in _ENHANCEMENTS.items()},
    **{f"{name}Increasing": (kind, _ENHANCING_EITHER_WAY) for name, kind in _ENHANCEMENTS.items()},
}


def _with_any_filter(step: Step, interpolation: Any, *, for_warp: bool = False) -> Step:
    """timm draws the filter if it is given several."""
    several = interpolation if isinstance(interpolation, list | tuple) else [interpolation]
    options = [step | {"filter": steps.filter_of(each, for_warp=for_warp)} for each in several]
    return options[0] if len(options) == 1 else steps.choose(options)


def _random_resized_crop(transform: Any, image: Image) -> list[Step]:
    image.require_pillow()
    resize = {"do": "resize", "size": steps.pair(transform.size), "like": steps.LIKE_PILLOW}
    window = steps.random_window(transform.scale, transform.ratio)
    return [window, _with_any_filter(resize, transform.interpolation)]


def _resize_keeping_ratio(transform: Any, image: Image) -> list[Step]:
    image.require_pillow()
    if transform.random_scale_prob or transform.random_aspect_prob:
        raise NotNative("the engine lacks its random scale and ratio")
    fit = {"do": "fit", "size": steps.pair(transform.size), "inside": transform.longest}
    return [_with_any_filter(fit | {"like": steps.LIKE_PILLOW}, transform.interpolation)]


def _center_crop_or_pad(transform: Any, image: Image) -> list[Step]:
    frame = steps.framing(image, transform.padding_mode, transform.fill)
    return [{"do": "center_crop", "size": steps.pair(transform.size), **frame}]


def _level_of(operation: Any) -> dict[str, Any]:
    mean = operation.magnitude / _FULL_MAGNITUDE
    deviation = operation.magnitude_std / _FULL_MAGNITUDE
    highest = (operation.magnitude_max or _FULL_MAGNITUDE) / _FULL_MAGNITUDE
    if operation.name == "SolarizeAdd":
        highest = min(highest, 128.5 / 110)  # It adds no more than 128.
    limits = {"lowest": 0, "highest": highest}
    if deviation == math.inf:
        return {"law": "uniform", "of": [0, mean], **limits}
    return {"law": "normal", "of": [mean, max(deviation, 0)], **limits}


def _warp(operation: Any, image: Image) -> Step:
    name = operation.name
    scale: float
    if name == "Rotate":
        kind, scale = "rotate", 30
    elif name in ("ShearX", "ShearY"):
        kind, scale = "shear", 0.3
    elif name in ("TranslateX", "TranslateY"):
        kind, scale = "shift", operation.hparams["translate_const"]
    elif name in ("TranslateXRel", "TranslateYRel"):
        kind, scale = "shift", operation.hparams.get("translate_pct", 0.45)
    else:
        raise NotNative(f"the engine lacks its operation {name}")
    step = {
        "do": kind,
        "amount": _level_of(operation) | {"scale": scale, "signed": True},
        "fill": image.levels_of(operation.kwargs["fillcolor"]),
        "vertically": "Y" in name,
        "relative": name.endswith("Rel"),
        "whole": False,
    }
    return _with_any_filter(step, operation.kwargs["resample"], for_warp=True)


def _operation(operation: Any, image: Image) -> Step:
    image.require_pillow()
    # A project may put functions of its own in timm's tables.
    parts = (
        type(operation),
        operation.aug_fn,
        getattr(operation.level_fn, "func", operation.level_fn),
    )
    if not all(part is None or part.__module__.startswith("timm.") for part in parts):
        raise NotNative("one of its operations is not timm's own")
    if operation.name in _TONINGS:
        kind, line = _TONINGS[operation.name]
        step = {"do": kind, "amount": _level_of(operation) | line}
    else:
        step = _warp(operation, image)
    return steps.maybe(min(operation.prob, 1), [step])


def _rand_augment(transform: Any, image: Image) -> list[Step]:
    options = [_operation(operation, image) for operation in transform.ops]
    weights = transform.choice_weights
    return [steps.choose(options, transform.num_layers, replace=weights is None, weights=weights)]


def _auto_augment(transform: Any, image: Image) -> list[Step]:
    policies = ([_operation(each, image) for each in policy] for policy in transform.policy)
    return [steps.choose([steps.sequence(policy) for policy in policies])]


def _random_erasing(transform: Any, image: Image) -> list[Step]:
    if str(transform.device) != "cpu":
        raise NotNative("its device is not the CPU")
    paint = "channel_noise" if transform.rand_color else "values"
    return [
        {
            "do": "erase",
            "chance": float(transform.probability),
            "fewest": transform.min_count,
            "most": transform.max_count,
            "area": [transform.min_area, transform.max_area],
            "ratio": [*map(math.exp, transform.log_aspect_ratio)],
            "paint": "pixel_noise" if transform.per_pixel else paint,
            "values": [0] * 3,
        }
    ]


TRANSLATORS: dict[str, Callable[[Any, Image], list[Step]]] = {
    "AutoAugment": _auto_augment,
    "CenterCropOrPad": _center_crop_or_pad,
    "RandAugment": _rand_augment,
    "RandomErasing": _random_erasing,
    "RandomResizedCropAndInterpolation": _random_resized_crop,
    "ResizeKeepRatio": _resize_keeping_ratio,
}
