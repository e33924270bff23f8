"""Carries a batch from a worker: a pickle, with large arrays beside it in the shared memory.

An answer is those arrays, the pickle, each array's offset and length, and a footer.
"""

import functools
import io
import pickle
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import default_collate

from feedline import _core

#: Smaller arrays are copied, so that a label which the job keeps does not hold its batch's memory.
_LENT_BYTES = 256 << 10
#: From this size on, stacking a sample straight into the answer beats stacking it first.
_LARGE_SAMPLE_BYTES = 32 << 10
_ALIGNMENT = 64
_SPAN = struct.Struct("qq")
#: The pickle's offset and length, and the number of arrays.
_FOOTER = struct.Struct("qqq")


def _is_plain(value: Any) -> bool:
    return (
        type(value) is torch.Tensor
        and value.is_cpu
        and value.layout == torch.strided
        and not (value.requires_grad or value.is_quantized or value.is_nested or vars(value))
        and not (value.is_conj() or value.is_neg())
    )


def _bytes_of(tensor: Any) -> Any:
    return (
        tensor.contiguous().view(-1).as_strided((tensor.numel(),), (1,)).view(torch.uint8).numpy()
    )


class _Stack:
    """Tensors of one shape and type, which arrive as `torch.stack` of them."""

    def __init__(self, tensors: Sequence[Any]) -> None:
        self.tensors = tensors


def are_large_and_alike(tensors: Sequence[Any]) -> bool:
    first = tensors[0]
    return (
        _is_plain(first)
        and first.nbytes >= _LARGE_SAMPLE_BYTES
        and all(_is_plain(t) and t.shape == first.shape and t.dtype == first.dtype for t in tensors)
    )


def collate_for_sending(samples: Sequence[Any]) -> Any:
    """Gives what `default_collate` gives, once it has been sent."""
    first = samples[0]
    kind = type(first)
    if any(type(sample) is not kind for sample in samples):
        return default_collate(samples)
    if kind in (tuple, list) and all(len(sample) == len(first) for sample in samples):
        return [collate_for_sending(column) for column in zip(*samples, strict=True)]
    if kind is dict:
        return {key: collate_for_sending([sample[key] for sample in samples]) for key in first}
    return _Stack(samples) if are_large_and_alike(samples) else default_collate(samples)


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, answer: _core.Answer) -> None:
        super().__init__(file, protocol=5, buffer_callback=self._is_in_band)
        self._answer = answer
        self.spans: list[tuple[int, int]] = []
        #: The pieces of the next buffer, if that only stands for them.
        self._pieces: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if type(value) is _Stack:
            first = value.tensors[0]
            self._pieces = [_bytes_of(tensor) for tensor in value.tensors]
            shape = (len(value.tensors), *first.shape)
            return _tensor, (pickle.PickleBuffer(bytearray()), first.dtype, shape, None)
        if not _is_plain(value):
            return NotImplemented
        if value.numel() == 0:  # Its pickle would hold all of the tensor that it is a view of.
            return functools.partial(torch.empty, dtype=value.dtype, device="cpu"), (value.shape,)
        if value.is_contiguous():
            stored, axes = value, None
        else:  # The order of its axes in memory is kept, as for channels_last.
            order = sorted(range(value.ndim), key=value.stride, reverse=True)
            stored, axes = value.permute(order), np.argsort(order).tolist()
        return _tensor, (
            pickle.PickleBuffer(_bytes_of(stored)),
            value.dtype,
            (*stored.shape,),
            axes,
        )

    def _is_in_band(self, buffer: pickle.PickleBuffer) -> bool:
        pieces, self._pieces = self._pieces, []
        if not pieces and buffer.raw().nbytes < _LENT_BYTES:
            return True
        first, *others = pieces or [buffer.raw()]
        offset = self._answer.append(first, _ALIGNMENT)
        for piece in others:
            self._answer.append(piece, 1)
        self.spans.append((offset, first.nbytes * (1 + len(others))))
        return False


def _tensor(data: Any, dtype: Any, shape: tuple[int, ...], axes: list[int] | None) -> Any:
    tensor = torch.frombuffer(data, dtype=dtype)
    # Neither is a view, as the original was none, and a small one gets memory of its own.
    tensor = tensor.view(shape) if axes is None else tensor.view(shape).permute(axes)
    return tensor.clone() if len(data) < _LENT_BYTES else tensor.detach()


def send(value: object, answer: _core.Answer) -> None:
    file = io.BytesIO()
    writer = _Writer(file, answer)
    writer.dump(value)
    offset = answer.append(file.getbuffer(), 1)
    spans = b"".join(_SPAN.pack(*span) for span in writer.spans)
    answer.append(spans + _FOOTER.pack(offset, file.tell(), len(writer.spans)), 1)


def receive(answer: _core.TensorCPU) -> Any:
    """Large arrays stay in the answer's memory, and keep it from being used again."""
    data = np.asarray(answer).data
    offset, length, count = _FOOTER.unpack(data[-_FOOTER.size :])
    spans = _SPAN.iter_unpack(data[offset + length :][: count * _SPAN.size])
    arrays = [data[start : start + size] for start, size in spans]
    return pickle.loads(data[offset : offset + length], buffers=arrays)
