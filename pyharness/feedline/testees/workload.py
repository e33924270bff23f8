"""The data that a scenario asks for. `conformance/history/workload.h` defines each setting."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Position = tuple[int, int, int, int]
UNTOLD: Position = (-1, -1, -1, -1)


class SourceFailure(Exception):
    """What a workload's source raises when it is told to."""


class CudaArray:
    """Looks like a CuPy or Numba array on a GPU."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {"shape": (4,), "typestr": "<i8", "data": (0, False), "version": 3}


class CudaDlpack:
    """Looks like a PyTorch or JAX tensor on a GPU."""

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, 0)

    def __dlpack__(self, **_: Any) -> object:
        raise BufferError("this tensor has no memory")


@dataclass(frozen=True)
class Field:
    dtype: str
    shape: list[int]
    ragged: bool

    def payload(self, sample_id: int) -> Array:
        shape = [self.shape[0] + (sample_id % 3 if self.ragged else 0), *self.shape[1:]]
        values = np.arange(31 * sample_id, 31 * sample_id + 7 * math.prod(shape), 7) % 251
        values[0] = sample_id
        return values.astype(self.dtype).reshape(shape)


@functools.lru_cache(maxsize=8)
def _permutation(size: int, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch + 1]).permutation(size)


@dataclass(frozen=True, kw_only=True)
class Workload:
    source: str
    size: int
    fields: list[Field]
    layouts: list[str] | None = None
    shuffle: bool
    seed: int
    echo: bool
    mishap: str
    mishap_at: int
    batch_size: int
    batched: bool
    uneven: bool
    cycle: str
    workers: int
    force_parallel: bool
    start: str
    depth: int
    source_depth: int
    on_gpu: bool
    file_list: str | None = None
    shards: int
    stick_to_shard: bool
    pad_last_batch: bool
    epoch_end: str
    policy: str
    count_padding: bool

    @staticmethod
    def from_json(settings: dict[str, Any]) -> "Workload":
        known = {key: value for key, value in settings.items() if key in Workload.__annotations__}
        return Workload(**{**known, "fields": [Field(**field) for field in settings["fields"]]})

    def sample(self, index: int, told: Position = UNTOLD) -> list[Any]:
        """An array for each field of the sample at `index`, then one for any echo of `told`."""
        if self.shuffle:
            index = int(_permutation(self.size, self.seed, told[-1])[index])
        arrays: list[Any] = [field.payload(index) for field in self.fields]
        if index >= self.mishap_at and self.mishap != "none":
            arrays = [self._spoil(array, index) for array in arrays]
        return [*arrays, np.array(told)] if self.echo else arrays

    def batch(self, first: int, length: int, told: Position = UNTOLD) -> list[list[Any]]:
        """Those of `length` samples from `first` that exist, as a list of arrays per output."""
        rows = [self.sample(index, told) for index in range(first, min(first + length, self.size))]
        return [list(column) for column in zip(*rows, strict=True)]

    def one_pass(self) -> Iterator[list[Any]]:
        """Batches if `batched`, and otherwise samples."""
        if not self.batched:
            yield from map(self.sample, range(self.size))
            return
        first = step = 0
        while first < self.size:
            length = self.batch_size - (step % self.batch_size if self.uneven else 0)
            yield self.batch(first, length)
            first, step = first + length, step + 1

    def _spoil(self, array: Array, sample_id: int) -> object:
        match self.mishap:
            case "change_rank":
                return array[np.newaxis]
            case "change_type":
                return array.astype(np.float64)
            case "cuda_array":
                return CudaArray()
            case "cuda_dlpack":
                return CudaDlpack()
        raise SourceFailure(f"cannot load sample {sample_id}")
