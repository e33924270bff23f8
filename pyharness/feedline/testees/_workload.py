"""The data that a scenario asks for. `conformance/history/workload.h` defines each setting."""

import dataclasses
import itertools
import math
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.random  # Now, as a script would: a fork that loads it first gets a seed of its own.
from numpy.typing import NDArray

Array = NDArray[Any]

_DRAW_LIMIT = 2**48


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


@dataclass(frozen=True, kw_only=True)
class Workload:
    """How to set the loader up, and also its data: a map-style data set, which pickles."""

    source: str
    size: int
    fields: list[Field]
    layouts: list[str] | None = None
    shuffle: bool
    seed: int
    echo: bool
    mishap: str
    mishap_at: int
    draws: str
    recycle: bool
    stacked: bool
    longer_by: int
    exact: bool
    defaults: bool
    pairing: str
    rank: int
    ranks: int
    shuffle_all: bool
    skip_bad: bool
    resumable: bool
    sets_epoch: bool
    one_state: bool
    rank_invariant: bool = False
    elastic: bool = False
    weights: list[float] | None = None
    source_sizes: list[int] | None = None
    source_weights: list[float] | None = None
    hold: bool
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
    file_list: str = ""
    coco: bool = False
    filing: str
    shards: int
    stick_to_shard: bool
    pad_last_batch: bool
    epoch_end: str
    policy: str
    count_padding: bool

    _recycled: list[Array] = dataclasses.field(default_factory=list, init=False, repr=False)

    @staticmethod
    def _from_json(settings: dict[str, Any]) -> "Workload":
        known = {key: value for key, value in settings.items() if key in Workload.__annotations__}
        return Workload(**{**known, "fields": [Field(**field) for field in settings["fields"]]})

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, sample_id: int) -> tuple[Any, ...]:
        """An array for each field of the sample, then one for any draws that the source makes."""
        sample_id = int(sample_id)  # It may be a NumPy scalar.
        if not 0 <= sample_id < self.size:
            raise IndexError(f"there is no sample {sample_id}, only {self.size} samples")
        arrays = [field.payload(sample_id) for field in self.fields]
        if self.recycle:
            arrays = self._refill(arrays)
        if self.draws == "source":
            arrays.append(_draw_from_global_generators())
        if self.pairing == "outputs":
            arrays.append(arrays[-1])
        if self.mishap == "none" or sample_id < self.mishap_at:
            return tuple(arrays)
        return tuple(self._strike(arrays, sample_id))

    @property
    def collate(self) -> Callable[[list[Any]], list[Any]] | None:
        """Makes a batch of samples that differ in shape. None if the loader can stack them."""
        return _transpose if any(field.ragged for field in self.fields) else None

    @property
    def process_seed(self) -> int:
        """For a loader that takes a seed for each process."""
        return self.seed if self.defaults else self.seed + self.rank

    @property
    def drops_last(self) -> bool:
        """Whether the loader is to be told to drop a short last batch."""
        return not (self.exact or self.defaults)

    @property
    def sources(self) -> list[range]:
        """The ids in each source of a mixture. Empty if there is none."""
        ends = itertools.accumulate(self.source_sizes or (), initial=0)
        return [range(first, end) for first, end in itertools.pairwise(ends)]

    @property
    def _outputs(self) -> int:
        """The arrays of a sample as the loader gives it."""
        extras = [self.echo, self.draws != "none", self.pairing in ("inputs", "seeds", "outputs")]
        return len(self.fields) + sum(extras)

    def _refill(self, arrays: list[Array]) -> list[Array]:
        if not self._recycled:
            self._recycled.extend(arrays)
        for kept, array in zip(self._recycled, arrays, strict=True):
            kept[...] = array
        return list(self._recycled)

    def _strike(self, arrays: list[Array], sample_id: int) -> list[Any]:
        match self.mishap, sample_id == self.mishap_at:
            case "change_rank", _:
                return [array[np.newaxis] for array in arrays]
            case "change_type", _:
                return [array.astype(np.float64) for array in arrays]
            case "cuda_array", _:
                return [CudaArray() for _ in arrays]
            case "cuda_dlpack", _:
                return [CudaDlpack() for _ in arrays]
            case ("raise", _) | ("unreadable", True):
                raise SourceFailure(f"cannot load sample {sample_id}")
            case "delay", True:
                time.sleep(0.1)
            case "stall", True:
                time.sleep(3600)
            case "die", True:
                os.kill(os.getpid(), signal.SIGKILL)
        return arrays


def _transpose(samples: list[Any]) -> list[Any]:
    return list(zip(*samples, strict=True))


def _draw_from_global_generators() -> Array:
    draws = [random.randrange(_DRAW_LIMIT), np.random.randint(_DRAW_LIMIT)]
    if torch := sys.modules.get("torch"):
        draws.append(torch.randint(_DRAW_LIMIT, ()).item())
    return np.array(draws)
