"""Gets one rank's loader from the user's code, however that is written, and starts its epochs."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from feedline._history.taps import dataloader_in
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target, completed

_RANK = re.compile(r"r|(\w+_)?(rank|shard)(_(id|idx|index))?|(process|replica|host)_(id|index)")
_RANKS = re.compile(
    r"ws?|world|\w*(world|dp)_?size|(shard|process)_count"
    r"|(n_?|num_)?(ranks|shards|replicas|processes|procs|gpus|hosts)"
)
#: Names that never mean a rank or a number of them.
_SETTING = re.compile(r"\w*(seed|batch|worker|thread|epoch|root|path|dir|folder|split|per_)\w*")
_DEEPEST = 16


def make_loader(factory: Any, keywords: Mapping[str, Any], rank: int, ranks: int) -> Any:
    """`factory` is a function, or names a function or a loader."""
    found = factory.find() if isinstance(factory, Target) else factory
    if callable(found):
        loader = _call(found, keywords, rank, ranks)
    elif keywords:
        raise CommandError(f"{factory.name} is not a function; leave out {min(keywords)}=")
    else:
        loader = found
    kind = type(loader).__name__
    if not hasattr(loader, "__iter__") and not hasattr(loader, "__getitem__"):
        raise CommandError(f"a {kind} is not a loader; name a function that returns one")
    members = loader.values() if isinstance(loader, dict) else loader
    if isinstance(loader, tuple | list | dict) and any(hasattr(m, "sampler") for m in members):
        raise CommandError(f"this is a {kind} of loaders; name a function that returns just one")
    return loader


def seed_of(factory: Any, keywords: Mapping[str, Any]) -> int | None:
    """The factory's `seed`, if it has one and that is a whole number."""
    found = factory.find() if isinstance(factory, Target) else factory
    parameter = inspect.signature(found).parameters.get("seed") if callable(found) else None
    seed = keywords.get("seed", parameter and parameter.default)
    return seed if type(seed) is int else None


def tell_epoch(loader: Any, epoch: int) -> None:
    """The hook that most training loops have. It reaches sampler, loader and data set."""
    batches = getattr(loader, "batch_sampler", None)
    samplers = (getattr(loader, "sampler", None), batches, getattr(batches, "sampler", None))
    listeners: list[Any] = [each for each in samplers if hasattr(each, "set_epoch")][:1]
    listeners += [loader] if hasattr(loader, "set_epoch") else []
    inner = dataloader_in(loader)
    listeners += _data_sets_with_epochs(loader if inner is None else inner, _DEEPEST)
    if not listeners:
        raise CommandError(
            "neither the loader, its sampler nor its data set has set_epoch; leave out "
            "--set-epoch, or use --epoch-hook"
        )
    for listener in listeners:
        listener.set_epoch(epoch)


def _data_sets_with_epochs(holder: Any, depth: int) -> Iterator[Any]:
    """Looks through wrappers that would not pass the epoch on, as Subset and ConcatDataset are."""
    several = getattr(holder, "datasets", None)
    inner = several if isinstance(several, list | tuple) else [getattr(holder, "dataset", None)]
    for dataset in inner:
        if hasattr(dataset, "set_epoch"):
            yield dataset
        elif dataset is not None and depth:
            yield from _data_sets_with_epochs(dataset, depth - 1)


def _call(function: Callable[..., Any], keywords: Mapping[str, Any], rank: int, ranks: int) -> Any:
    parameters = inspect.signature(function).parameters
    leading = _leading_place(list(parameters.values()), keywords)
    place = {"rank": rank, "world_size": ranks}
    named = {name: place[name] for name in place if name in parameters and name not in leading}
    positional = [rank, ranks][: len(leading)]
    # The leading ones count as given, so that only what is really missing is asked for.
    given = completed(function, {**dict.fromkeys(leading), **named, **keywords}, {})
    try:
        return function(*positional, **{n: v for n, v in given.items() if n not in leading})
    except Exception:
        if leading and not _RANK.fullmatch(leading[0]):
            print(
                f"feedline passed the rank and the world size as `{leading[0]}` and "
                f"`{leading[1]}`; if that is wrong, give them as NAME=VALUE",
                file=sys.stderr,
            )
        raise


def _leading_place(parameters: list[inspect.Parameter], keywords: Mapping[str, Any]) -> list[str]:
    """The names of the first parameters, as far as they stand for the rank and the world size."""
    free: list[inspect.Parameter] = []
    for parameter in parameters[:2]:
        if parameter.kind is parameter.VAR_POSITIONAL:
            free += [parameter.replace(kind=parameter.POSITIONAL_ONLY)] * 2
        elif parameter.kind < parameter.VAR_POSITIONAL and parameter.name not in keywords:
            free.append(parameter)
            continue
        break
    names = [each.name for each in free[:2]]
    elsewhere = {each.name for each in parameters[1:]}
    if not free or "rank" in elsewhere or _SETTING.fullmatch(names[0]):
        return []
    has_size = len(free) > 1 and _could_be_world_size(free[1], elsewhere)
    if _RANK.fullmatch(names[0]):
        return names if has_size else names[:1]
    if not has_size:
        return []
    # Under any other name, it has to need a value, or to stand beside a world size by name.
    is_optional_rank = repr(free[0].default) in ("None", "-1", "0") and _RANKS.fullmatch(names[1])
    return names if free[0].default is free[0].empty or is_optional_rank else []


def _could_be_world_size(parameter: inspect.Parameter, others: set[str]) -> bool:
    if "world_size" in others or _SETTING.fullmatch(parameter.name):
        return parameter.name == "world_size"
    lacks_a_use = parameter.default is parameter.empty or repr(parameter.default) == "1"
    return lacks_a_use or bool(_RANKS.fullmatch(parameter.name))
