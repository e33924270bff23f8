"""Hugging Face's IterableDataset, in the StatefulDataLoader that its docs name for checkpoints."""

from typing import Any

import datasets
from datasets.distributed import split_dataset_by_node
from torchdata.stateful_dataloader import StatefulDataLoader

from ._adapter import Adapter
from ._datasets import from_json, row_options
from ._shards import shards_for_turns
from ._torch import LOADER_FEATURES
from ._workload import Workload


class DatasetsStreaming(Adapter):
    name = "datasets-streaming"
    version = datasets.__version__
    features = f"{LOADER_FEATURES} sets_epoch"

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        rows = from_json(datasets.IterableDataset, shards_for_turns(workload))
        if workload.shuffle:
            rows = rows.shuffle(seed=workload.seed)
        rows = split_dataset_by_node(rows, workload.rank, workload.ranks)
        self.rows = rows.map(lambda row: {"sample": workload[row["id"]]})
        self.loader = StatefulDataLoader(self.rows, **row_options(workload))

    def batches(self, epoch: int) -> Any:
        if self.workload.shuffle:  # It shuffles the shards even of an unshuffled data set.
            self.rows.set_epoch(epoch)
        return self.loader

    def save(self, iterator: Any) -> object:
        return self.loader.state_dict()

    def restore(self, epoch: int, state: Any) -> Any:
        self.loader.load_state_dict(state)
        return self.batches(epoch)
