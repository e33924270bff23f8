"""The usual augmentations of uint8 images, and the functions that make their parameters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import fn, types
from feedline._engine import graph
from feedline._engine.graph import DataNode
from feedline.auto_aug.core import augmentation

_Filter = types.DALIInterpType | None


def warp_x_param(magnitude: float) -> list[float]:
    return [magnitude, 0]


def warp_y_param(magnitude: float) -> list[float]:
    return [0, magnitude]


def shift_enhance_range(magnitude: float) -> float:
    """Makes 0 the magnitude that changes nothing."""
    return 1 + magnitude


def sharpness_kernel(magnitude: float) -> NDArray[np.float32]:
    kernel = np.full((3, 3), -magnitude / 13, np.float32)
    kernel[1, 1] = 1 + magnitude * 8 / 13
    return kernel


def sharpness_kernel_shifted(magnitude: float) -> NDArray[np.float32]:
    """Makes 1 the magnitude that changes nothing."""
    return sharpness_kernel(magnitude - 1)


def _check_sharpness(kernel: NDArray[np.float32]) -> None:
    if not np.allclose(kernel, sharpness_kernel(-13 * np.ravel(kernel)[0]), atol=1e-5):
        raise ValueError("sharpness takes only the kernels that `sharpness_kernel` gives")


def poster_mask_uint8(magnitude: float) -> np.uint8:
    """At least one bit is kept."""
    return np.uint8(0xFF00 >> min(max(round(magnitude), 1), 8) & 0xFF)


def solarize_add_shift(magnitude: float) -> np.uint8:
    if not 0 <= magnitude < 128:
        raise ValueError(f"solarize_add's magnitude must be from 0 to 127, not {magnitude}")
    return np.uint8(magnitude)


def _warp(data: DataNode, matrix: DataNode, fill: int | None, interp_type: _Filter) -> DataNode:
    how: dict[str, Any] = {"fill_value": fill, "interp_type": interp_type}
    return fn.warp_affine(data, matrix=matrix, inverse_map=False, **how)


def _tone(data: DataNode, kind: str, amount: DataNode | float | None = None) -> DataNode:
    return graph.call_once("_tone", [data], {"kind": kind, "amount": amount})[0]


def _shear(
    data: DataNode, shear: DataNode, fill_value: int | None = 128, interp_type: _Filter = None
) -> DataNode:
    return _warp(data, fn.transforms.shear(shear=shear), fill_value, interp_type)


def _translate(
    data: DataNode, offset: DataNode, fill_value: int | None = 128, interp_type: _Filter = None
) -> DataNode:
    return _warp(data, fn.transforms.translation(offset=offset), fill_value, interp_type)


def _translate_by_share(
    data: DataNode,
    rel_offset: DataNode,
    shape: Any,
    fill_value: int | None = 128,
    interp_type: _Filter = None,
) -> DataNode:
    """`shape` starts with the height and the width."""
    return _translate(data, rel_offset * graph.as_node(shape)[1::-1], fill_value, interp_type)


def _warping(function: Any, name: str, most: float) -> Any:
    along = warp_x_param if "_x" in name else warp_y_param
    settings = {"mag_range": (0, most), "randomly_negate": True, "mag_to_param": along}
    return augmentation(function, name=name, **settings)


shear_x, shear_y = _warping(_shear, "shear_x", 0.3), _warping(_shear, "shear_y", 0.3)
translate_x = _warping(_translate_by_share, "translate_x", 1.0)
translate_y = _warping(_translate_by_share, "translate_y", 1.0)
translate_x_no_shape = _warping(_translate, "translate_x_no_shape", 250)
translate_y_no_shape = _warping(_translate, "translate_y_no_shape", 250)


@augmentation(mag_range=(0, 30), randomly_negate=True)
def rotate(
    data: DataNode,
    angle: DataNode,
    fill_value: int | None = 128,
    interp_type: _Filter = None,
    rotate_keep_size: bool = True,
) -> DataNode:
    how: dict[str, Any] = {"fill_value": fill_value, "interp_type": interp_type}
    return fn.rotate(data, angle=angle, keep_size=rotate_keep_size, **how)


_enhancement = augmentation(
    mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range
)


@_enhancement
def brightness(data: DataNode, parameter: DataNode) -> DataNode:
    return fn.brightness(data, brightness=parameter)


@_enhancement
def contrast(data: DataNode, parameter: DataNode) -> DataNode:
    return _tone(data, "contrast", parameter)


@_enhancement
def color(data: DataNode, parameter: DataNode) -> DataNode:
    return fn.saturation(data, saturation=parameter)


@augmentation(
    mag_range=(0, 0.9), randomly_negate=True, mag_to_param=sharpness_kernel, check=_check_sharpness
)
def sharpness(data: DataNode, kernel: DataNode) -> DataNode:
    return _tone(data, "sharpness", 1 - 13 * kernel[0, 0])


@augmentation(mag_range=(0, 4), mag_to_param=poster_mask_uint8)
def posterize(data: DataNode, mask: DataNode) -> DataNode:
    return _tone(data, "mask_bits", mask)


@augmentation(mag_range=(256, 0))
def solarize(data: DataNode, threshold: DataNode) -> DataNode:
    return _tone(data, "solarize", threshold)


@augmentation(mag_range=(0, 110), mag_to_param=solarize_add_shift)
def solarize_add(data: DataNode, shift: DataNode) -> DataNode:
    return _tone(data, "lift_shadows", shift)


@augmentation
def invert(data: DataNode, _: None) -> DataNode:
    return _tone(data, "solarize", 0)


@augmentation
def equalize(data: DataNode, _: None) -> DataNode:
    return fn.equalize(data)


@augmentation
def auto_contrast(data: DataNode, _: None) -> DataNode:
    return _tone(data, "stretch_contrast")


@augmentation
def identity(data: DataNode, _: None) -> DataNode:
    return data
