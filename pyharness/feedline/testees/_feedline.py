"""The engine, through its Python interface."""

import importlib.metadata
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

import feedline
from feedline._evaluation import shares
from feedline.plugin import numpy
from feedline.tensors import TensorGPU, TensorListGPU

from ._adapter import Batch
from ._dali_api import DaliApi
from ._dali_graph import READER, Graph
from ._workload import Workload


class _LeavesOnGpu(numpy.DALIGenericIterator):
    def _convert(self, tensor: Any) -> Any:
        return tensor if isinstance(tensor, TensorGPU) else super()._convert(tensor)


def _on_host(output: Any) -> Any:
    if isinstance(output, TensorGPU):
        return np.asarray(output.as_cpu())
    return output.as_cpu() if isinstance(output, TensorListGPU) else output


class _OrderedGraph(Graph):
    """Gives the reader an Order where DALI's arguments cannot do what is asked."""

    def _read_files(self, shard: int) -> list[Any]:
        workload = self._workload
        if not workload.sources:
            return super()._read_files(shard)
        readers = [
            self._fn.readers.file(files=[workload.file_list] * len(ids), labels=ids)
            for ids in workload.sources
        ]
        options = {"name": READER, "weights": workload.source_weights, **self._order(shard)}
        return [self._fn.readers.mix(readers, **options)[1]]

    def _order(self, shard: int) -> dict[str, Any]:
        load = self._workload
        if not (load.rank_invariant or load.elastic or load.weights or load.sources):
            return super()._order(shard)
        order = feedline.Order(load.seed, load.shuffle, load.weights, None, shard, load.ranks)
        return {"order": order}


class _IdsForPredictions:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload

    def start(self, worker: int) -> None:
        pass

    def compute(self, sample: int) -> bytes:
        return b"%d" % self._workload[sample][0].flat[0]


class Feedline(DaliApi):
    name = "feedline"
    # `__version__` names the DALI whose interface it follows.
    version = importlib.metadata.version("feedline")
    # DALI refuses a parallel source with no workers, has dropped the iterator that counted padding,
    # and needs a real GPU and real tensors on it.
    features = """
        force_parallel count_padding on_gpu call=init_cuda mishap=cuda_array mishap=cuda_dlpack
        skip_bad call=set_epoch call=skipped call=gather sets_epoch one_state
        rank_invariant elastic weights source_sizes source_weights
    """
    api: ClassVar[Any] = feedline
    graph = _OrderedGraph
    plugin = "numpy"
    exact_policy = "mask"
    dropping: ClassVar[dict[str, Any]] = {"drop_last": True}

    def save(self, iterator: Any) -> object:
        return super().save(iterator) if self._iterator is None else self._iterator.state_dict()

    def restore(self, epoch: int, state: Any) -> DaliApi:
        if self._iterator is None:
            return super().restore(epoch, state)
        self._iterator.load_state_dict(state)
        if self.workload.sets_epoch:
            self._iterator.set_epoch(epoch)
            iter(self._iterator)
        return self

    def skipped(self) -> Any:
        return self._pipeline.skipped()

    def _iterator_class(self, plugin: Any) -> Any:
        return _LeavesOnGpu if plugin is numpy else super()._iterator_class(plugin)

    def _unpack_ranks(self, step: Any) -> list[Batch]:
        # Copied afresh at each look, so that a held step stays on the GPU and a change there shows.
        batches = super()._unpack_ranks(step)
        return [replace(batch, outputs=list(map(_on_host, batch.outputs))) for batch in batches]

    def gather(self) -> list[int]:
        """As `parallel_test`, but with no model, and the ranks take turns in this process."""
        workload = self.workload
        computed = [
            shares.compute_share(
                _IdsForPredictions(workload),
                workload.size,
                workers=workload.workers,
                rank=rank,
                ranks=workload.ranks,
                start_method=workload.start,
            )
            for rank in range(workload.ranks)
        ]
        return [int(result) for result in shares.merge(computed)]
