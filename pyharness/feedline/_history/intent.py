"""Reads what a loader is meant to do from its sampler and its data set, without running them.

Libraries are recognised by the names of their classes, so that none is imported. Whatever is not
recognised is left unsaid, since a wrong guess would accuse a correct loader.
"""

import contextlib
import itertools
import math
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

_MOST_WEIGHTS = 65_536
_MOST_LAYERS = 256
#: Samplers that give each index of what they were built on, unless they say otherwise.
_WHOLE = {"SequentialSampler", "RandomSampler", "SeedableRandomSampler", "SubsetRandomSampler"}
_SHARDING = {
    "BatchSamplerShard",
    "DistributedSampler",
    "DistributedSamplerWrapper",
    "OrderSampler",
    "OrderedDistributedSampler",
    "StatefulDistributedSampler",
    "UnrepeatedDistributedSampler",
    "UnrepeatedDistributedSamplerWrapper",
}
_BATCHING = {"BatchSampler", "ExactBatchSampler", "_IndexBatchSamplerWrapper", "_RepeatSampler"}


def declared_by(loader: Any, *, ranks: int | None = None, indexed: bool = True) -> dict[str, Any]:
    """The members of a history's workload that the loader says of itself. It never raises.

    `ranks` is the job's by default. `indexed` says that the history's ids are the loader's own:
    a sampler's indices, which are what its weights refer to, or WebDataset's keys.
    """
    declared = _Declaration(indexed)
    # A subclass or a new release may lack any attribute. What was read until then still holds.
    with contextlib.suppress(Exception):
        declared.ranks = ranks or _world_size()
        declared.read_loader(loader)
    return declared.members()


def pads_as_documented(loader: Any) -> bool:
    """Whether a library's own sampler repeats samples to give the ranks equal shares."""
    with contextlib.suppress(Exception):
        for part in (*_samplers(loader), *_datasets(getattr(loader, "dataset", loader))):
            if _is(part, "ExactBatchSampler", "OrderSampler"):
                return False
            if _is(part, "BatchSamplerShard"):
                return bool(getattr(part, "even_batches", True) and not part.drop_last)
            if _is(part, "DistributedSampler", "OrderedDistributedSampler", "IterableDatasetShard"):
                drops = getattr(part, "drop_last", False)
                return not drops and not _is(part, "UnrepeatedDistributedSampler")
            if _is(part, "StreamingDataset", library="streaming"):
                return True
        return _is(loader, "DataLoaderDispatcher") and not loader._drop_last
    return False


