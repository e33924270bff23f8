"""One adapter for DALI's Python interface, whether DALI or feedline is behind it."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

from ._adapter import Adapter, Batch
from ._calls import Record
from ._dali_graph import READER, Graph
from ._workload import Workload

_SHARED_FEATURES = """
    call=open call=start_workers call=build call=next call=reset call=length call=pool
    call=stop_workers call=close call=abandon call=save call=restore call=rehash
    source=batch source=batch_index source=nullary source=iterable source=generator_function
    source=one_shot source=generator source=files
    size fields layouts shuffle seed echo batch_size batched uneven cycle=quiet cycle=raise
    mishap=raise mishap=change_rank mishap=change_type
    mishap=delay mishap=die mishap=stall mishap=unreadable mishap_at
    draws=source draws=loader recycle stacked longer_by
    exact rank ranks shuffle_all resumable hold workers start=spawn depth source_depth
    shards stick_to_shard pad_last_batch epoch_end=size epoch_end=reader epoch_end=samples
    policy=drop policy=partial coco
    defaults call=peek source=rewinding epoch_end=untold filing=suffixes filing=subfolders
    pairing=inputs pairing=seeds pairing=readers pairing=pipelines pairing=outputs
"""


@contextmanager
def _launched_as(workload: Workload) -> Iterator[None]:
    """Sets what mpirun would, as the ranks take turns in this one process."""
    variables = {"OMPI_COMM_WORLD_RANK": workload.rank, "OMPI_COMM_WORLD_SIZE": workload.ranks}
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update({name: str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


class DaliApi(Adapter):
    """A pipeline that is run directly, or one for each shard behind a plugin's iterator."""

    #: The top module.
    api: ClassVar[Any]
    graph: ClassVar[type[Graph]] = Graph
    #: The plugin whose iterator yields a dict of arrays per pipeline.
    plugin: ClassVar[str]
    #: The last-batch policy that its docs recommend for giving each sample once.
    exact_policy: ClassVar[str]
    #: What `external_source` needs to drop a short last batch.
    dropping: ClassVar[Record] = {}
    #: Whether its docs say to give `shuffle_after_epoch` the job's seed in an argument of its own.
    seeds_each_shuffle: ClassVar[bool] = False

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        self._make([None] * (2 if workload.pairing == "pipelines" else workload.shards))
        if workload.defaults and workload.ranks > 1 and not workload.exact:
            # No reader's shard tells these ranks apart.
            with _launched_as(workload):
                self._pipeline.build()

    def batches(self, epoch: int) -> "DaliApi":
        # Not a generator, which would answer for the loader once it had stopped.
        return self

    def __iter__(self) -> "DaliApi":
        return self

    def __next__(self) -> Any:
        return self._pipeline.run() if self._iterator is None else next(self._iterator)

    def length(self) -> int:
        return len(self._iterator)

    def save(self, iterator: Any) -> object:
        if self._iterator is None:
            return [self._pipeline.checkpoint()]
        return self._iterator.checkpoints()

    def restore(self, epoch: int, state: Any) -> "DaliApi":
        self._make(state)
        return self

    @classmethod
    def _declared(cls) -> list[str]:
        return f"{_SHARED_FEATURES} {cls.features}".split()

    def _turn(self, call: str, epoch: int) -> None:
        if self._iterator is None:
            self._pipeline.reset()
        elif call == "reset":
            self._iterator.reset()
        elif call == "abandon":
            iter(self._iterator)
        else:
            self._iterator.set_epoch(epoch)

    def _unpack_ranks(self, step: Any) -> list[Batch]:
        if self._iterator is None:
            return [Batch(step, layouts=[output.layout() for output in step])]
        if self.workload.pairing == "pipelines":
            return [Batch([part[key] for part, key in zip(step, self._keys, strict=True)])]
        if self.workload.count_padding:
            return [Batch(part.data, pad=part.pad) for part in step]
        return [Batch([part[key] for key in self._keys], valid=part.get("valid")) for part in step]

    def _start_workers(self) -> None:
        self._pipeline.start_py_workers()

    def _build(self) -> None:
        self._pipeline.build()

    def _pool(self) -> Record:
        return {"started": self._pipeline._py_pool_started, "workers": self._workers()}

    def _stop_workers(self) -> Record:
        workers = self._workers()
        if self._pipeline._py_pool is not None:
            self._pipeline._py_pool.close()
        return {"workers": workers}

    def _workers(self) -> list[int]:
        pool = self._pipeline._py_pool
        return [] if pool is None else list(pool.pids())

    def _make(self, checkpoints: list[Any]) -> None:
        workload = self.workload
        if workload.exact:
            end = "untold" if workload.epoch_end == "untold" else "reader"
            workload = replace(workload, source="files", epoch_end=end)
        if workload.exact and not workload.defaults:
            workload = replace(workload, pad_last_batch=True, policy=self.exact_policy)
        pipelines = [
            self._make_pipeline(workload, index % workload.shards, checkpoint)
            for index, checkpoint in enumerate(checkpoints)
        ]
        self._pipeline = pipelines[0]
        self._keys = [str(i) for i in range(workload._outputs)]
        self._iterator: Any = None
        if workload.epoch_end != "source":
            self._iterator = self._make_iterator(workload, pipelines)

    def _make_pipeline(self, workload: Workload, shard: int, checkpoint: Any) -> Any:
        options: Record = {}
        if workload.resumable:
            options.update(enable_checkpointing=True, checkpoint=checkpoint)
        if workload.skip_bad:
            options.update(on_error="skip")
        pipeline = self.api.Pipeline(
            batch_size=workload.batch_size,
            num_threads=2,
            device_id=0 if workload.on_gpu else None,
            seed=None if workload.seed < 0 else workload.process_seed + shard,
            prefetch_queue_depth=workload.depth,
            py_num_workers=workload.workers,
            py_start_method=workload.start,
            **options,
        )
        with pipeline:
            graph = self.graph(self.api.fn, workload, self.dropping, self.seeds_each_shuffle)
            pipeline.set_outputs(*graph.outputs(workload.rank + shard))
        return pipeline

    def _iterator_class(self, plugin: Any) -> Any:
        return plugin.DALIGenericIterator

    def _make_iterator(self, workload: Workload, pipelines: list[Any]) -> Any:
        name = "mxnet" if workload.count_padding else self.plugin
        plugin = importlib.import_module(f"{self.api.__name__}.plugin.{name}")
        options: Record = {}
        if not workload.defaults:
            options["last_batch_policy"] = plugin.LastBatchPolicy[workload.policy.upper()]
        if workload.epoch_end == "reader":
            options["reader_name"] = READER
        elif workload.epoch_end != "untold":
            pipelines[0].build()
            padded = workload.epoch_end == "size"
            options["size"] = pipelines[0].epoch_size(READER) if padded else workload.size
            options["last_batch_padded"] = workload.pad_last_batch
        iterator = self._iterator_class(plugin)
        keys: list[Any] = self._keys
        if workload.count_padding:
            keys = [(key, iterator.DATA_TAG) for key in keys]
        return iterator(pipelines, keys, **options)
