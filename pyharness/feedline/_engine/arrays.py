"""Turns any framework's array into one that the engine can copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._engine import gpu


def dense_array(data: Any, downloads: bool, stream: int | None) -> NDArray[Any]:
    """`data` as a row-major NumPy array in the machine's byte order."""
    if gpu.is_on_gpu(data):
        if not downloads:
            raise RuntimeError(
                f"got a GPU tensor ({type(data).__name__}), which only a serial source or "
                "feed_input may give; keep the data on the CPU and call .gpu() on the node"
            )
        data = gpu.download(data, stream)
    if hasattr(data, "__array__") or isinstance(data, np.generic):
        array = np.asarray(data)
    elif hasattr(data, "__dlpack_device__"):
        array = np.from_dlpack(data)
    elif hasattr(data, "__array_interface__"):
        array = np.asarray(data)
    else:
        fix = "np.frombuffer(data, np.uint8)" if isinstance(data, bytes) else "np.array(data)"
        raise RuntimeError(f"expected an array, but got {type(data).__name__}; use {fix}")
    dtype = array.dtype.newbyteorder("=")
    if not array.flags.c_contiguous and array.ndim == 3 and array.shape[2] <= 4:
        # NumPy would copy a mirrored image pixel by pixel, which takes five times as long.
        dense = np.empty(array.shape, dtype)
        for channel in range(array.shape[2]):
            dense[..., channel] = array[..., channel]
        return dense
    return np.asarray(array, dtype, order="C")