class _Declaration:
    def __init__(self, indexed: bool) -> None:
        self.ranks = 1
        self._indexed = indexed
        self._workload: dict[str, Any] = {}
        self._intent: dict[str, Any] = {}

    def members(self) -> dict[str, Any]:
        members = dict(self._workload)
        if members.get("shuffle"):
            members.pop("sequential", None)
        return members | ({"intent": self._intent} if self._intent else {})

    def read_loader(self, loader: Any) -> None:
        if _is(loader, "DataPipeline", library="webdataset"):
            self._read_webdataset(loader, "epoch_steps")
        elif _is(loader, "_DaliBaseIterator"):
            self._read_readers(loader)
        elif _is(loader, "PrefetchLoader", library="timm"):
            self.read_loader(loader.loader)
        elif hasattr(loader, "dataset") and hasattr(loader, "batch_sampler"):
            self._read_dataloader(loader)
        else:
            self._read_dataset(loader, "epoch_steps")

    def _read_dataloader(self, loader: Any) -> None:
        samplers = list(_samplers(loader))
        self._note("workers", getattr(loader, "num_workers", None), least=0)
        for part in (loader, *samplers):
            if getattr(part, "drop_last", None) is True:
                self._workload["policy"] = "drop"
            if "batch_size" not in self._workload:
                self._note("batch_size", getattr(part, "batch_size", None))
        if any(_is(part, "BatchSamplerShard") and part.split_batches for part in samplers):
            self._workload.pop("batch_size", None)
        if getattr(loader, "generator", None) is not None:
            self._note("seed", loader.generator.initial_seed(), least=0)
        if not _is(loader.dataset, "IterableDataset"):
            self._read_samplers(loader, samplers)
        unit = "epoch_steps" if loader.batch_sampler is None else "epoch_samples"
        for dataset in _datasets(loader.dataset):
            self._read_dataset(dataset, unit)

    def _read_samplers(self, loader: Any, samplers: list[Any]) -> None:
        for sampler in samplers:
            self._read_sampler(sampler)
        if self._intent.keys() - {"replicas", "replica_stride"} or any(map(_cuts_short, samplers)):
            self._note_intent("epoch_steps", len(loader))

        names = {type(sampler).__name__ for sampler in samplers}
        datasets = list(_datasets(loader.dataset))
        # A data set that is told the epoch may do the shuffling itself.
        has_epochs = any(hasattr(d, "set_epoch") or hasattr(d, "epoch") for d in datasets)
        if names <= _WHOLE | _SHARDING | _BATCHING and not has_epochs:
            self._workload["sequential"] = True
        # Unless a sampler shares the data out, each rank may have a data set of its own.
        is_shared = self.ranks == 1 or any(_shares(sampler) > 1 for sampler in samplers)
        is_stock = names <= _WHOLE | _SHARDING | _BATCHING | {"WeightedRandomSampler"}
        # Weights must cover the rank's data set, whether or not it is shared.
        is_known = is_shared or "weights" in self._intent
        if is_known and is_stock and loader.batch_sampler is not None:
            subset = _is(samplers[-1], "SubsetRandomSampler")
            self._note("size", len(set(samplers[-1].indices)) if subset else len(loader.dataset))

    def _read_sampler(self, sampler: Any) -> None:
        if _is(sampler, "RandomSampler", "SubsetRandomSampler") or _says(sampler, "shuffle"):
            self._workload["shuffle"] = True
        self._note("seed", getattr(sampler, "seed", None), least=0)
        self._note("seed", getattr(sampler, "initial_seed", None), least=0)
        if _says(sampler, "replacement"):
            self._intent["replacement"] = True
            if _is(sampler, "WeightedRandomSampler") and self._indexed:
                self._read_weights(np.asarray(sampler.weights.cpu(), float))
        elif _is(sampler, "RandomSampler") and sampler.num_samples > len(sampler.data_source):
            self._intent["mixture"] = True
        order = sampler.order if _is(sampler, "OrderSampler") else None
        if order and (order.weights is not None or order.epoch_size is not None):
            self._intent["mixture"] = True
        # The names in timm and DeiT, in torchvision's references, and in TRL.
        for name in ("num_repeats", "repetitions", "mini_repeat_count"):
            if isinstance(repeats := getattr(sampler, name, None), int | float):
                repeats *= getattr(sampler, "repeat_count", 1)
                if repeats != int(repeats):
                    self._intent["mixture"] = True
                elif repeats > 1:
                    self._intent["repeats"] = int(repeats)
        share = getattr(sampler, "process_index", getattr(sampler, "rank", None))
        self._read_sharding(_shares(sampler), share)

    def _read_weights(self, weights: Any) -> None:
        bucket = math.ceil(len(weights) / _MOST_WEIGHTS)
        if bucket > 1:
            weights = np.add.reduceat(weights, np.arange(0, len(weights), bucket))
            self._intent["bucket"] = bucket
        if np.isfinite(weights).all():
            self._intent["weights"] = weights.tolist()

    def _read_sharding(self, shares: int, share: object) -> None:
        """Fewer shares than ranks mean that the ranks of a model-parallel group read alike."""
        if not 0 < shares < self.ranks or self.ranks % shares:
            return
        replicas = self._intent["replicas"] = self.ranks // shares
        # One rank cannot always tell the stride. The largest that any rank needs is the true one.
        rank = _rank()
        for stride in (s for s in range(1, shares + 1) if shares % s == 0):
            if share == rank // (stride * replicas) * stride + rank % stride:
                self._note_intent("replica_stride", stride, least=2)
                return

    def _read_dataset(self, dataset: Any, unit: str) -> None:
        """`unit` says whether one of its items is a step or a sample."""
        if _is(dataset, "DataPipeline", library="webdataset"):
            self._read_webdataset(dataset, unit)
        elif _is(dataset, "IterableDataset", library="datasets"):
            self._read_hugging_face(dataset)
        elif _is(dataset, "StreamingDataset", library="streaming"):
            self._read_mosaic(dataset)
        elif _is(dataset, "StreamingDataset", library="litdata"):
            self._read_order(dataset.shuffle, dataset.seed)
            if dataset.drop_last:
                self._workload["policy"] = "drop"
            chunks = dataset.subsampled_files  # `subsample` above 1 lists them several times.
            if len(set(chunks)) < len(chunks):
                self._intent["mixture"] = True
        elif _is(dataset, "CombinedStreamingDataset", "ParallelStreamingDataset"):
            if not getattr(dataset, "_iterate_over_all", False):
                self._intent["mixture"] = True
        elif not self._indexed and _repeats_rows(dataset):
            self._intent["mixture"] = True

    def _read_hugging_face(self, dataset: Any) -> None:
        stages = list(_layers(dataset._ex_iterable, "ex_iterable", "ex_iterables"))
        for stage in stages:
            if _is(stage, "BufferShuffledExamplesIterable"):
                self._workload["shuffle"] = True
            elif _is(stage, "RepeatExamplesIterable") or _cycles(stage):
                self._intent["mixture"] = True
        # The user's own generator may shuffle, and so may a random choice between sources.
        makers = [getattr(s, "generate_examples_fn", None) for s in stages]
        if not any(makers) and not any(hasattr(stage, "generator") for stage in stages):
            self._workload["sequential"] = True
        if (split := getattr(dataset, "_distributed", None)) is not None:
            self._read_sharding(split.world_size, split.rank)

    def _read_webdataset(self, pipeline: Any, unit: str | None) -> None:
        """`unit` is None where later stages batch anew, so that its length says nothing."""
        if pipeline.repetitions != 1:
            if pipeline.nsamples > 0 and unit:
                # The length as it was asked for, though each worker would give that many.
                self._intent[unit] = pipeline.nsamples
            elif not self._intent.keys() & {"epoch_steps", "epoch_samples"}:
                self._intent["mixture"] = True
        source, *stages = pipeline.pipeline
        # A few shards may keep their order by chance, and only keys show where a shard ends.
        of_samples = stages
        if not self._indexed and not _is(source, "DataLoader"):
            of_samples = list(itertools.dropwhile(lambda stage: not _unpacks(stage), stages))
        if any(map(_shuffles, of_samples)):
            self._workload["shuffle"] = True
        if _is(source, "ResampledShards"):
            self._intent["replacement"] = True
        elif _is(source, "RandomMix", "RoundRobin", "MultiShardSample"):
            self._intent["mixture"] = True
        elif _is(source, "SimpleShardList") and source.seed is None:
            if all(_is_webdatasets_own(stage) and not _shuffles(stage) for stage in stages):
                self._workload["sequential"] = True
        elif _is(source, "DataLoader"):
            self._note("workers", source.num_workers, least=0)
            if source.drop_last:
                self._workload["policy"] = "drop"
            if _is(source.dataset, "DataPipeline", library="webdataset"):
                inner = "epoch_steps" if source.batch_sampler is None else "epoch_samples"
                is_plain = not stages and pipeline.repetitions == 1
                self._read_webdataset(source.dataset, inner if is_plain else None)

    def _read_mosaic(self, dataset: Any) -> None:
        self._read_order(dataset.shuffle, dataset.shuffle_seed)
        if [stream.choose for stream in dataset.streams] != dataset.samples_per_stream.tolist():
            self._intent["mixture"] = True
        self._note("size", int(dataset.num_samples))
        self._note_intent("replicas", dataset.replication, least=2)

    def _read_readers(self, iterator: Any) -> None:
        """An iterator of feedline's or of DALI's."""
        pipelines = iterator._pipes
        self._note("batch_size", iterator.batch_size)
        if iterator._last_batch_policy.name == "DROP":
            self._workload["policy"] = "drop"
        if _is(iterator, "_Steps") and (order := pipelines[0]._get_engine().order()):
            return self._read_job_order(order, len(pipelines))
        # Only DALI keeps its operators' arguments in Python.
        for operator in getattr(pipelines[0], "_ops", None) or ():
            arguments = getattr(operator._op, "_init_args", {})
            if arguments.get("random_shuffle") or arguments.get("shuffle_after_epoch"):
                self._workload["shuffle"] = True
        readers = pipelines[0].reader_meta()
        if iterator._reader_name or len(readers) == 1:
            reader = readers[iterator._reader_name or next(iter(readers))]
            size = reader["epoch_size"] if iterator._reader_name else None
            self._read_share(reader["number_of_shards"], reader["shard_id"], size, len(pipelines))

    def _read_job_order(self, order: Any, pipelines: int) -> None:
        self._read_order(order.shuffle, None)
        if not order.each_once:
            self._intent["mixture"] = True
        self._read_share(order.world_size, order.rank, order.samples, pipelines)

    def _read_share(self, shards: int, shard: int, size: int | None, pipelines: int) -> None:
        # One shard is the default, which a job that forgot to shard has too.
        if shards > 1 and pipelines == 1:
            self._read_sharding(shards, shard)
        if shards <= self.ranks * pipelines:
            self._note("size", size)

    def _read_order(self, shuffles: object, seed: object) -> None:
        self._workload["shuffle" if shuffles else "sequential"] = True
        self._note("seed", seed, least=0)

    def _note(self, name: str, value: object, least: int = 1) -> None:
        if type(value) is int and least <= value < 2**63:
            self._workload[name] = value

    def _note_intent(self, name: str, value: object, least: int = 1) -> None:
        if type(value) is int and value >= least:
            self._intent[name] = value


