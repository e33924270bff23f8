"""A workload's data as each kind of source that DALI's `external_source` takes."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._workload import Array, Workload

Position = tuple[int, int, int, int]
UNTOLD: Position = (-1, -1, -1, -1)


@functools.lru_cache(maxsize=8)
def _permutation(size: int, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch + 1]).permutation(size)


class _Rewinding:
    """Its own iterator, in the manner of DALI's tutorial."""

    def __init__(self, passes: Iterable[Any]) -> None:
        self._passes = passes
        self._pass = iter(passes)

    def __iter__(self) -> "_Rewinding":
        self._pass = iter(self._passes)
        return self

    def __next__(self) -> Any:
        try:
            return next(self._pass)
        except StopIteration:
            iter(self)
            raise


class Sources:
    """Its methods are the sources, so that each pickles for a spawned worker."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.outputs = len(workload.fields) + (workload.draws == "source") + workload.echo

    def arguments(self) -> dict[str, Any]:
        """For `external_source`: the source, and how to call it."""
        workload = self.workload
        stateful: dict[str, Any] = {"batch": workload.batched}
        if not workload.defaults:
            stateful["cycle"] = workload.cycle
        match workload.source:
            case "sample":
                return {"source": self.sample, "batch": False}
            case "batch":
                return {"source": self.batch, "batch": True, "batch_info": True}
            case "batch_index":
                return {"source": self.batch_index, "batch": True}
            case "nullary":
                items = iter(self)
                return {"source": lambda: next(items), "batch": workload.batched}
            case "iterable":
                return {"source": self, **stateful}
            case "generator_function":
                return {"source": self.__iter__, **stateful}
            case "rewinding":
                return {"source": _Rewinding(self), **stateful}
            case "one_shot":
                return {"source": map(self._unwrap, self._one_pass()), **stateful}
        return {"source": iter(self), **stateful}

    def sample(self, info: Any) -> Any:
        if info.idx_in_epoch >= self.workload.size:
            raise StopIteration
        told = (info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx)
        return self._unwrap(self._row(info.idx_in_epoch, told))

    def batch(self, info: Any) -> Any:
        return self._batch_at(info.iteration, (-1, -1, info.iteration, info.epoch_idx))

    def batch_index(self, step: int) -> Any:
        return self._batch_at(step, (-1, -1, step, getattr(step, "epoch_idx", -1)))

    def __iter__(self) -> Iterator[Any]:
        yield from map(self._unwrap, self._one_pass())

    def _one_pass(self) -> Iterator[list[Any]]:
        workload = self.workload
        if not workload.batched:
            yield from map(self._row, range(workload.size))
            return
        first = step = 0
        while first < workload.size:
            length = workload.batch_size - (step % workload.batch_size if workload.uneven else 0)
            yield self._rows(first, length)
            first, step = first + length, step + 1

    def _batch_at(self, step: int, told: Position) -> Any:
        length = self.workload.batch_size
        if step * length >= self.workload.size:
            raise StopIteration
        return self._unwrap(self._rows(step * length, length, told))

    def _row(self, index: int, told: Position = UNTOLD) -> list[Any]:
        workload = self.workload
        if workload.shuffle:
            index = int(_permutation(workload.size, workload.seed, told[-1])[index])
        return [*workload[index], np.array(told)] if workload.echo else list(workload[index])

    def _rows(self, first: int, length: int, told: Position = UNTOLD) -> list[Any]:
        """Those of `length` samples from `first` that exist, by output."""
        indices = range(first, min(first + length, self.workload.size))
        outputs = zip(*(self._row(index, told) for index in indices), strict=True)
        return [np.stack(rows) if self.workload.stacked else list(rows) for rows in outputs]

    def _unwrap(self, outputs: list[Any]) -> Any:
        return outputs if self.outputs > 1 else outputs[0]
