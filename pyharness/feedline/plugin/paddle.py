"""Iterators that give PaddlePaddle's tensors."""

from collections.abc import Sequence
from typing import Any

import paddle

from feedline.plugin import numpy as _numpy
from feedline.plugin.base_iterator import LastBatchPolicy
from feedline.tensors import TensorCPU, TensorGPU

__all__ = ["DALIClassificationIterator", "DALIGenericIterator", "LastBatchPolicy"]


class DALIGenericIterator(_numpy.DALIGenericIterator):
    """Each step is a list with one dict per pipeline, from `output_map`'s names to tensors."""

    def __init__(
        self, pipelines: Any, output_map: Sequence[Any], *args: Any, **kwargs: Any
    ) -> None:
        if not isinstance(output_map, str):
            if any(not isinstance(each, str) and each[1] for each in output_map):
                raise ValueError("an output cannot have a level of detail; pad it with fn.pad")
            output_map = [each if isinstance(each, str) else each[0] for each in output_map]
        super().__init__(pipelines, output_map, *args, **kwargs)

    def _convert(self, tensor: TensorCPU | TensorGPU) -> Any:
        own = tensor if paddle.is_compiled_with_cuda() else tensor.as_cpu()
        return paddle.utils.dlpack.from_dlpack(own)


class DALIClassificationIterator(DALIGenericIterator):
    """DALIGenericIterator with the outputs "data" and "label"."""

    def __init__(self, pipelines: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(pipelines, ["data", "label"], *args, **kwargs)
