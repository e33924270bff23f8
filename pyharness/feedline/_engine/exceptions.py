"""Carries exceptions from workers to the pipeline with their own type and traceback."""

import contextlib
import pickle
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple


class WorkerTraceback(Exception):
    """Where in a worker process the exception that follows was raised."""


class _Packed(NamedTuple):
    whole: bytes | None
    # For exceptions that pickle cannot rebuild: local classes, and those with an __init__ of their
    # own. The classes are the exception's and its bases, as (name, address).
    classes: list[tuple[str, int]]
    args: bytes | None
    attributes: bytes | None
    text: str
    traceback: str


_warned: dict[Any, Any] = {}


def warn(message: str) -> None:
    # From one place that has no source to echo, so that Python shows just the message, and shows it
    # once however many pipelines give it.
    warnings.warn_explicit(message, UserWarning, "feedline", 1, __name__, _warned)


def add_note(error: BaseException, note: str) -> None:
    """`BaseException.add_note`, which Python 3.10 lacks."""
    vars(error).setdefault("__notes__", []).append(note)


def _name_of(cls: type) -> str:
    return f"{cls.__module__.replace('__mp_main__', '__main__')}.{cls.__name__}"


def _pickled(value: object) -> bytes | None:
    """None unless it comes back as it went."""
    with contextlib.suppress(Exception):
        data = pickle.dumps(value)
        copy = pickle.loads(data)
        if not isinstance(value, BaseException) or str(copy) == str(value):
            return data
    return None


def pack(error: BaseException) -> tuple[str, str, bytes]:
    """In a worker: a remark, its type's name, and a payload for `unpack`."""
    trace = "".join(traceback.format_exception(error))
    if not isinstance(error, Exception):  # SystemExit would end the training without a word.
        error = RuntimeError(f"the source raised {error!r} in a worker")
    packed = _Packed(
        whole=_pickled(error),
        classes=[(_name_of(cls), id(cls)) for cls in type(error).__mro__],
        args=_pickled(error.args),
        attributes=_pickled(vars(error)),
        text=str(error),
        traceback=trace,
    )
    return "raised in a worker process", type(error).__name__, pickle.dumps(packed)


def _subclasses(cls: type[Exception]) -> Iterator[type[Exception]]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _subclasses(subclass)


def _rebuild(packed: _Packed) -> Exception:
    if packed.whole is not None:
        with contextlib.suppress(Exception):
            whole: Exception = pickle.loads(packed.whole)
            return whole
    known = list(_subclasses(Exception))
    for name, address in packed.classes:
        # After a fork a class keeps its address; otherwise the newest of its name is the likeliest.
        namesakes = [cls for cls in reversed(known) if _name_of(cls) == name]
        for cls in sorted(namesakes, key=lambda cls: id(cls) != address):
            with contextlib.suppress(Exception):
                error = cls.__new__(cls)
                error.args = pickle.loads(packed.args) if packed.args else (packed.text,)
                vars(error).update(pickle.loads(packed.attributes) if packed.attributes else {})
                return error
    return RuntimeError(packed.text)


def unpack(payload: bytes, context: str) -> Exception:
    """The exception that `pack` was given. `context` names the source and the sample."""
    if not payload:
        return RuntimeError(context)
    packed: _Packed = pickle.loads(payload)
    error = _rebuild(packed)
    error.__cause__ = WorkerTraceback(f"{context}\n{packed.traceback}")
    add_note(error, f"in {context}")
    return error
