"""Patches what trainers do around a loader: copying it, checkpoints, and gathering results."""

import functools
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from . import fetching, loops, states
from .following import followers, innermost_loop
from .patching import after_import, wrap_function, wrap_method

Function = Callable[..., Any]

#: Each takes a loader, and returns the one that the job then loops over.
_COPIERS = {
    "accelerate.data_loader": "prepare_data_loader",
    "lightning.fabric.utilities.data": "_reinstantiate_wrapped_cls",
    "lightning_fabric.utilities.data": "_reinstantiate_wrapped_cls",
}

#: The name of the last checkpoint that this process has read, if any.
loaded_checkpoint = ""


@functools.cache
def patch() -> None:
    for module, name in _COPIERS.items():
        after_import(module, functools.partial(wrap_function, name=name, around=_copy))
    after_import("accelerate.data_loader", _patch_skipping)
    after_import("accelerate.accelerator", _patch_accelerator)
    after_import("torch.serialization", _patch_serialization)
    after_import("torch.utils.data.distributed", _patch_sampler)


def _patch_skipping(module: ModuleType) -> None:
    wrap_function(module, "skip_first_batches", _skip)


def _patch_accelerator(module: ModuleType) -> None:
    wrap_method(module.Accelerator, "gather_for_metrics", _gather, in_super=True)


def _patch_serialization(module: ModuleType) -> None:
    wrap_function(module, "save", _save)
    wrap_function(module, "load", _load)


def _patch_sampler(module: ModuleType) -> None:
    wrap_method(module.DistributedSampler, "set_epoch", loops.note_epoch, in_super=True)


def _copy(make: Function, *arguments: Any, **keywords: Any) -> Any:
    copy = make(*arguments, **keywords)
    with suppress(Exception):
        original = arguments[0] if arguments else keywords["dataloader"]
        if copy is not original and (follower := followers.get(original)):
            loops.patch(type(copy))
            follower.copy_to(copy)
    return copy


def _skip(skip: Function, dataloader: Any, *arguments: Any, **keywords: Any) -> Any:
    """The copy ends the resumed epoch, and the original then goes on in the same history."""
    loops.follower_of(dataloader)
    return _copy(skip, dataloader, *arguments, **keywords)


def _save(save: Function, *arguments: Any, **keywords: Any) -> Any:
    result = save(*arguments, **keywords)
    with suppress(Exception):
        if states.is_checkpoint(saved := arguments[0] if arguments else keywords["obj"]):
            name = states.name_of_checkpoint(saved)
            for follower in followers.values():
                follower.tell("save", name)
    return result


def _load(load: Function, *arguments: Any, **keywords: Any) -> Any:
    global loaded_checkpoint
    loaded = load(*arguments, **keywords)
    with suppress(Exception):
        if states.is_checkpoint(loaded):
            loaded_checkpoint = states.name_of_checkpoint(loaded)
    return loaded


def _gather(gather: Function, accelerator: Any, *arguments: Any, **keywords: Any) -> Any:
    """Counts a step's first gather of something that has a row for each of its samples."""
    gathered = gather(accelerator, *arguments, **keywords)
    with suppress(Exception):
        loop = innermost_loop()
        given = arguments[0] if arguments else keywords["input_data"]
        # Arrays are joined along their rows, and lists of other objects from end to end.
        count = len if fetching.first_array(given) is None and type(given) is list else _rows_in
        if loop and loop.gathered_steps == loop.steps - 1 and count(given) == loop.last_rows:
            loop.gathered_rows += count(gathered)
            loop.gathered_steps += 1
    return gathered


def _rows_in(results: Any) -> int:
    return len(fetching.first_array(results))
