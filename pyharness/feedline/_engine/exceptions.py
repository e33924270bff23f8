"""Carries exceptions from workers to the pipeline with their own type and traceback."""

import builtins
import contextlib
import itertools
import pickle
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tblib import Traceback


class _Packed(NamedTuple):
    whole: bytes | None
    # For exceptions that pickle cannot rebuild: local classes, and those with an __init__ of their
    # own. The classes are the exception's and its bases, as (name, address).
    classes: list[tuple[str, int]]
    args: bytes | None
    attributes: bytes | None
    text: str
    #: Unlinked, since pickle would recurse once for each frame.
    frames: "list[Traceback]"
    #: Pickle drops `__cause__` and `__context__`. This is the one that a traceback would show.
    chained: "dict[str, _Packed]"
    #: An exception group's members.
    members: "list[_Packed]"


_LONGEST_CHAIN = 50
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
    if not isinstance(error, Exception):  # SystemExit would end the training without a word.
        stand_in = RuntimeError(f"the source raised {error!r} in a worker")
        error = stand_in.with_traceback(error.__traceback__)
    return "raised in a worker process", type(error).__name__, pickle.dumps(_packed(error, ()))


def _packed(error: BaseException, outer: tuple[int, ...]) -> _Packed:
    """`outer` has the ids of the exceptions that led here, as a chain may be long or a circle."""
    from tblib import Traceback  # Here, since `import feedline` loads no library but NumPy.

    outer = (*outer, id(error))
    frames = [Traceback(error.__traceback__)] if error.__traceback__ else []
    while frames and (inner := vars(frames[-1]).pop("tb_next", None)):
        frames.append(inner)
    link = "__cause__" if error.__suppress_context__ else "__context__"
    earlier = getattr(error, link)
    follow = earlier is not None and id(earlier) not in outer and len(outer) < _LONGEST_CHAIN
    return _Packed(
        whole=_pickled(error),
        classes=[(_name_of(cls), id(cls)) for cls in type(error).__mro__],
        args=_pickled(error.args),
        attributes=_pickled(vars(error)),
        text=str(error),
        frames=frames,
        chained={link: _packed(earlier, outer)} if follow else {},
        members=[_packed(member, outer) for member in _members_of(error)],
    )


def _members_of(error: BaseException) -> tuple[BaseException, ...]:
    # Python 3.10 has no exception groups.
    is_group = isinstance(error, getattr(builtins, "BaseExceptionGroup", ()))
    return getattr(error, "exceptions", ()) if is_group else ()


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


def _attach_tracebacks(error: BaseException, packed: _Packed) -> None:
    for frame, inner in itertools.pairwise(packed.frames):
        frame.tb_next = inner
    error.__traceback__ = packed.frames[0].as_traceback() if packed.frames else None
    for link, earlier in packed.chained.items():
        setattr(error, link, _rebuild(earlier))
        _attach_tracebacks(getattr(error, link), earlier)
    for member, packed_member in zip(_members_of(error), packed.members, strict=False):
        _attach_tracebacks(member, packed_member)


def unpack(payload: bytes, context: str) -> Exception:
    """The exception that `pack` was given. `context` names the source and the sample."""
    if not payload:
        return RuntimeError(context)
    packed: _Packed = pickle.loads(payload)
    error = _rebuild(packed)
    _attach_tracebacks(error, packed)
    add_note(error, f"in {context}")
    return error