def _is(value: object, *names: str, library: str | None = None) -> bool:
    return any(
        kind.__name__ in names and library in (None, kind.__module__.partition(".")[0])
        for kind in type(value).__mro__
    )


def _says(value: object, name: str) -> bool:
    return getattr(value, name, None) is True


def _layers(outermost: Any, *names: str) -> Iterator[Any]:
    """An object, and whatever it wraps under any of these attributes. A plural holds a list."""
    layers = [outermost]
    for layer in layers:
        yield layer
        stored = getattr(layer, "__dict__", {})
        for name in names:
            inner: Any = stored.get(name)
            is_several = name.endswith("s") and type(inner) in (list, tuple)
            for each in inner[:_MOST_LAYERS] if is_several else [inner]:
                is_new = each is not None and not any(each is old for old in layers)
                if is_new and len(layers) < _MOST_LAYERS:
                    layers.append(each)


def _samplers(loader: Any) -> Iterator[Any]:
    """From the outside in. A DataLoader that is given a batch sampler does not use `sampler`."""
    outermost = getattr(loader, "batch_sampler", None)
    if outermost is None:
        outermost = getattr(loader, "sampler", None)
    for sampler in _layers(outermost, "batch_sampler", "_batch_sampler", "sampler"):
        if sampler is not None:
            yield sampler
        # Lightning's wrappers take the user's sampler for their data set.
        if _is(getattr(sampler, "dataset", None), "_DatasetSamplerWrapper"):
            yield sampler.dataset._sampler


