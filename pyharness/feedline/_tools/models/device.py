"""One process's device, and its place among the others."""

import time
from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as dist

from feedline._engine.cores import usable_cores
from feedline._tools.common.errors import CommandError
from feedline._tools.common.machine import this_machine


class Device:
    def __init__(self, names: Sequence[str], rank: int) -> None:
        self.names = list(names) or ["cuda:0" if torch.cuda.is_available() else "cpu"]
        self.rank = rank
        self.torch = torch.device(self.names[rank])
        self.cuda_id: int | None = self.torch.index if self.torch.type == "cuda" else None
        self.threads = max(1, usable_cores() // len(self.names))
        self.is_alone = len(self.names) == 1
        if not self.is_alone:
            torch.set_num_threads(min(self.threads, torch.get_num_threads()))
        if self.cuda_id is not None:
            if self.cuda_id >= (found := torch.cuda.device_count()):
                raise CommandError(
                    f"there is no {self.names[rank]}, as PyTorch's GPU count is {found}; "
                    "give --devices others, or cpu"
                )
            torch.cuda.set_device(self.torch)
            torch.backends.cudnn.benchmark = True

    def hardware(self) -> str:
        if self.cuda_id is None:
            return f"{this_machine().processor}, threads: {torch.get_num_threads()}"
        return ", ".join(dict.fromkeys(map(torch.cuda.get_device_name, self.names)))

    def now(self) -> float:
        """The clock, once the work queued so far is done."""
        if self.cuda_id is not None:
            # Not the whole device: that would also wait for the loader's prefetching.
            torch.cuda.current_stream().synchronize()
        return time.perf_counter()

    def total(self, values: Sequence[float]) -> list[float]:
        return self._reduced(values, "SUM")

    def highest(self, values: Sequence[float]) -> list[float]:
        return self._reduced(values, "MAX")

    def for_training(self, model: Any, has_unused_parameters: bool) -> Any:
        if self.is_alone:
            return model
        return torch.nn.parallel.DistributedDataParallel(
            model, find_unused_parameters=has_unused_parameters
        )

    def _reduced(self, values: Sequence[float], operation: str) -> list[float]:
        tensor = torch.tensor(values, dtype=torch.float64, device=self.torch)
        if not self.is_alone:
            dist.all_reduce(tensor, getattr(dist.ReduceOp, operation))
        return list(tensor.tolist())
