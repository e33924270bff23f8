"""feedline.DataLoader, with an order where exact epochs are asked for or ranks share data."""

import importlib.metadata
from typing import Any

import feedline

from ._adapter import Adapter, Batch
from ._torch import LOADER_FEATURES, loader_options
from ._workload import Workload


class FeedlineDataloader(Adapter):
    name = "feedline-dataloader"
    version = importlib.metadata.version("feedline")
    features = f"""
        {LOADER_FEATURES} start=spawn sets_epoch one_state rank_invariant elastic weights
    """

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        options = loader_options(workload)
        if workload.workers:
            options["multiprocessing_context"] = workload.start
        if workload.ranks > 1 or (workload.exact and not workload.defaults):
            options["order"] = feedline.Order(
                workload.seed,
                workload.shuffle,
                workload.weights,
                None,
                workload.rank,
                workload.ranks,
            )
        else:
            options["shuffle"] = workload.shuffle
        on_error: Any = "skip" if workload.skip_bad else "raise"
        self.loader: Any = feedline.DataLoader(workload, on_error=on_error, **options)

    def batches(self, epoch: int) -> Any:
        self.loader.set_epoch(epoch)
        return self.loader

    def unpack(self, batch: Any) -> Batch:
        return Batch(batch, valid=[False] if self.loader.is_filler else None)

    def length(self) -> int:
        return len(self.loader)

    def save(self, iterator: Any) -> object:
        return self.loader.state_dict()

    def restore(self, epoch: int, state: Any) -> Any:
        self.loader.load_state_dict(state)
        return self.batches(epoch) if self.workload.sets_epoch else self.loader

    def skipped(self) -> Any:
        return self.loader.skipped()
