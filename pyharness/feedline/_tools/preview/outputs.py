"""Decides which output is what. Where two readings are possible it asks, and never guesses."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._tools.common.errors import CommandError
from feedline._tools.preview import boxes, images
from feedline._tools.preview.batch import Batch
from feedline._tools.preview.boxes import BoxFormat, BoxUnits
from feedline._tools.preview.images import Layout, Samples
from feedline._tools.preview.normalisation import without_normalisation

_MOST_IN_A_CAPTION = 4
#: Where several outputs have the right shape, a key like these decides.
_USUAL_NAMES = {
    "images": re.compile(r"(^|\.)(images?|imgs?|pixel_values)$"),
    "boxes": re.compile(r"(^|\.)b?box(es)?$"),
    "labels": re.compile(r"(^|\.)((class_)?labels?|class(es)?|category(_id)?)$"),
}


@dataclass(frozen=True)
class Choices:
    """The command's options. None leaves the choice to the data."""

    images: str | None
    boxes: str | None
    labels: str | None
    no_boxes: bool
    box_format: BoxFormat | None
    box_units: BoxUnits | None
    background: int | None
    layout: Layout | None
    bgr: bool


@dataclass
class Tile:
    pixels: NDArray[np.uint8]
    caption: str = ""
    #: Relative corners, each with its label if there is one.
    objects: list[tuple[list[float], int | None]] = field(default_factory=list)


class _Outputs:
    """Hands each output out once."""

    def __init__(self, batch: Batch) -> None:
        self.left = {name: output.samples for name, output in batch.items()}

    def take(self, role: str, chosen: str | None, fitting: list[str]) -> tuple[str, Samples] | None:
        if chosen is None:
            fitting = [name for name in fitting if _USUAL_NAMES[role].search(name)] or fitting
        if chosen is None and len(fitting) > 1:
            listed = " and ".join(fitting)
            raise CommandError(f"outputs {listed} may each be the {role}; choose with --{role}")
        if chosen is not None and chosen not in fitting:
            others = f"use {' or '.join(fitting)}" if fitting else "no output has it"
            raise CommandError(f"--{role} {chosen} names no output of that shape; {others}")
        name = next(iter(fitting), None) if chosen is None else chosen
        return None if name is None else (name, self.left.pop(name))


def interpret(batch: Batch, choices: Choices) -> tuple[list[Tile], str]:
    """A tile for each sample, and in words how the outputs were read."""
    outputs = _Outputs(batch)
    fitting = [
        name
        for name, samples in outputs.left.items()
        if images.possible_layouts(samples)
        or batch[name].layout == "HW"
        or (name == choices.images and samples[0].ndim == 2)
    ]
    found = outputs.take("images", choices.images, fitting)
    if found is None:
        shapes = ", ".join(f"{name} is {each[0].shape}" for name, each in outputs.left.items())
        raise CommandError(
            f"no output is an image ({shapes or 'none has an array for each sample'}); return a "
            "decoded one, or name a grey one with --images"
        )
    name, samples = found
    layout = choices.layout or batch[name].layout
    samples = without_normalisation(samples, batch[name].normalisations)
    tiles = [Tile(pixels) for pixels in images.to_rgb(samples, layout, choices.bgr)]
    reading = [f"{len(tiles)} images from output {name}"]
    if not choices.no_boxes:
        reading += _add_objects(tiles, outputs, choices)
    reading += _add_captions(tiles, outputs)
    return tiles, ", ".join(reading)


def _add_objects(tiles: list[Tile], outputs: _Outputs, choices: Choices) -> list[str]:
    fitting = [
        name
        for name, samples in outputs.left.items()
        if all(each.ndim == 2 and each.shape[1] in (4, 5) for each in samples)
        and images.are_numbers(samples)
    ]
    found = outputs.take("boxes", choices.boxes, fitting)
    if found is None:
        return []
    name, samples = found
    labels, label_reading = _find_labels(samples, outputs, choices.labels)
    owners = np.repeat(range(len(tiles)), [len(each) for each in samples])
    numbers = np.concatenate(samples)[:, :4].astype(np.float64)
    # Padding is all zeros, all -1, or of a negative class.
    real = (numbers != 0).any(1) & (numbers != -1).any(1) & np.isfinite(numbers).all(1)
    if labels is not None:
        real &= (labels >= 0) & (labels != choices.background)
    if not real.any():
        return [f"no box in output {name}"]
    owners, numbers = owners[real], numbers[real]

    units = choices.box_units or boxes.guess_units(numbers)
    if units == "pixels":
        numbers /= np.array([tile.pixels.shape[1::-1] * 2 for tile in tiles])[owners]
    box_format = choices.box_format or boxes.guess_format(numbers)
    classes = [None] * len(owners) if labels is None else labels[real].astype(int).tolist()
    for owner, box, label in zip(owners, boxes.corners(numbers, box_format), classes, strict=True):
        tiles[owner].objects.append((box.tolist(), label))
    return [f"{len(owners)} boxes ({box_format}, {units}) from output {name}", *label_reading]


def _find_labels(
    samples: Samples, outputs: _Outputs, chosen: str | None
) -> tuple[NDArray[Any] | None, list[str]]:
    """One for each box of the batch."""
    if chosen is None and samples[0].shape[1] == 5:
        return np.concatenate(samples)[:, 4], ["labels from their fifth column"]
    fitting = [
        name
        for name, column in outputs.left.items()
        if [each.size for each in column] == [len(each) for each in samples]
        and images.are_numbers(column)
    ]
    found = outputs.take("labels", chosen, fitting)
    if found is None:
        return None, []
    return np.concatenate(found[1], axis=None), [f"labels from output {found[0]}"]


def _add_captions(tiles: list[Tile], outputs: _Outputs) -> list[str]:
    """Whatever else is short enough: a class, an id, an original shape."""
    short = {
        name: samples
        for name, samples in outputs.left.items()
        if all(0 < each.size <= _MOST_IN_A_CAPTION for each in samples)
    }
    for row, tile in enumerate(tiles):
        tile.caption = " | ".join(_as_text(samples[row]) for samples in short.values())
    return [f"captions from output {' and '.join(short)}"] if short else []


def _as_text(values: NDArray[Any]) -> str:
    return " ".join(format(each, ".4g" if values.dtype.kind == "f" else "") for each in values.flat)
