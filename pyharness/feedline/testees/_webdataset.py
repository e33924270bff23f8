"""WebDataset without resampling: shards split by node and by worker, and its seeded shuffles."""

import importlib.metadata
from pathlib import Path

import webdataset as wds

from ._self_counting import SelfCounting
from ._shards import Shards, shards_for_turns, written
from ._torch import loader_options
from ._workload import Workload


def _write(folder: Path, shards: Shards) -> None:
    for number, ids in enumerate(shards):
        with wds.TarWriter(str(folder / f"{number:05}.tar"), mtime=0) as shard:
            for sample_id in ids:
                shard.write({"__key__": str(sample_id), "id": sample_id})


class Webdataset(SelfCounting):
    name = "webdataset"
    version = importlib.metadata.version("webdataset")

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        folder = written(_write, shards_for_turns(workload))
        samples = wds.WebDataset(
            [str(file) for file in sorted(folder.iterdir())],
            nodesplitter=wds.split_by_node,
            shardshuffle=100 if workload.shuffle else False,
            detshuffle=True,
            seed=workload.seed,
            empty_check=False,  # There may be fewer batches than workers.
        )
        if workload.shuffle:
            samples = samples.compose(wds.detshuffle(seed=workload.seed))
        samples = samples.map(lambda sample: workload[int(sample["id"])])
        size, partial = workload.batch_size, not workload.drops_last
        options = loader_options(workload) | {"batch_size": None, "drop_last": False}
        self.loader = wds.WebLoader(samples.batched(size, partial=partial), **options)
        if workload.workers > 1:
            # Batched anew, as in its examples, or each worker would have a short last batch.
            self.loader = self.loader.unbatched().batched(size, partial=partial)
