"""Iterators that give PyTorch tensors, without a copy."""

from typing import Any

import numpy as np
import torch

from feedline import _core
from feedline.plugin import numpy as _numpy
from feedline.plugin.base_iterator import LastBatchPolicy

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


def feed_ndarray(
    dali_tensor: _core.TensorCPU | _core.TensorListCPU, arr: Any, cuda_stream: object = None
) -> Any:
    """Copies a tensor or a batch into the PyTorch tensor `arr`, of the same shape and type."""
    if isinstance(dali_tensor, _core.TensorListCPU):
        dali_tensor = dali_tensor.as_tensor()
    source = torch.from_numpy(np.asarray(dali_tensor))
    if (source.shape, source.dtype) != (arr.shape, arr.dtype):
        raise AssertionError(
            f"cannot copy {source.dtype} {list(source.shape)} into {arr.dtype} {list(arr.shape)}"
        )
    return arr.copy_(source)


class DALIGenericIterator(_numpy.DALIGenericIterator):
    """Each step is a list with one dict per pipeline, from `output_map`'s names to tensors."""

    def _convert(self, tensor: _core.TensorCPU) -> Any:
        return torch.from_numpy(np.asarray(tensor))


class DALIClassificationIterator(DALIGenericIterator, _numpy.DALIClassificationIterator):
    """DALIGenericIterator with the outputs "data" and "label"."""