def _datasets(dataset: Any) -> Iterator[Any]:
    return _layers(dataset, "dataset", "datasets", "_datasets")


def _shares(sampler: Any) -> int:
    """Into how many parts the sampler divides the data, or 0 if it does not say."""
    shares = getattr(sampler, "num_replicas", getattr(sampler, "num_processes", 0))
    return shares if type(shares) is int else 0


def _cuts_short(sampler: Any) -> bool:
    if _is(sampler, "WeightedRandomSampler"):
        return bool(sampler.num_samples < len(sampler.weights))
    return _is(sampler, "RandomSampler") and sampler.num_samples < len(sampler.data_source)


def _repeats_rows(dataset: Any) -> bool:
    """Whether a map-style data set was built to hold some samples more than once."""
    if _is(dataset, "ConcatDataset"):
        return len(set(map(id, dataset.datasets))) < len(dataset.datasets)
    if _is(dataset, "Dataset", library="datasets") and dataset._indices is not None:
        rows = dataset._indices.column(0).to_numpy()  # interleave_datasets leaves these.
        return len(np.unique(rows)) < len(rows)
    return False


def _cycles(stage: Any) -> bool:
    """Whether it interleaves sources, and starts the short ones over or cuts the long ones off."""
    return (
        _is(stage, "CyclingMultiSourcesExamplesIterable")
        and len(stage.ex_iterables) > 1
        and stage.stopping_strategy != "all_exhausted_without_replacement"
    )


def _shuffles(stage: Any) -> bool:
    if _is(stage, "detshuffle"):
        return bool(stage.bufsize > 1)
    if getattr(getattr(stage, "f", None), "__name__", None) != "_shuffle":
        return False
    return bool((stage.args[0] if stage.args else stage.kw.get("bufsize", 2)) > 1)


def _unpacks(stage: Any) -> bool:
    """Whether it turns shards into samples, as `tarfile_to_samples` and its variants do."""
    name = getattr(getattr(stage, "f", stage), "__name__", "")
    return "tarfile" in name or "tar_file" in name


def _is_webdatasets_own(stage: Any) -> bool:
    return str(getattr(stage, "__module__", "")).partition(".")[0] == "webdataset"


def _process_group() -> Any:
    group = sys.modules.get("torch.distributed")
    return group if group and group.is_available() and group.is_initialized() else None


def _world_size() -> int:
    group = _process_group()
    return int(group.get_world_size() if group else os.environ.get("WORLD_SIZE", "1"))


def _rank() -> int:
    group = _process_group()
    return int(group.get_rank() if group else os.environ.get("RANK", "0"))
