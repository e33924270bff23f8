"""Tells an epoch that will never end from one that is only long, or that repeats its samples."""

import dis
import inspect
import itertools
import time
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from feedline._history.datasets import is_map_style
from feedline._tools.common.errors import CommandError

#: How long an epoch may go on once it is overdue. A finite one with more copies of each sample
#: than its workers explain gets this long to stop, and is then judged for them.
_PATIENCE_SECONDS = 3
#: Where nothing says how long an epoch is, and new samples keep coming.
_MOST_STEPS, _MOST_ROWS = 100_000, 1_000_000
#: A longer `len()` stands for "no end".
_LONGEST = 100_000_000


class Endless(CommandError):
    def __init__(self, sign: str, otherwise: str = "") -> None:
        super().__init__(
            f"the loader has given {sign}, and seems endless; say how many steps make an epoch, "
            f"with --steps{otherwise}"
        )


def cannot_stop(loader: Any, batches: object) -> bool:
    """Whether the code that gives the batches, or their samples, has no way out of its loop."""
    if isinstance(batches, itertools.cycle | itertools.count):
        return True
    if inspect.isgenerator(batches):
        code = batches.gi_code
    elif type(batches).__module__.startswith(("torch.utils.data.", "torchdata.stateful_")):
        source = getattr(loader, "dataset", None)
        if is_map_style(source):
            source = loader.sampler if loader.batch_sampler is None else loader.batch_sampler
            source = source.sampler if type(source).__name__ == "BatchSampler" else source
        if not inspect.isgeneratorfunction(method := getattr(type(source), "__iter__", None)):
            return False
        code = method.__code__
    else:
        return False
    # The compiler leaves out a `return` that nothing leads to, as after a plain `while True`.
    return {"RETURN_VALUE", "RETURN_CONST"}.isdisjoint(i.opname for i in dis.get_instructions(code))


class EndlessGuard:
    """Follows one epoch of one rank."""

    def __init__(
        self, workload: Mapping[str, Any], length: int | None, *, cannot_stop: bool = False
    ) -> None:
        self._cannot_stop = cannot_stop
        intent = workload.get("intent", {})
        self._length = length if length and length <= _LONGEST else intent.get("epoch_steps", 0)
        self._size = workload.get("size") or intent.get("epoch_samples", 0)
        #: More copies of each sample than a fault that splits the data wrongly would give.
        self._copies = max(workload.get("workers", 0), 1) * intent.get("repeats", 1) + 2
        self._ranks = workload["ranks"]
        self._samples: set[Hashable] = set()
        self._steps = self._rows = self._rows_at_last_new_sample = 0
        self._overdue_since: float | None = None

    def take(self, samples: Collection[Hashable]) -> None:
        """Raises Endless once there is no more point in waiting."""
        self._steps += 1
        self._rows += len(samples)
        if self._steps <= self._length:
            return
        known = len(self._samples)
        self._samples.update(samples)
        if len(self._samples) > known:
            self._rows_at_last_new_sample = self._rows
        has_extent = self._length or self._size
        if not has_extent and (self._steps > _MOST_STEPS or self._rows > _MOST_ROWS):
            raise Endless(f"{self._rows} rows", ", or how large the data is, with --size")
        if not (sign := self._sign_of_no_end()):
            self._overdue_since = None
        elif self._overdue_since is None:
            self._overdue_since = time.monotonic()
        elif time.monotonic() - self._overdue_since > _PATIENCE_SECONDS or self._is_beyond_doubt():
            raise Endless(sign)

    def _sign_of_no_end(self) -> str:
        # A length may be one rank's share, of data that every rank then gives whole.
        if self._length and self._steps > self._copies * self._ranks * self._length:
            return f"{self._steps} steps for an epoch of {self._length}"
        if self._size and self._rows > self._copies * self._size:
            return f"{self._rows} rows of only {self._size} samples"
        if self._rows - self._rows_at_last_new_sample >= self._copies * len(self._samples):
            return f"{self._rows} rows of only {len(self._samples)} samples"
        return f"{self._rows} rows from a loop with no way out" if self._cannot_stop else ""

    def _is_beyond_doubt(self) -> bool:
        usual = self._size or self._length * self._rows // self._steps or len(self._samples)
        return max(self._rows, self._steps) > 10_000 + 100 * usual
