"""MosaicML's StreamingDataset and StreamingDataLoader, on a local folder."""

import itertools
import resource
import secrets
from pathlib import Path
from typing import Any

import streaming
import torch.distributed

from ._self_counting import SelfCounting
from ._shards import Shards, even_shards, written
from ._torch import loader_options
from ._workload import Workload

# Without a process group it would start one, and wait for ranks that live in this very process.
torch.distributed.init_process_group("fake", rank=0, world_size=1)
# Each data set keeps its descriptors until the process ends, and the suite makes hundreds.
_, _most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (_most_descriptors, _most_descriptors))
# To name its shared memory, it opens that of every data set on the machine, and keeps those open
# too. Names that are new each time also keep two testees from racing for one.
_unused_names = itertools.count(secrets.randbelow(2**30))
streaming.base.shared.prefix._each_prefix_int = lambda: _unused_names

#: Fixed for an order that is the same on any nodes, whose number must divide it.
_CANONICAL_NODES = 24
_OF_WHOLE_JOBS = "rank_invariant elastic source_sizes source_weights"


def _write(folder: Path, shards: Shards) -> None:
    for number, ids in enumerate(shards):
        with streaming.MDSWriter(out=str(folder / f"{number:05}"), columns={"id": "int"}) as shard:
            for sample_id in ids:
                shard.write({"id": sample_id})
    indexes = [str(index) for index in sorted(folder.glob("*/index.json"))]
    streaming.base.util.merge_index(indexes, str(folder))


class _Samples(streaming.StreamingDataset):  # type: ignore[misc]
    def __init__(self, workload: Workload) -> None:
        options: dict[str, Any] = {}
        if workload.rank_invariant or workload.elastic:
            options["num_canonical_nodes"] = _CANONICAL_NODES
        if workload.sources:
            options["streams"] = [
                streaming.Stream(local=str(written(_write, (tuple(ids),))), proportion=weight)
                for ids, weight in zip(workload.sources, workload.source_weights or (), strict=True)
            ]
        else:
            options["local"] = str(written(_write, even_shards(workload)))
        super().__init__(
            **options,
            batch_size=workload.batch_size,
            shuffle=workload.shuffle,
            shuffle_seed=workload.seed,
        )
        self.workload = workload

    def __getitem__(self, place: int) -> tuple[Any, ...]:
        return self.workload[super().__getitem__(place)["id"]]


class Mosaicml(SelfCounting):
    name = "mosaicml"
    version = streaming.__version__
    features = f"{SelfCounting.features} one_state {_OF_WHOLE_JOBS}"

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        self.become_rank()
        self.loader = streaming.StreamingDataLoader(_Samples(workload), **loader_options(workload))

    def length(self) -> int:
        return len(self.loader)

    def save(self, iterator: Any) -> object:
        self.become_rank()
        return self.loader.state_dict()

    def restore(self, epoch: int, state: Any) -> Any:
        self.loader.load_state_dict(state)
        if state["epoch"] < epoch:
            # Until an epoch's first batch the state is at the end of the one before, so the first
            # loop has nothing left to give.
            yield from self.batches(epoch - 1)
        yield from self.batches(epoch)
