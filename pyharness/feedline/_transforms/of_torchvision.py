"""What each of torchvision's transforms does, v1 or v2, as steps."""

from collections.abc import Callable
from typing import Any

from feedline._transforms import steps
from feedline._transforms.steps import Image, NotNative, Step

_NO_LIMIT = 2**28
#: They change each value by itself, so running them on all 256 levels tells all that they do.
CONVERSIONS = frozenset(
    {
        "ConvertImageDtype",
        "Normalize",
        "PILToTensor",
        "ToDtype",
        "ToImage",
        "ToPureTensor",
        "ToTensor",
    }
)


def is_v2(transform: object) -> bool:
    return ".v2." in type(transform).__module__


def _resizing(transform: Any, image: Image) -> Step:
    name = steps.filter_of(transform.interpolation)
    if is_v2(transform) and image.holds_levels() and transform.antialias and name != "nearest":
        return {"filter": name, "like": "torch"}
    image.require_pillow()
    return {"filter": name, "like": steps.LIKE_PILLOW}


def _resize(transform: Any, image: Image) -> list[Step]:
    size, longest = transform.size, transform.max_size
    if isinstance(size, list | tuple) and len(size) == 2:
        if longest is not None:
            raise NotNative("it has both two sides and a `max_size`")
        return [{"do": "resize", "size": steps.pair(size), **_resizing(transform, image)}]
    shorter = 0 if size is None else steps.pair(size)[0]
    if longest is not None and longest <= shorter:
        raise NotNative("its `max_size` is not above its size")
    sides = {"shorter": shorter, "longest": longest or _NO_LIMIT}
    return [{"do": "scale", **sides, **_resizing(transform, image)}]


def _random_resized_crop(transform: Any, image: Image) -> list[Step]:
    resize = {"do": "resize", "size": steps.pair(transform.size), **_resizing(transform, image)}
    return [steps.random_window(transform.scale, transform.ratio), resize]


def _center_crop(transform: Any, image: Image) -> list[Step]:
    return [{"do": "center_crop", "size": steps.pair(transform.size), **steps.framing(image)}]


