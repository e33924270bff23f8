"""Pickles what a spawned worker needs: cloudpickle, less three of its surprises."""

import io
import marshal
import sys
import types
from multiprocessing import context, reduction
from typing import Any

import cloudpickle


def dumps(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._torch: Any = sys.modules.get("torch")
        self._storages: dict[tuple[int, int], Any] = {}
        is_starting = context.get_spawning_popen() is not None
        self._sharers = reduction.ForkingPickler(io.BytesIO()).dispatch_table if is_starting else {}

    def reducer_override(self, value: Any) -> Any:
        # cloudpickle may drop the name of a function's file, and so its lines from tracebacks.
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        # What is shared between processes would arrive as a copy, which no later change reaches.
        if self._is_shared(value):
            return self._sharers[type(value)](value)
        # Each row of `list(tensor)` would bring its own copy of the whole tensor.
        if self._is_plain_view(value):
            place = (value.storage_offset(), value.shape, value.stride())
            return _view, (self._bytes_of(value.untyped_storage()), value.dtype, *place)
        return super().reducer_override(value)

    def _is_shared(self, value: Any) -> bool:
        if (sharer := self._sharers.get(type(value))) is None:
            return False
        # PyTorch's own way would move a tensor that is not shared yet into /dev/shm.
        if sharer.__module__.startswith("torch."):
            memory = getattr(value, "_untyped_storage", value)  # A typed storage would warn.
            return bool(memory.device.type == "cpu" and memory.is_shared())
        return sharer.__module__ in (
            "multiprocessing.connection",
            "multiprocessing.heap",
            "multiprocessing.sharedctypes",
        )

    def _is_plain_view(self, value: Any) -> bool:
        torch = self._torch
        return (
            torch is not None
            and type(value) is torch.Tensor
            and value.is_cpu
            and value.layout == torch.strided
            and not (value.requires_grad or value.is_quantized or value.is_nested or vars(value))
            and not (value.is_conj() or value.is_neg())
            and value.nbytes < value.untyped_storage().nbytes()
        )

    def _bytes_of(self, storage: Any) -> Any:
        """One object for each storage, which pickle therefore writes once."""
        key = (storage.data_ptr(), storage.nbytes())
        if key not in self._storages:
            self._storages[key] = self._torch.empty(0, dtype=self._torch.uint8, device="cpu").set_(
                storage
            )
        return self._storages[key]


def _view(whole: Any, dtype: Any, offset: int, shape: Any, strides: Any) -> Any:
    return whole.new_empty(0, dtype=dtype).set_(whole.untyped_storage(), offset, shape, strides)
