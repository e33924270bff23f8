"""What loaders share that count their own epochs, and learn their rank from the environment."""

import os
from collections.abc import Iterator
from typing import Any

from ._adapter import Adapter
from ._torch import LOADER_FEATURES


def set_rank(rank: int, ranks: int) -> None:
    """As a launcher does for a job with one rank on each node."""
    os.environ.update(
        RANK=str(rank), GLOBAL_RANK=str(rank), WORLD_SIZE=str(ranks), LOCAL_WORLD_SIZE="1"
    )


class SelfCounting(Adapter):
    features = LOADER_FEATURES
    loader: Any

    def batches(self, epoch: int) -> Iterator[Any]:
        self.become_rank()
        yield from self.loader

    def become_rank(self) -> None:
        """All ranks live in this process, so each must do this before its loader looks."""
        set_rank(self.workload.rank, self.workload.ranks)

    @classmethod
    def _declared(cls) -> list[str]:
        return [feature for feature in super()._declared() if feature != "call=set_epoch"]
