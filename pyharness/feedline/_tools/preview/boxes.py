"""Turns boxes of any format and unit into corners, relative to their image."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from feedline._tools.common.errors import CommandError

BoxFormat = Literal["ltrb", "xywh", "cxcywh"]
BoxUnits = Literal["relative", "pixels"]
Boxes = NDArray[np.float64]

# How far, as a share of the image, annotators and rounding let a box stick out.
_OVERHANG = 0.02
# No relative box reaches this far, and no batch of pixel boxes stays within it.
_LARGEST_RELATIVE = 2


def corners(boxes: Boxes, box_format: BoxFormat) -> Boxes:
    first, second = boxes[:, :2], boxes[:, 2:]
    if box_format == "xywh":
        return np.hstack([first, first + second])
    if box_format == "cxcywh":
        return np.hstack([first - second / 2, first + second / 2])
    return boxes


def guess_units(boxes: Boxes) -> BoxUnits:
    return "relative" if (boxes <= _LARGEST_RELATIVE).all() else "pixels"


def guess_format(relative: Boxes) -> BoxFormat:
    """The only format in which every box lies within its image."""
    formats: tuple[BoxFormat, ...] = get_args(BoxFormat)
    fitting = [each for each in formats if _fit(corners(relative, each))]
    if not fitting:
        raise CommandError(
            "the boxes lie within their images in no format; give --box-format to draw them "
            "anyway, or --no-boxes if they are offsets from anchors"
        )
    if len(fitting) > 1:
        raise CommandError(f"the boxes may be {' or '.join(fitting)}; give --box-format")
    return fitting[0]


def _fit(boxes: Boxes) -> bool:
    inside = (boxes >= -_OVERHANG) & (boxes <= 1 + _OVERHANG)
    return bool(inside.all() and (boxes[:, :2] <= boxes[:, 2:]).all())
