"""Patches a loader's class, so that each loader's follower sees what the job does with it."""

import operator
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import GeneratorType
from typing import Any

from . import states
from .following import Follower, Loop, followers, lengths, restored_states, told_epochs
from .patching import Notes, can_patch, wrap_method

Method = Callable[..., Any]

#: Under `watch`, it returns the follower of any loader that the job loops over.
adopt: Callable[[Any], Follower | None] | None = None

_loops_by_iterator: Notes[Loop] = Notes()


class _Nesting(threading.local):
    #: Whether a followed loader's method is running. Any loader that it uses is a part of it.
    is_inside = False


_nesting = _Nesting()


def patch(kind: type) -> None:
    wrap_method(kind, "__iter__", _iter)
    wrap_method(kind, "__len__", _len)
    wrap_method(kind, "set_epoch", note_epoch)
    wrap_method(kind, "state_dict", _state_dict)
    wrap_method(kind, "load_state_dict", _load_state_dict)
    if hasattr(kind, "__next__"):
        wrap_method(kind, "__next__", _next)
        wrap_method(kind, "reset", _start_over)
        wrap_method(kind, "set_epoch", _start_over)
    if hasattr(kind, "_get_outputs"):  # DALI's iterators take a step as they are made.
        wrap_method(kind, "__init__", _init, in_super=True)
        wrap_method(kind, "checkpoints", _checkpoints)


def note_epoch(set_epoch: Method, owner: Any, *arguments: Any, **keywords: Any) -> Any:
    with suppress(Exception):
        told_epochs.set(owner, operator.index([*arguments, *keywords.values()][0]))
    return set_epoch(owner, *arguments, **keywords)


def follower_of(loader: Any) -> Follower | None:
    follower = adopt(loader) if adopt and not _nesting.is_inside else followers.get(loader)
    return follower if follower and not follower.is_busy else None


def _call(follower: Follower, method: Method, *arguments: Any, **keywords: Any) -> Any:
    before = _nesting.is_inside, follower.is_busy
    _nesting.is_inside = follower.is_busy = True
    try:
        return method(*arguments, **keywords)
    finally:
        _nesting.is_inside, follower.is_busy = before


def _init(init: Method, loader: Any, *arguments: Any, **keywords: Any) -> None:
    before, _nesting.is_inside = _nesting.is_inside, True
    try:
        init(loader, *arguments, **keywords)
    finally:
        _nesting.is_inside = before


def _iter(make: Method, loader: Any) -> Any:
    if (follower := follower_of(loader)) is None:
        return make(loader)
    iterator = _call(follower, make, loader)
    if (loop := follower.begin(loader, is_explicit=True)) is None:
        return iterator
    if iterator is not loader:
        iterator = _follow(iterator, loader, loop)
    loop.iterator = weakref.ref(iterator)
    return iterator


def _follow(iterator: Any, loader: Any, loop: Loop) -> Any:
    """Returns the iterator itself, or a stand-in if its class cannot be patched."""
    if isinstance(iterator, GeneratorType) or not can_patch(type(iterator)):
        return _relay(iterator, loop)
    if getattr(iterator, "__dict__", {}).get("_iterator") is loader:
        # feedline's own, which passes each step on to the loader.
        weakref.finalize(iterator, loop.follower.tell, "pause").atexit = False
    else:
        wrap_method(type(iterator), "__next__", _next_of_iterator)
        _loops_by_iterator.set(iterator, loop)
        weakref.finalize(iterator, _end, weakref.ref(loop)).atexit = False
    return iterator


def _end(reference: Callable[[], Loop | None]) -> None:
    if loop := reference():
        loop.follower.end(loop)


def _take(loop: Loop, advance: Method, iterator: Any) -> Any:
    follower = loop.follower
    try:
        batch = _call(follower, advance, iterator)
    except StopIteration:
        follower.stop(loop)
        raise
    follower.step(loop, batch)
    return batch


def _relay(batches: Iterator[Any], loop: Loop) -> Iterator[Any]:
    try:
        while True:
            yield _take(loop, next, batches)
    except StopIteration:
        return
    finally:
        loop.follower.end(loop)


def _next_of_iterator(advance: Method, iterator: Any) -> Any:
    loop = _loops_by_iterator.get(iterator)
    if loop is None or loop.follower.is_busy:
        return advance(iterator)
    return _take(loop, advance, iterator)


def _next(advance: Method, loader: Any) -> Any:
    follower = follower_of(loader)
    loop = follower and (follower.loop or follower.begin(loader, is_explicit=False))
    return _take(loop, advance, loader) if loop else advance(loader)


def _start_over(method: Method, loader: Any, *arguments: Any, **keywords: Any) -> Any:
    follower = followers.get(loader)
    if follower and not follower.is_busy and follower.loop and follower.loop.steps:
        follower.end(follower.loop)
    return method(loader, *arguments, **keywords)


def _len(measure: Method, loader: Any) -> Any:
    length = measure(loader)
    with suppress(Exception):
        lengths.set(loader, operator.index(length))
    return length


def _state_dict(save: Method, loader: Any, *arguments: Any, **keywords: Any) -> Any:
    state = save(loader, *arguments, **keywords)
    with suppress(Exception):
        if state is not None and (follower := followers.get(loader)):
            follower.tell("save", states.digest_of(state))
    return state


def _checkpoints(save: Method, loader: Any) -> Any:
    """These go to a new pipeline's constructor, so their restore is never seen."""
    saved = save(loader)
    if follower := followers.get(loader):
        follower.tell("save", states.CHECKPOINT)
    return saved


def _load_state_dict(load: Method, loader: Any, *arguments: Any, **keywords: Any) -> Any:
    digest = None
    with suppress(Exception):  # First, as a loader may take the state apart.
        if state := [*arguments, *keywords.values()][0]:
            digest = states.digest_of(state)
    result = load(loader, *arguments, **keywords)
    with suppress(Exception):
        if digest:
            restored_states.set(loader, digest)
            if follower := followers.get(loader):
                follower.end(follower.loop)
    return result
