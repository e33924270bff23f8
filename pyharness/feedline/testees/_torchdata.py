"""torchdata's StatefulDataLoader, which is PyTorch's DataLoader with checkpoints."""

import importlib.metadata
from typing import Any

from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler

from ._torch import Torch


class Torchdata(Torch):
    name = "torchdata"
    version = importlib.metadata.version("torchdata")
    features = f"{Torch.features} sets_epoch"
    loader_type = StatefulDataLoader
    sampler_type = StatefulDistributedSampler

    def save(self, iterator: Any) -> object:
        return self.loader.state_dict()

    def restore(self, epoch: int, state: Any) -> Any:
        self.loader.load_state_dict(state)
        return self.batches(epoch)
