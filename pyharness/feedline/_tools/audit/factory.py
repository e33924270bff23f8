"""Gets one rank's loader from the user's code, however that is written, and starts its epochs."""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target, completed


def make_loader(factory: Any, keywords: Mapping[str, Any], rank: int, ranks: int) -> Any:
    """`factory` is a function, or names a function or a loader."""
    found = factory.find() if isinstance(factory, Target) else factory
    if callable(found):
        loader = _call(found, keywords, {"rank": rank, "world_size": ranks})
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


def tell_sampler(loader: Any, epoch: int) -> None:
    """The hook that most training loops have."""
    batches = getattr(loader, "batch_sampler", None)
    for sampler in (getattr(loader, "sampler", None), batches, getattr(batches, "sampler", None)):
        if sampler is not None and hasattr(sampler, "set_epoch"):
            sampler.set_epoch(epoch)
            return
    raise CommandError(
        "the loader has no sampler with set_epoch; leave out --set-epoch, or use --epoch-hook"
    )


def _call(function: Callable[..., Any], keywords: Mapping[str, Any], place: dict[str, int]) -> Any:
    signature = inspect.signature(function)
    named = {name: place[name] for name in place if name in signature.parameters}
    call = _with_place_first(signature, keywords, place)
    if call is None:
        return function(**completed(function, {**named, **keywords}, {}))
    try:
        return function(*call.args, **call.kwargs)
    except Exception:
        if "rank" not in named:
            names = " and ".join(f"`{name}`" for name in list(call.arguments)[:2])
            print(
                f"feedline passed the rank and the world size as {names}; "
                "if that is wrong, give them as NAME=VALUE",
                file=sys.stderr,
            )
        raise


def _with_place_first(
    signature: inspect.Signature, keywords: Mapping[str, Any], place: dict[str, int]
) -> inspect.BoundArguments | None:
    """The call `function(rank, world_size, ...)`, unless its first parameters mean other things."""
    try:
        call = signature.bind(*place.values(), **keywords)
    except TypeError:
        return None
    first, *others = signature.parameters.values()
    is_named_so = "rank" in first.name or "shard" in first.name
    # Such as batch_size=8. No rank defaults to that.
    has_other_default = not is_named_so and first.default not in (first.empty, None, -1, 0, 1)
    return None if has_other_default or "rank" in [each.name for each in others] else call
