"""Hugging Face's map-style Dataset: shuffled, split by node, and given to a DataLoader."""

from pathlib import Path
from typing import Any

import datasets
import numpy as np
from datasets.distributed import split_dataset_by_node
from torch.utils.data import DataLoader, default_collate

from ._adapter import Adapter
from ._shards import Shards, even_shards, written
from ._torch import LOADER_FEATURES, loader_options
from ._workload import Workload

datasets.disable_progress_bars()


def from_json(kind: Any, shards: Shards) -> Any:
    """A Dataset or an IterableDataset. Unlike `load_dataset`, this never calls the Hub."""
    folder = written(_write, shards)
    files = [str(file) for file in sorted(folder.glob("*.jsonl"))]
    return kind.from_json(files, cache_dir=str(folder / "cache"))


def row_options(workload: Workload) -> dict[str, Any]:
    """The DataLoader's arguments, for rows that have the sample in a column."""
    collate = workload.collate or default_collate
    return loader_options(workload) | {
        "collate_fn": lambda rows: collate([row["sample"] for row in rows])
    }


def _write(folder: Path, shards: Shards) -> None:
    # Not Parquet, after which a shuffled stream sleeps for 5 seconds in every epoch.
    for number, ids in enumerate(shards):
        (folder / f"{number:05}.jsonl").write_text("".join(f'{{"id": {i}}}\n' for i in ids))


class Datasets(Adapter):
    name = "datasets"
    version = datasets.__version__
    features = f"{LOADER_FEATURES} source_sizes source_weights"

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        self.rows = from_json(datasets.Dataset, even_shards(workload))
        self.options = row_options(workload)

    def batches(self, epoch: int) -> Any:
        workload, rows = self.workload, self.rows
        generator = np.random.default_rng([workload.seed, epoch])
        parts = [rows.select(ids) for ids in workload.sources] or [rows]
        if workload.shuffle:
            parts = [part.shuffle(generator=generator, keep_in_memory=True) for part in parts]
        rows = parts[0]
        if workload.sources:
            rows = datasets.interleave_datasets(parts, workload.source_weights, seed=epoch)
        rows = split_dataset_by_node(rows, workload.rank, workload.ranks)
        rows = rows.with_transform(lambda batch: {"sample": [workload[i] for i in batch["id"]]})
        return DataLoader(rows, **self.options)

    def length(self) -> int:
        return len(self.batches(0))