def _padding(padding: Any, frame: Step) -> Step:
    sides = list(padding) if isinstance(padding, list | tuple) else [padding]
    if len(sides) not in (1, 2, 4) or not all(type(side) is int and side >= 0 for side in sides):
        raise NotNative("its padding is negative, or not in whole numbers")
    names = "left", "top", "right", "bottom"
    return {"do": "pad", **dict(zip(names, sides * (4 // len(sides)), strict=True)), **frame}


def _pad(transform: Any, image: Image) -> list[Step]:
    frame = steps.framing(image, transform.padding_mode, transform.fill)
    return [_padding(transform.padding, frame)]


def _random_crop(transform: Any, image: Image) -> list[Step]:
    padding, pads, border = transform.padding, bool(transform.pad_if_needed), transform.padding_mode
    frame = steps.framing(image, border if padding or pads else "edge", transform.fill)
    crop = {"do": "random_crop", "size": steps.pair(transform.size), "pads": pads, **frame}
    if not padding:
        return [crop]
    if is_v2(transform):
        if pads and border in ("reflect", "symmetric"):
            raise NotNative("it mirrors the image for both `padding` and `pad_if_needed`")
        left, right, top, bottom = padding
        padding = left, top, right, bottom
    return [_padding(padding, frame), crop]


def _flip(transform: Any, image: Image) -> list[Step]:
    vertically = "Vertical" in type(transform).__name__
    return [steps.maybe(transform.p, [{"do": "flip", "vertically": vertically}])]


def _color_jitter(transform: Any, image: Image) -> list[Step]:
    image.require_pillow()
    changes = [
        {"do": name, "amount": {"law": "uniform", "of": list(ends)}}
        for name in ("brightness", "contrast", "saturation", "hue")
        if (ends := getattr(transform, name)) is not None
    ]
    return [steps.choose(changes, len(changes), replace=False)] if changes else []


def _grayscale(transform: Any, image: Image) -> list[Step]:
    image.require_pillow()
    if transform.num_output_channels not in (1, 3):
        raise NotNative("it asks for neither 1 nor 3 channels")
    image.channels = transform.num_output_channels
    return [{"do": "grey", "channels": image.channels}]


def _rgb(transform: Any, image: Image) -> list[Step]:
    if image.channels == 3:
        return []
    image.require_pillow()
    image.channels = 3
    return [{"do": "grey", "channels": 3}]


def _random_grayscale(transform: Any, image: Image) -> list[Step]:
    image.require_pillow()
    return [steps.maybe(transform.p, [{"do": "grey", "channels": image.channels}])]


def _gaussian_blur(transform: Any, image: Image) -> list[Step]:
    if not image.holds_levels():  # Pillow's images are blurred as such tensors.
        image.require_pillow()
    window = steps.pair(transform.kernel_size)[::-1]
    return [{"do": "blur", "size": window, "sigma": [*map(float, transform.sigma)]}]


def _random_solarize(transform: Any, image: Image) -> list[Step]:
    image.require_pillow()
    amount = {"law": "among", "of": [float(transform.threshold)]}
    return [steps.maybe(transform.p, [{"do": "solarize", "amount": amount}])]


def _random_erasing(transform: Any, image: Image) -> list[Step]:
    is_noise = transform.value is None or isinstance(transform.value, str)
    return [
        {
            "do": "erase",
            "chance": float(transform.p),
            "fewest": 1,
            "most": 1,
            "area": [*map(float, transform.scale)],
            "ratio": [*map(float, transform.ratio)],
            "paint": "pixel_noise" if is_noise else "values",
            "values": image.values_of(0 if is_noise else transform.value),
        }
    ]


class _Operations:
    """An automatic augmentation's operations, with the magnitudes that its own tables hold."""

    #: A power of two, so that a share of it loses no precision.
    _SIDE = 1024

    def __init__(self, transform: Any, image: Image, bins: int) -> None:
        image.require_pillow()
        self._is_v2 = is_v2(transform)
        self._warp = {
            "filter": steps.filter_of(transform.interpolation, for_warp=True),
            "fill": image.levels_of(transform.fill),
        }
        self._space = self._space_of(transform, bins, self._SIDE)
        self._larger = self._space_of(transform, bins, 2 * self._SIDE)
        self.names = list(self._space)

    def _space_of(self, transform: Any, bins: int, side: int) -> dict[str, tuple[Any, bool]]:
        if self._is_v2:
            lazy = transform._AUGMENTATION_SPACE.items()
            space = {name: (make(bins, side, side), signed) for name, (make, signed) in lazy}
        elif type(transform).__name__ == "TrivialAugmentWide":
            space = transform._augmentation_space(bins)
        else:
            space = transform._augmentation_space(bins, (side, side))
        return {
            name: (None if values is None or values.ndim == 0 else values.tolist(), signed)
            for name, (values, signed) in space.items()
        }

    def step(self, name: str, place: int | None) -> Step:
        """`place` is that of the magnitude in its table, or None for any of them."""
        values, signed = self._space[name]
        among = values if values is None or place is None else [values[place]]
        amount = {"law": "among", "of": among, "signed": signed}
        warp = {**self._warp, "amount": amount, "vertically": name.endswith("Y")}
        match name:
            case "Identity":
                return steps.sequence([])
            case "AutoContrast":
                return {"do": "stretch_contrast"}
            case "Equalize" | "Invert" | "Posterize":
                return {"do": name.lower(), "amount": amount}
            case "Solarize":
                return {"do": "solarize", "amount": amount | {"scale": 255 if self._is_v2 else 1}}
            case "Brightness" | "Color" | "Contrast" | "Sharpness":
                kind = "saturation" if name == "Color" else name.lower()
                return {"do": kind, "amount": amount | {"offset": 1}}
            case "Rotate":
                return {"do": "rotate", **warp}
            case "ShearX" | "ShearY":
                return {"do": "shear", **warp}
            case "TranslateX" | "TranslateY":
                relative = values != self._larger[name][0]
                amount["scale"] = 1 / self._SIDE if relative else 1
                return {"do": "shift", "relative": relative, "whole": True, **warp}
        raise NotNative(f"the engine lacks its operation {name}")


def _rand_augment(transform: Any, image: Image) -> list[Step]:
    operations = _Operations(transform, image, transform.num_magnitude_bins)
    options = [operations.step(name, transform.magnitude) for name in operations.names]
    return [steps.choose(options, transform.num_ops)]


def _trivial_augment(transform: Any, image: Image) -> list[Step]:
    operations = _Operations(transform, image, transform.num_magnitude_bins)
    return [steps.choose([operations.step(name, None) for name in operations.names])]


def _auto_augment(transform: Any, image: Image) -> list[Step]:
    operations = _Operations(transform, image, bins=10)
    policies = [
        [steps.maybe(chance, [operations.step(name, place)]) for name, chance, place in policy]
        for policy in (transform._policies if is_v2(transform) else transform.policies)
    ]
    return [steps.choose([steps.sequence(policy) for policy in policies])]


TRANSLATORS: dict[str, Callable[[Any, Image], list[Step]]] = {
    "AutoAugment": _auto_augment,
    "CenterCrop": _center_crop,
    "ColorJitter": _color_jitter,
    "GaussianBlur": _gaussian_blur,
    "Grayscale": _grayscale,
    "Identity": lambda transform, image: [],
    "Pad": _pad,
    "RGB": _rgb,
    "RandAugment": _rand_augment,
    "RandomCrop": _random_crop,
    "RandomErasing": _random_erasing,
    "RandomGrayscale": _random_grayscale,
    "RandomHorizontalFlip": _flip,
    "RandomResizedCrop": _random_resized_crop,
    "RandomSolarize": _random_solarize,
    "RandomVerticalFlip": _flip,
    "Resize": _resize,
    "TrivialAugmentWide": _trivial_augment,
}
