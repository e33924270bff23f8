"""One adapter for DALI's Python interface, whether DALI or feedline is behind it."""

import importlib
import importlib.metadata
from typing import Any

import numpy as np

from .dali_sources import Sources
from .protocol import Record, describe
from .workload import Workload

READER = "Reader"

_SHARED_FEATURES = """
    call=open call=start_workers call=build call=next call=reset call=length call=pool
    call=stop_workers call=close
    source=batch source=batch_index source=nullary source=iterable source=generator_function
    source=one_shot source=generator source=files
    size fields layouts shuffle seed echo batch_size batched uneven cycle=quiet cycle=raise
    mishap=raise mishap=change_rank mishap=change_type mishap=cuda_array mishap=cuda_dlpack
    mishap_at workers start=spawn depth source_depth
    shards stick_to_shard pad_last_batch epoch_end=size epoch_end=reader policy=drop policy=partial
"""


class Dali:
    name = "dali"
    package = "nvidia.dali"
    #: The plugin whose iterator yields a dict of arrays per pipeline.
    plugin = "pytorch"
    more_features = ""

    def __init__(self) -> None:
        self.api = importlib.import_module(self.package)
        self.version: str = self.api.__version__
        self.features = (_SHARED_FEATURES + self.more_features).split()

    def open(self, workload: Workload) -> object:
        pipelines = [self._pipeline(workload, shard) for shard in range(workload.shards)]
        if workload.epoch_end == "source":
            return PipelineLoader(workload, pipelines[0])
        plugin = "mxnet" if workload.count_padding else self.plugin
        module = importlib.import_module(f"{self.package}.plugin.{plugin}")
        return IteratorLoader(workload, pipelines, module)

    def _pipeline(self, workload: Workload, shard: int) -> Any:
        pipeline = self.api.Pipeline(
            batch_size=workload.batch_size,
            num_threads=2,
            device_id=0 if workload.on_gpu else None,
            # As in real scripts, each rank has a seed of its own.
            seed=workload.seed + shard,
            prefetch_queue_depth=workload.depth,
            py_num_workers=workload.workers,
            py_start_method=workload.start,
        )
        with pipeline:
            files = workload.source == "files"
            outputs = self._read_files(workload, shard) if files else self._call_source(workload)
            pipeline.set_outputs(*(node.gpu() if workload.on_gpu else node for node in outputs))
        return pipeline

    def _read_files(self, workload: Workload, shard: int) -> list[Any]:
        contents, labels = self.api.fn.readers.file(
            name=READER,
            file_list=workload.file_list,
            random_shuffle=workload.shuffle,
            shard_id=shard,
            num_shards=workload.shards,
            stick_to_shard=workload.stick_to_shard,
            pad_last_batch=workload.pad_last_batch,
        )
        return [labels, contents]

    def _call_source(self, workload: Workload) -> list[Any]:
        sources = Sources(workload)
        arguments = sources.arguments()
        if workload.workers or workload.force_parallel:
            arguments.update(parallel=True, prefetch_queue_depth=workload.source_depth)
        source = self.api.fn.external_source
        if sources.outputs > 1:
            return list(source(num_outputs=sources.outputs, layout=workload.layouts, **arguments))
        return [source(layout=workload.layouts[0] if workload.layouts else None, **arguments)]


class Feedline(Dali):
    name = "feedline"
    package = "feedline"
    plugin = "numpy"
    # DALI refuses a parallel source with no workers, has dropped the iterator that counted padding,
    # and needs a real GPU.
    more_features = "force_parallel count_padding on_gpu call=init_cuda"

    def __init__(self) -> None:
        super().__init__()
        # `__version__` names the DALI whose interface it follows.
        self.version = importlib.metadata.version(self.package)


class PipelineLoader:
    """A pipeline, run directly."""

    def __init__(self, workload: Workload, pipeline: Any) -> None:
        self._workload = workload
        self._pipeline = pipeline

    def start_workers(self) -> None:
        self._pipeline.start_py_workers()

    def build(self) -> None:
        self._pipeline.build()

    def next(self) -> Record:
        outputs = self._pipeline.run()
        rows = [[np.asarray(sample) for sample in output] for output in outputs]
        positions = [told.tolist() for told in rows.pop()] if self._workload.echo else []
        batch = describe(rows, [output.layout() for output in outputs])
        return {"batches": [{**batch, "positions": positions}]}

    def reset(self) -> None:
        self._pipeline.reset()

    def pool(self) -> Record:
        return {"started": self._pipeline._py_pool_started, "workers": self._pids()}

    def stop_workers(self) -> Record:
        workers = self._pids()
        if self._pipeline._py_pool is not None:
            self._pipeline._py_pool.close()
        return {"workers": workers}

    def close(self) -> Record:
        return {"workers": self._pids()}

    def _pids(self) -> list[int]:
        pool = self._pipeline._py_pool
        return [] if pool is None else list(pool.pids())


class IteratorLoader:
    """One reader's pipeline per shard, behind a plugin's iterator."""

    def __init__(self, workload: Workload, pipelines: list[Any], plugin: Any) -> None:
        self._counts_padding = workload.count_padding
        options = {"last_batch_policy": plugin.LastBatchPolicy[workload.policy.upper()]}
        if workload.epoch_end == "reader":
            options["reader_name"] = READER
        else:
            pipelines[0].build()
            options["size"] = pipelines[0].epoch_size(READER)
            options["last_batch_padded"] = workload.pad_last_batch
        iterator = plugin.DALIGenericIterator
        names: list[Any] = ["id", "contents"]
        if self._counts_padding:
            names = [(name, iterator.DATA_TAG) for name in names]
        self._iterator = iterator(pipelines, names, **options)

    def next(self) -> Record:
        step = next(self._iterator)
        return {"batches": [{"rank": i, **self._describe(part)} for i, part in enumerate(step)]}

    def reset(self) -> None:
        self._iterator.reset()

    def length(self) -> Record:
        return {"length": len(self._iterator)}

    def close(self) -> None:
        """Readers have no workers to name."""

    def _describe(self, part: Any) -> Record:
        arrays, pad = (part.data, part.pad) if self._counts_padding else (part.values(), 0)
        return {**describe([list(np.asarray(array)) for array in arrays]), "pad": pad}
