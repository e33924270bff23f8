"""A workload as a graph of DALI's operators."""

import os
from dataclasses import replace
from typing import Any

from ._calls import Record
from ._dali_sources import Sources
from ._workload import Workload

READER = "Reader"

#: For two readers, or two operators, that are to draw alike.
_SHARED_SEED = 5


class Graph:
    """`fn` is DALI's or feedline's. `DaliApi` defines the last two arguments."""

    def __init__(
        self, fn: Any, workload: Workload, dropping: Record, seeds_each_shuffle: bool
    ) -> None:
        self._fn = fn
        self._workload = workload
        self._dropping = dropping
        self._seeds_each_shuffle = seeds_each_shuffle

    def outputs(self, shard: int) -> list[Any]:
        """The fields, and then any echo, draws or second copy."""
        workload = self._workload
        nodes = self._read_files(shard) if workload.source == "files" else self._call_sources()
        if workload.draws == "loader":
            nodes += self._draw(nodes[0])
        if workload.on_gpu:
            nodes = [node.gpu() for node in nodes]
        return [*nodes, nodes[-1]] if workload.pairing == "outputs" else nodes

    def _draw(self, image: Any) -> list[Any]:
        crop = self._fn.random_resized_crop
        match self._workload.pairing:
            case "inputs":
                return list(crop([image, image], size=[8, 8]))
            case "seeds":
                return [crop(image, size=[8, 8], seed=_SHARED_SEED) for _ in range(2)]
        return [self._fn.random.uniform(shape=[3])]

    def _read_files(self, shard: int) -> list[Any]:
        workload = self._workload
        order = self._order(shard)
        reader = self._fn.readers.file
        where: Record = {
            "file_list" if workload.filing == "list" else "file_root": workload.file_list
        }
        if workload.coco:
            reader = self._fn.readers.coco
            root = os.path.dirname(workload.file_list)
            where = {"file_root": root, "annotations_file": workload.file_list, "image_ids": True}
        contents, *_, ids = reader(name=READER, **where, **order)
        if workload.pairing == "readers":
            # Its labels count from 0, whatever the files.
            files = [workload.file_list] * (workload.size + workload.longer_by)
            _, ids = reader(files=files, **order)
        return [ids, contents][: len(workload.fields)]

    def _order(self, shard: int) -> Record:
        workload = self._workload
        flags = {
            "random_shuffle": workload.shuffle and not workload.shuffle_all,
            "shuffle_after_epoch": workload.shuffle and workload.shuffle_all,
            "stick_to_shard": workload.stick_to_shard,
            "pad_last_batch": workload.pad_last_batch,
        }
        order: Record = {name: True for name, is_set in flags.items() if is_set}
        if self._seeds_each_shuffle and flags["shuffle_after_epoch"] and not workload.defaults:
            order["shuffle_after_epoch_seed"] = workload.seed
        if workload.pairing == "readers" and not workload.shuffle_all:
            order["seed"] = _SHARED_SEED
        return {**order, "shard_id": shard, "num_shards": workload.shards * workload.ranks}

    def _call_sources(self) -> list[Any]:
        workload = self._workload
        if not workload.longer_by:
            return self._call_source(workload)
        first, second = workload.fields
        longer = replace(workload, fields=[first], size=workload.size + workload.longer_by)
        return self._call_source(longer) + self._call_source(replace(workload, fields=[second]))

    def _call_source(self, workload: Workload) -> list[Any]:
        sources = Sources(workload)
        arguments = sources.arguments()
        if workload.drops_last and not arguments["batch"]:
            arguments.update(self._dropping)
        if workload.workers or workload.force_parallel:
            arguments.update(parallel=True, prefetch_queue_depth=workload.source_depth)
        source = self._fn.external_source
        if sources.outputs > 1:
            return list(source(num_outputs=sources.outputs, layout=workload.layouts, **arguments))
        return [source(layout=workload.layouts[0] if workload.layouts else None, **arguments)]
