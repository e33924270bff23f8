"""The pieces from which a recipe's steps are written. `core/transforms/` runs them."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import PIL

Step = dict[str, Any]

_PILLOW = tuple(int(number) for number in PIL.__version__.split(".")[:2])
#: A resize follows the installed release, since they take the two axes in different orders.
LIKE_PILLOW = (
    "pillow-13" if _PILLOW >= (13, 0) else "pillow-12.2" if _PILLOW >= (12, 2) else "pillow"
)

_PILLOW_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}
_DETERMINISTIC = {"resize", "scale", "fit", "pad", "center_crop", "grey"}
_ON_TENSORS = "on a tensor it computes in another way; put it before the conversion to a tensor"


class NotNative(Exception):
    """Says why a transform has to stay in Python."""


@dataclass
class Image:
    """What is known of the image that a transform receives."""

    channels: int
    #: Once it is a tensor: the value that each level has become, by channel.
    table: Any = None
    is_erased: bool = False

    def require_pillow(self) -> None:
        if self.table is not None:
            raise NotNative(_ON_TENSORS)

    def holds_levels(self) -> bool:
        """Whether it is a tensor of the very bytes that Pillow's image had."""
        return (
            self.table is not None
            and not self.table.is_floating_point()
            and self.table.tolist() == [list(range(256))] * self.channels
        )

    def levels_of(self, fill: object) -> list[int]:
        """The three levels that come out as this fill."""
        values = self.values_of(0 if fill is None else fill)
        if self.table is None:
            if not all(0 <= value < 256 for value in values):
                raise NotNative("its fill is not from 0 to 255")
            return [int(value) for value in values]
        rows = self.table.tolist() * (3 // self.channels)
        if not all(value in row for value, row in zip(values, rows, strict=True)):
            raise NotNative(_ON_TENSORS)
        return [row.index(value) for value, row in zip(values, rows, strict=True)]

    def values_of(self, fill: Any) -> list[float]:
        values = list(fill) if isinstance(fill, list | tuple) else [fill]
        are_numbers = all(isinstance(value, numbers.Real) for value in values)
        if not are_numbers or len(values) not in (1, self.channels):
            raise NotNative("its fill is not a number, or one for each channel")
        return [float(value) for value in values] * (3 // len(values))


def is_random(step: Step) -> bool:
    return step["do"] not in _DETERMINISTIC


def filter_of(interpolation: Any, *, for_warp: bool = False) -> str:
    """From torchvision's enumeration, its text, or Pillow's number."""
    name = getattr(interpolation, "value", interpolation)
    name = _PILLOW_FILTERS.get(name, name)
    name = "nearest" if name == "nearest-exact" else name
    if name not in _PILLOW_FILTERS.values() or (for_warp and name == "lanczos"):
        raise NotNative(f"the engine lacks the filter {name!r}")
    return str(name)


def pair(size: Any) -> list[int]:
    """[height, width]"""
    sides = list(size) if isinstance(size, Sequence) else [size]
    if len(sides) not in (1, 2) or not all(isinstance(n, numbers.Integral) for n in sides):
        raise NotNative("its size is not one or two whole numbers")
    return [int(side) for side in sides] * (2 // len(sides))


def sequence(steps: list[Step]) -> Step:
    return steps[0] if len(steps) == 1 else {"do": "sequence", "steps": steps}


def maybe(chance: float, steps: list[Step]) -> Step:
    return {"do": "maybe", "chance": float(chance), "steps": steps}


def choose(steps: list[Step], count: int = 1, *, replace: bool = True, weights: Any = None) -> Step:
    weights = [1.0] * len(steps) if weights is None else [float(each) for each in weights]
    return {"do": "choose", "steps": steps, "count": count, "replace": replace, "weights": weights}


def framing(image: Image, border: str = "constant", fill: object = 0) -> Step:
    """The members of a step that may reach past the image's edge."""
    return {"border": border, "fill": image.levels_of(fill) if border == "constant" else [0] * 3}


def random_window(area: Sequence[float], ratio: Sequence[float]) -> Step:
    return {"do": "random_window", "area": [*map(float, area)], "ratio": [*map(float, ratio)]}
