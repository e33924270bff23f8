"""Data types, image types, interpolation types and layouts."""

from typing import Any

import numpy as np

from feedline import _core
from feedline._core import BatchInfo, DALIDataType, DALIImageType, DALIInterpType, SampleInfo
from feedline._engine import checks as _checks
from feedline._engine import graph as _graph
from feedline._engine.settings import CPU_ONLY_DEVICE_ID

UINT8 = DALIDataType.UINT8
UINT16 = DALIDataType.UINT16
UINT32 = DALIDataType.UINT32
UINT64 = DALIDataType.UINT64
INT8 = DALIDataType.INT8
INT16 = DALIDataType.INT16
INT32 = DALIDataType.INT32
INT64 = DALIDataType.INT64
FLOAT16 = DALIDataType.FLOAT16
FLOAT = DALIDataType.FLOAT
FLOAT64 = DALIDataType.FLOAT64
BOOL = DALIDataType.BOOL

RGB = DALIImageType.RGB
BGR = DALIImageType.BGR
GRAY = DALIImageType.GRAY
YCbCr = DALIImageType.YCbCr
ANY_DATA = DALIImageType.ANY_DATA

INTERP_NN = DALIInterpType.INTERP_NN
INTERP_LINEAR = DALIInterpType.INTERP_LINEAR
INTERP_CUBIC = DALIInterpType.INTERP_CUBIC
INTERP_LANCZOS3 = DALIInterpType.INTERP_LANCZOS3
INTERP_TRIANGULAR = DALIInterpType.INTERP_TRIANGULAR
INTERP_GAUSSIAN = DALIInterpType.INTERP_GAUSSIAN

# Layouts describe one sample.
NCHW = "CHW"
NHWC = "HWC"
NFCHW = "FCHW"
NFHWC = "FHWC"


def to_numpy_type(dtype: DALIDataType) -> type[np.generic]:
    """NumPy's scalar type for `dtype`."""
    return np.dtype(_core.dtype_name(_checks.data_type(dtype))).type


def Constant(
    value: Any,
    dtype: DALIDataType | None = None,
    shape: Any = None,
    layout: str | None = None,
    device: str | None = None,
    name: str | None = None,
) -> _graph.DataNode:
    """A node that gives `value` for every sample. Python numbers become int32 or float32.

    As in DALI, an integer `dtype` rounds fractions, but cuts off that of a bare Python number.
    """
    array = _graph.constant_array(value) if dtype is None else np.asarray(value)
    if dtype is not None:
        is_bare = isinstance(value, float) and shape is layout is device is None
        if array.dtype.kind == "f" and np.issubdtype(to_numpy_type(dtype), np.integer):
            value = np.trunc(array + (0 if is_bare else np.copysign(0.5, array))).tolist()
        array = np.asarray(value, to_numpy_type(dtype))
    if shape is not None:
        array = (
            np.broadcast_to(array.reshape(()), shape) if array.size == 1 else array.reshape(shape)
        )
    return _graph.constant(array, _checks.text("layout", layout), device=device, name=name)


__all__ = [
    "CPU_ONLY_DEVICE_ID",
    "NCHW",
    "NFCHW",
    "NFHWC",
    "NHWC",
    "BatchInfo",
    "Constant",
    "DALIDataType",
    "DALIImageType",
    "DALIInterpType",
    "SampleInfo",
    "to_numpy_type",
]
__all__ += [*DALIDataType.__members__, *DALIImageType.__members__, *DALIInterpType.__members__]
