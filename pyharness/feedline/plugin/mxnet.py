"""Iterators with the shape of DALI's former MXNet ones. They need no MXNet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline import _core
from feedline.pipeline import Pipeline
from feedline.plugin import numpy as _numpy
from feedline.plugin.base_iterator import LastBatchPolicy

__all__ = ["DALIClassificationIterator", "DALIGenericIterator", "DataBatch", "LastBatchPolicy"]


class _Array(np.ndarray[Any, np.dtype[Any]]):
    def asnumpy(self) -> NDArray[Any]:
        return np.asarray(self)


@dataclass
class DataBatch:
    """One pipeline's full-size batch. The last `pad` rows are not part of the epoch."""

    data: list[Any]
    label: list[Any]
    pad: int
    valid: Any = None
    """Under MASK or `on_error="skip"`: one bool per row."""


class DALIGenericIterator(_numpy.DALIGenericIterator):
    """Each step is a list with one DataBatch per pipeline.

    `output_map` has a (name, tag) pair per output; the tag sends it to `.data` or `.label`.
    `squeeze_labels` removes axes of length 1 from labels. `data_layout` is accepted and ignored.
    """

    DATA_TAG = "data"
    LABEL_TAG = "label"
    _trims = False

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[tuple[str, str]],
        size: int | None = -1,
        reader_name: str | None = None,
        data_layout: str = "NCHW",
        fill_last_batch: bool | None = None,
        auto_reset: bool | str | None = False,
        squeeze_labels: bool = True,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.PARTIAL,
        prepare_first_batch: bool = True,
    ) -> None:
        self._tags = [tag for _, tag in output_map]
        if not set(self._tags) <= {self.DATA_TAG, self.LABEL_TAG}:
            raise AssertionError(f"each tag must be DATA_TAG or LABEL_TAG, not {self._tags}")
        self._squeeze_labels = squeeze_labels
        super().__init__(
            pipelines,
            [name for name, _ in output_map],
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            dynamic_shape,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )

    def _wrap(self, part: _core.StepPart) -> DataBatch:
        valid = None if part.valid is None else np.asarray(part.valid).view(_Array)
        batch = DataBatch([], [], part.pad, valid)
        for tag, tensor in zip(self._tags, part.outputs, strict=True):
            if isinstance(tensor, list):
                raise TypeError("an MXNet batch cannot hold text; use another plugin's iterator")
            array = np.asarray(tensor.as_cpu())
            if tag == self.LABEL_TAG and self._squeeze_labels:
                array = array.reshape([len(array), *(n for n in array.shape[1:] if n != 1)])
            (batch.data if tag == self.DATA_TAG else batch.label).append(array.view(_Array))
        return batch


class DALIClassificationIterator(DALIGenericIterator):
    """DALIGenericIterator with one data output and one label output."""

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int | None = -1,
        reader_name: str | None = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        output_map = [(data_name, self.DATA_TAG), (label_name, self.LABEL_TAG)]
        super().__init__(pipelines, output_map, size, reader_name, *args, **kwargs)
