"""LitData's StreamingDataset and StreamingDataLoader, on a local folder."""

from pathlib import Path
from typing import Any

import litdata
from litdata.streaming import Cache

from ._self_counting import SelfCounting, set_rank
from ._shards import Shards, shards_for_turns, written
from ._torch import loader_options
from ._workload import Workload


def _write(folder: Path, shards: Shards) -> None:
    # The writer behind `optimize`, which would spend seconds starting processes.
    set_rank(0, 1)
    chunks = Cache(str(folder), chunk_size=len(shards[0]))
    for place, sample_id in enumerate(sample_id for ids in shards for sample_id in ids):
        chunks[place] = sample_id
    chunks.done()
    chunks.merge()


class Litdata(SelfCounting):
    name = "litdata"
    version = litdata.__version__
    features = f"{SelfCounting.features} elastic source_sizes source_weights"

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        if workload.sources:
            sources = [self._open((tuple(ids),)) for ids in workload.sources]
            samples = litdata.CombinedStreamingDataset(
                sources, workload.seed, workload.source_weights, iterate_over_all=False
            )
        else:
            samples = self._open(shards_for_turns(workload))
        options = loader_options(workload) | {"drop_last": None}
        self.loader = litdata.StreamingDataLoader(samples, **options)

    def _open(self, shards: Shards) -> Any:
        workload, folder = self.workload, written(_write, shards)
        self.become_rank()
        return litdata.StreamingDataset(
            str(folder),
            shuffle=workload.shuffle,
            seed=workload.seed,
            drop_last=None if workload.defaults else workload.drops_last,
            transform=workload.__getitem__,
        )

    def length(self) -> int:
        self.become_rank()
        return len(self.loader)

    def save(self, iterator: Any) -> object:
        return self.loader.state_dict()

    def restore(self, epoch: int, state: Any) -> Any:
        self.become_rank()
        self.loader.load_state_dict(state)
        # It counts epochs from 1, and after an epoch's last batch goes straight on to the next.
        in_this_epoch = state["current_epoch"] == epoch + 1
        finished = state["num_samples_yielded"] >= len(self.loader.dataset)
        return () if in_this_epoch and finished else self.batches(epoch)
