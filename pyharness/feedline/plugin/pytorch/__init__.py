"""Iterators that give PyTorch tensors, without a copy."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import torch

from feedline import _core
from feedline._engine import gpu as _gpu
from feedline.plugin import numpy as _numpy
from feedline.plugin.base_iterator import LastBatchPolicy
from feedline.tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "LastBatchPolicy",
    "feed_ndarray",
    "to_torch_type",
]

to_torch_type = {
    dtype: getattr(torch, _core.dtype_name(dtype), None) for dtype in _core.DALIDataType
}


def _to_torch(tensor: TensorCPU | TensorGPU) -> torch.Tensor:
    if isinstance(tensor, TensorGPU):
        # This names the current stream of the tensor's device, which the memory then waits for.
        return torch.from_dlpack(tensor)
    return torch.from_numpy(np.asarray(tensor))


def _on_stream(stream: object, device: torch.device) -> Any:
    if stream is None or device.type != "cuda":
        return nullcontext()
    if handle := _gpu.stream_handle(stream):
        return torch.cuda.stream(torch.cuda.ExternalStream(handle, device))
    return torch.cuda.stream(torch.cuda.default_stream(device))


def feed_ndarray(
    dali_tensor: TensorCPU | TensorGPU | TensorListCPU | TensorListGPU,
    arr: Any,
    cuda_stream: object = None,
) -> Any:
    """Copies a tensor or a batch into the PyTorch tensor `arr`, of the same shape and type.

    Either may be on a GPU. A copy to one is queued on `cuda_stream`, or on the current stream.
    """
    if isinstance(dali_tensor, TensorListCPU | TensorListGPU):
        dali_tensor = dali_tensor.as_tensor()
    shape, dtype = dali_tensor.shape(), to_torch_type[dali_tensor.dtype]
    if (shape, dtype) != (list(arr.shape), arr.dtype):
        raise AssertionError(f"cannot copy {dtype} {shape} into {arr.dtype} {list(arr.shape)}")
    with _on_stream(cuda_stream, arr.device):
        return arr.copy_(_to_torch(dali_tensor if arr.is_cuda else dali_tensor.as_cpu()))


class DALIGenericIterator(_numpy.DALIGenericIterator):
    """Each step is a list with one dict per pipeline, from `output_map`'s names to tensors.

    Outputs on a GPU are CUDA tensors, for use on the stream that is current when the step is taken.
    "valid" is on the CPU.
    """

    def _convert(self, tensor: TensorCPU | TensorGPU) -> Any:
        return _to_torch(tensor)


class DALIClassificationIterator(DALIGenericIterator, _numpy.DALIClassificationIterator):
    """DALIGenericIterator with the outputs "data" and "label"."""
