"""Turns any framework's array into one that the engine can copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_DLPACK_HOST_DEVICES = (1, 3)  # Plain and pinned memory.


def dense_array(data: Any) -> NDArray[Any]:
    """`data` as a row-major NumPy array in the machine's byte order."""
    has_dlpack = hasattr(data, "__dlpack_device__")
    if hasattr(data, "__cuda_array_interface__") or (
        has_dlpack and data.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES
    ):
        raise RuntimeError(
            f"the source returned a GPU tensor ({type(data).__name__}), but only data in CPU "
            "memory is supported; return it on the CPU and call .gpu() on the node"
        )
    if hasattr(data, "__array__") or isinstance(data, np.generic):
        array = np.asarray(data)
    elif has_dlpack:
        array = np.from_dlpack(data)
    elif hasattr(data, "__array_interface__"):
        array = np.asarray(data)
    else:
        fix = "np.frombuffer(data, np.uint8)" if isinstance(data, bytes) else "np.array(data)"
        raise RuntimeError(f"expected an array, but got {type(data).__name__}; use {fix}")
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")
