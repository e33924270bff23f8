"""PyTorch's DataLoader, set up as its notes on DistributedSampler and reproducibility say."""

from typing import Any

import torch
from torch.utils.data import DataLoader, DistributedSampler, WeightedRandomSampler

from ._adapter import Adapter
from ._workload import Workload

#: Those of any loader that is built on DataLoader. Not spawn: whether a worker outlives a killed
#: job would depend on how far its import of PyTorch had got, and a verdict must not rest on chance.
LOADER_FEATURES = """
    shuffle shuffle_all exact rank ranks workers depth draws=source
    defaults epoch_end=untold pairing=outputs
"""


def loader_options(workload: Workload) -> dict[str, Any]:
    """The arguments of a DataLoader, or of any loader that is built on it."""
    return {
        "batch_size": workload.batch_size,
        "drop_last": workload.drops_last,
        "collate_fn": workload.collate,
        "generator": torch.Generator().manual_seed(workload.process_seed),
        "num_workers": workload.workers,
        "prefetch_factor": workload.depth if workload.workers else None,
        "multiprocessing_context": "fork" if workload.workers else None,
    }


class Torch(Adapter):
    name = "torch"
    version = torch.__version__
    features = f"{LOADER_FEATURES} weights"
    loader_type: Any = DataLoader
    # Even for one rank: no other sampler of its own can be sent to an epoch.
    sampler_type: Any = DistributedSampler

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        self.sampler = self.sampler_type(
            workload, workload.ranks, workload.rank, shuffle=workload.shuffle, seed=workload.seed
        )
        sampler = self.sampler
        if workload.weights:  # It knows nothing of ranks, so each draws its share by itself.
            generator = torch.Generator().manual_seed(workload.process_seed)
            rows = workload.size // workload.ranks
            sampler = WeightedRandomSampler(workload.weights, rows, generator=generator)
        self.loader = self.loader_type(workload, sampler=sampler, **loader_options(workload))

    def batches(self, epoch: int) -> Any:
        self.sampler.set_epoch(epoch)
        return self.loader

    def length(self) -> int:
        return len(self.loader)
