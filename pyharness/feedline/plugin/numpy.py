"""Iterators that give NumPy arrays, and need no framework. Outputs on a GPU are copied."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from feedline import _core
from feedline.pipeline import Pipeline
from feedline.plugin.base_iterator import LastBatchPolicy, _check_output_map, _DaliBaseIterator

__all__ = ["DALIClassificationIterator", "DALIGenericIterator", "LastBatchPolicy"]


class DALIGenericIterator(_DaliBaseIterator):
    """Each step is a list with one dict per pipeline, from `output_map`'s names to arrays.

    Under MASK or `on_error="skip"` there is also "valid", with one bool per row. A table's text is
    a list of str.

    The arrays are yours to keep. `dynamic_shape` is accepted and ignored, since shapes may always
    change between batches. The other arguments are explained by the base class.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int | None = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.PARTIAL,
        prepare_first_batch: bool = True,
    ) -> None:
        _check_output_map(pipelines, output_map)
        self.output_map = output_map
        super().__init__(
            pipelines,
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )

    def _convert(self, tensor: _core.TensorCPU | _core.TensorGPU) -> Any:
        return np.asarray(tensor.as_cpu())

    def _convert_output(self, output: Any) -> Any:
        if not isinstance(output, list):
            return self._convert(output)
        return list(map(self._convert_row, output))

    def _convert_row(self, row: _core.TensorCPU | _core.TensorGPU) -> Any:
        is_text = row.layout() == _core.TEXT_LAYOUT and row.dtype == _core.DALIDataType.UINT8
        return np.asarray(row.as_cpu()).tobytes().decode() if is_text else self._convert(row)

    def _wrap(self, part: _core.StepPart) -> Any:
        batch = dict(zip(self.output_map, map(self._convert_output, part.outputs), strict=True))
        if part.valid is not None:
            if "valid" in batch:
                raise ValueError('the key "valid" marks the rows that are data; rename that output')
            batch["valid"] = self._convert(part.valid)
        return batch


class DALIClassificationIterator(DALIGenericIterator):
    """DALIGenericIterator with the outputs "data" and "label"."""

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int | None = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.PARTIAL,
        prepare_first_batch: bool = True,
    ) -> None:
        super().__init__(
            pipelines,
            ["data", "label"],
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            dynamic_shape,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )
