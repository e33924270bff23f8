"""Prepares a `feedline.DataLoader` for Accelerate, and so for Hugging Face's Trainer."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import torch
from accelerate.data_loader import DataLoaderShard
from accelerate.utils import broadcast_object_list, pad_across_processes, recursively_apply
from torch.utils.data import BatchSampler, IterableDataset, RandomSampler, SequentialSampler

from feedline._engine.order import Order
from feedline._loader import samplers
from feedline._loader.loader import DataLoader

__all__ = ["prepare"]

_KEPT_ARGUMENTS = (
    *("num_workers", "collate_fn", "pin_memory", "timeout", "worker_init_fn"),
    *("multiprocessing_context", "generator", "prefetch_factor", "persistent_workers"),
)


def prepare(accelerator: Any, loader: DataLoader[Any]) -> Any:
    """Does what `accelerator.prepare(loader)` does, but keeps feedline's loader inside.

    The data is sharded once. A loader with an order, a DistributedSampler, `shuffle=True` or no
    sampler gives each sample once over all ranks, and `accelerator.gather` and `gather_for_metrics`
    take its uneven last batches. Any other is sharded as Accelerate shards it. All ranks must call
    this, as they do `accelerator.prepare`.
    """
    if type(loader) is not DataLoader:
        raise TypeError(f"expected a feedline.DataLoader, not {type(loader).__name__}")
    if (order := _order_of(loader)) is not None:
        return _prepare_ordered(accelerator, loader, order)
    if samplers.sharding_layers(loader._batches) and accelerator.num_processes > 1:
        raise ValueError(
            "the loader's sampler shards the data, and Accelerate would shard it twice"
        )
    prepared = accelerator.prepare_data_loader(_rebuilt(torch.utils.data.DataLoader, loader))
    own = _rebuilt(DataLoader, prepared.base_dataloader, **_own_arguments(loader))
    return _put_inside(prepared, own)


def _order_of(loader: Any) -> Order | None:
    """The order that does what the loader's sampler does, if there is one."""
    batches = loader.batch_sampler
    if type(batches) not in (BatchSampler, samplers.ExactBatchSampler):
        return None
    sampler = batches.sampler
    if isinstance(sampler, samplers.OrderSampler):
        return sampler.order
    if type(sampler) is torch.utils.data.DistributedSampler:
        return Order(sampler.seed, sampler.shuffle)
    if type(sampler) is SequentialSampler and len(sampler) == len(loader.dataset) > 0:
        return Order(shuffle=False)
    is_shuffle = type(sampler) is RandomSampler and not sampler.replacement
    if not is_shuffle or len(sampler) != len(loader.dataset):
        return None
    seed = int(torch.randint(2**63 - 1, (), generator=sampler.generator, device="cpu"))
    return Order(broadcast_object_list([seed])[0])


def _prepare_ordered(accelerator: Any, loader: Any, order: Order) -> Any:
    batches = loader.batch_sampler
    # How Accelerate shards a stand-in shows the data-parallel ranks, and any split of a batch.
    stand_in = torch.utils.data.DataLoader(loader.dataset, batches.batch_size)
    shard = accelerator.prepare_data_loader(stand_in)
    if type(shard) is not DataLoaderShard:
        raise ValueError("with `dispatch_batches`, one rank reads for all; turn it off")
    shares = getattr(shard.batch_sampler, "num_processes", 1)
    share = getattr(shard.batch_sampler, "process_index", 0)
    if order.world_size is not None:
        share, shares = order.rank, order.world_size
    is_split = getattr(shard.batch_sampler, "split_batches", False)
    own: DataLoader[Any] = DataLoader(
        loader.dataset,
        batches.batch_size // shares if is_split else batches.batch_size,
        drop_last=batches.drop_last,
        order=Order(order.seed, order.shuffle, order.weights, order.epoch_size, share, shares),
        **{name: getattr(loader, name) for name in _KEPT_ARGUMENTS},
        **_own_arguments(loader),
    )
    _put_inside(shard, own)
    shard._drop_last = True  # There is no padding for `gather_for_metrics` to cut off.
    shard.load_state_dict = functools.partial(_restore, shard)
    if not hasattr(accelerator.gather, "takes_uneven_rows"):
        accelerator.gather = _Gather(accelerator.gather, accelerator.gradient_state)
    return shard


def _own_arguments(loader: Any) -> dict[str, Any]:
    names = "on_error", "max_skipped", "max_skipped_fraction"
    return {name: getattr(loader, name) for name in names}


def _rebuilt(kind: type, loader: Any, **more: Any) -> Any:
    batching = {"batch_size": loader.batch_size, "drop_last": loader.drop_last}
    if not isinstance(loader.dataset, IterableDataset):
        is_batched = loader.batch_sampler is not None
        unbatched = {"batch_size": None, "sampler": loader.sampler}
        batching = {"batch_sampler": loader.batch_sampler} if is_batched else unbatched
    kept = {name: getattr(loader, name) for name in _KEPT_ARGUMENTS}
    return kind(loader.dataset, **batching, **kept, **more)


def _put_inside(prepared: Any, loader: DataLoader[Any]) -> Any:
    prepared.base_dataloader = loader
    prepared.dl_state_dict = loader.state_dict()
    prepared._is_accelerate_prepared = True
    return prepared


def _restore(shard: Any, state: Mapping[str, Any]) -> None:
    """Accelerate names the epoch at the start of each loop, from a count of its own."""
    loader = shard.base_dataloader
    loader.load_state_dict(state)
    shard.dl_state_dict, shard.iteration = loader.state_dict(), loader.sampler.epoch


class _Gather:
    """Accelerate's gather needs equal shapes on all ranks, which it gets by repeating samples."""

    takes_uneven_rows = True

    def __init__(self, gather: Callable[[Any], Any], gradient_state: Any) -> None:
        self._gather, self._state = gather, gradient_state

    def __call__(self, tensors: Any) -> Any:
        loader = getattr(self._state.active_dataloader, "base_dataloader", None)
        if not isinstance(loader, DataLoader) or loader.order is None:
            return self._gather(tensors)
        return recursively_apply(self._gather_rows, tensors, error_on_other_type=True)

    def _gather_rows(self, tensor: Any) -> Any:
        if tensor.ndim == 0:
            return self._gather(tensor)
        counts = self._gather(torch.tensor([len(tensor)], device=tensor.device)).tolist()
        if len(set(counts)) == 1:
            return self._gather(tensor)
        parts = self._gather(pad_across_processes(tensor)).split(max(counts))
        return torch.cat([part[:count] for part, count in zip(parts, counts, strict=True)])
