"""Reads other libraries' CUDA streams and GPU arrays, without importing those libraries."""

import ctypes
import operator
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import _core

_DLPACK_HOST_DEVICES = (1, 3)  # Plain and pinned memory.
_DLPACK_CUDA_DEVICES = (2, 13)  # Plain and managed memory.
_LEGACY_STREAM, _PER_THREAD_STREAM = 1, 2


def stream_handle(stream: Any) -> int:
    """The engine's name for a stream: 0 for the legacy default one, and otherwise its address."""
    value = stream.__cuda_stream__()[1] if hasattr(stream, "__cuda_stream__") else stream
    for name in ("cuda_stream", "ptr", "handle"):  # PyTorch's, CuPy's and Numba's.
        value = getattr(value, name, value)
    if isinstance(value, ctypes._SimpleCData):
        value = value.value
    if value is not None and not hasattr(value, "__index__"):
        raise TypeError(
            f"a CUDA stream must be an integer or a library's stream, not {type(stream).__name__}"
        )
    handle = operator.index(value or 0)
    if not -1 <= handle < 2**64:
        raise ValueError(f"{handle} is not a CUDA stream")
    # Another thread could not name this one's default stream, but the legacy stream waits for it.
    # With -1, DALI lets the loader choose.
    return 0 if handle in (-1, _LEGACY_STREAM, _PER_THREAD_STREAM) else handle


def is_on_gpu(data: Any) -> bool:
    if hasattr(data, "__dlpack_device__"):
        return data.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES
    return hasattr(data, "__cuda_array_interface__")


def download(data: Any, stream: int | None) -> NDArray[Any]:
    """A copy of a GPU array, after the work on `stream`, or else on its library's stream."""
    if isinstance(data, _core.TensorGPU):
        return np.asarray(data.as_cpu())
    torch = sys.modules.get("torch")
    if torch and isinstance(data, torch.Tensor) and data.is_cuda:
        # Its DLPack serves only the current device, and its array interface names no stream.
        if stream is None:
            stream = stream_handle(torch.cuda.current_stream(data.device))
        return _read(data.detach().__cuda_array_interface__, stream)
    if hasattr(data, "__dlpack_device__"):
        if data.__dlpack_device__()[0] not in _DLPACK_CUDA_DEVICES:
            raise RuntimeError(
                f"the {type(data).__name__} is on a device other than CUDA's; move it to the CPU"
            )
        capsule = data.__dlpack__(stream=stream or _LEGACY_STREAM)
        return _read(_core.describe_dlpack(capsule), stream or 0)
    interface = data.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise RuntimeError("masked GPU arrays are not supported; fill in the masked elements")
    return _read(interface, stream_handle(interface.get("stream")) if stream is None else stream)


def _read(interface: Mapping[str, Any], stream: int) -> NDArray[Any]:
    """Copies the bytes from the array's lowest address to its highest, gaps included."""
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    if 0 in shape:
        return np.empty(shape, dtype)
    strides = interface.get("strides") or np.empty(shape, dtype).strides
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    size = sum(map(abs, reaches)) + dtype.itemsize
    copy = _core.download(interface["data"][0] - before, size, stream)
    return np.ndarray(shape, dtype, np.asarray(copy), before, strides)
