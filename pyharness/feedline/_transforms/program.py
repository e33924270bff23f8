"""Splits a transform into the part that the engine runs and the rest."""

import dataclasses
import json
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np
import PIL.Image
import torch

from feedline import _core
from feedline._transforms import of_timm, of_torchvision, steps
from feedline._transforms.steps import Image, NotNative, Step

_LIBRARIES = {"torchvision.transforms.": of_torchvision, "timm.data.": of_timm}
_TYPES = ("uint8", "float16", "float32", "float64")
_MOST_PIXELS = 2**28


class Program:
    """A transform, for images of one number of channels. Later changes to it are not followed."""

    def __init__(self, transform: object, channels: int) -> None:
        self._channels = channels
        self._image = Image(channels)
        self._steps: list[Step] = []
        self._erasings: list[Step] = []
        #: All 256 levels, as the conversions so far have left them.
        self._ramp: Any = None

        self.native: list[Any] = []
        self.rest: list[Any] = list(_flattened(transform))
        #: Why the first of the rest is not native.
        self.reason = ""
        while self.rest and not self.reason:
            try:
                self._add(self.rest[0])
                self.native.append(self.rest.pop(0))
            except NotNative as refusal:
                self.reason = str(refusal)

        self.recipe = self._recipe(self._steps, self._erasings)
        self.engine = _core.Transform(self.recipe)
        self.is_random = bool(self._erasings) or any(map(steps.is_random, self._steps))
        #: Of the native part's result: None for Pillow's image.
        self.tensor_type: Any = None if self._ramp is None else type(self._ramp)
        self.dtype = torch.uint8 if self._ramp is None else self._ramp.dtype

    def _add(self, transform: Any) -> None:
        """Changes nothing if it raises."""
        library = _library_of(transform)
        if type(transform).__name__ in library.CONVERSIONS:
            return self._convert(transform)
        image = dataclasses.replace(self._image)
        added = _translate(transform, image)
        is_erasing = any(step["do"] == "erase" for step in added)
        if is_erasing and (image.table is None or not image.table.is_floating_point()):
            raise NotNative("it erases something other than a tensor of floats")
        if self._erasings and not is_erasing:
            raise NotNative("it comes after RandomErasing")
        try:
            _core.Transform(self._recipe([], added) if is_erasing else self._recipe(added, []))
        except (TypeError, ValueError) as error:
            raise NotNative(f"the engine refuses its arguments: {error}") from error
        (self._erasings if is_erasing else self._steps).extend(added)
        self._image = image

    def _convert(self, transform: Any) -> None:
        if self._erasings and type(transform).__name__ != "ToPureTensor":
            raise NotNative("it comes after RandomErasing")
        channels = self._image.channels
        levels = np.arange(256, dtype=np.uint8).reshape(1, 256, 1).repeat(channels, 2)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                ramp = transform(as_pillow(levels) if self._ramp is None else self._ramp.clone())
        except Exception as error:
            raise NotNative(f"it raises {type(error).__name__} on what it is given") from error
        if not isinstance(ramp, torch.Tensor):
            return  # v2's pass over Pillow's images.
        is_plain = ramp.is_cpu and ramp.shape == (channels, 1, 256) and ramp.isfinite().all()
        if not is_plain or _name_of(ramp.dtype) not in _TYPES:
            raise NotNative(f"the engine cannot make its result, of {ramp.dtype}")
        self._ramp = ramp
        self._image.table = ramp.as_subclass(torch.Tensor)[:, 0]

    def _recipe(self, on_levels: list[Step], erasings: list[Step]) -> str:
        table = self._image.table
        if table is None:
            table = torch.arange(256, dtype=torch.uint8, device="cpu").expand(
                self._image.channels, -1
            )
        recipe = {
            "channels": self._channels,
            "max_pixels": min(PIL.Image.MAX_IMAGE_PIXELS or _MOST_PIXELS, _MOST_PIXELS),
            "steps": on_levels,
            "dtype": _name_of(table.dtype),
            "table": table.tolist(),
            "erasings": erasings,
        }
        return json.dumps(recipe, default=float)


def as_pillow(pixels: Any) -> Any:
    """From an array of layout HWC."""
    return PIL.Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _is_stock(transform: object, *homes: str) -> bool:
    """A subclass, a hook or a replaced method may do anything."""
    changes = "_forward_hooks", "_forward_pre_hooks", "forward", "get_params", "make_params"
    members = getattr(transform, "__dict__", {})
    return type(transform).__module__.startswith(homes) and not any(map(members.get, changes))


def _library_of(transform: object) -> ModuleType:
    for home, library in _LIBRARIES.items():
        if _is_stock(transform, home):
            return library
    raise NotNative("it is not one of torchvision's or timm's own")


def _flattened(transform: Any) -> Iterator[Any]:
    name = type(transform).__name__
    if name == "Compose" and _is_stock(transform, *_LIBRARIES):
        parts = transform.transforms
    elif name == "Sequential" and _is_stock(transform, "torch.nn."):
        parts = transform
    else:
        yield transform
        return
    for part in parts:
        yield from _flattened(part)


def _translate(transform: Any, image: Image) -> list[Step]:
    library, name = _library_of(transform), type(transform).__name__
    if name == "RandomApply":
        channels = image.channels
        parts = (part for each in transform.transforms for part in _flattened(each))
        inner = [step for part in parts for step in _translate(part, image)]
        if image.channels != channels or any(step["do"] == "erase" for step in inner):
            raise NotNative("it may erase, or change the number of channels")
        return [steps.maybe(transform.p, inner)]
    if name not in library.TRANSLATORS:
        raise NotNative(f"the engine lacks {name}")
    try:
        translated: list[Step] = library.TRANSLATORS[name](transform, image)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # Its arguments are wrong, as it will say itself, or its library has changed.
        raise NotNative(f"its settings cannot be read: {error!r}") from error
    return translated
