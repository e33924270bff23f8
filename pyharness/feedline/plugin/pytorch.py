"""Iterators that give PyTorch tensors, without a copy."""

from typing import Any

import numpy as np
import torch

from feedline import _core
from feedline.plugin import numpy as _numpy
from feedline.plugin.base_iterator import LastBatchPolicy

__all__ = ["DALIClassificationIterator", "DALIGenericIterator", "LastBatchPolicy"]


class DALIGenericIterator(_numpy.DALIGenericIterator):
    """Each step is a list with one dict per pipeline, from `output_map`'s names to tensors."""

    def _convert(self, tensor: _core.TensorCPU) -> Any:
        return torch.from_numpy(np.asarray(tensor))


class DALIClassificationIterator(DALIGenericIterator, _numpy.DALIClassificationIterator):
    """DALIGenericIterator with the outputs "data" and "label"."""
