"""Keeps the history of a loader in a real job."""

import atexit
import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from .batches import Field, describe
from .writer import History, length_of

LoaderT = TypeVar("LoaderT", bound=Iterable[Any])

_recorders: dict[tuple[Path, str, int], "_Recorder"] = {}


def record(
    loader: LoaderT,
    folder: str | os.PathLike[str],
    *,
    id: Field | None,
    valid: Field | None,
    size: int | None,
    name: str | None,
    rank: int,
    world_size: int,
) -> LoaderT:
    """Does the work of `feedline.record`, which explains the arguments and finds the rank."""
    if not 0 <= rank < world_size:
        raise ValueError(f"rank {rank} is not one of {world_size}; give both rank and world_size")
    if size is not None and size < 1:
        raise ValueError(f"size is {size}; give the number of samples, or leave it out")
    place = Path(folder).resolve()
    if name is None:
        names = (f"loader-{n}" if n > 1 else "loader" for n in itertools.count(1))
        name = next(free for free in names if (place, free, rank) not in _recorders)
    elif not name or "/" in name:
        raise ValueError(f"the name {name!r} cannot be part of a file's; use one such as 'train'")
    if (place, name, rank) not in _recorders:
        history = History(place, name, rank)
        history.open(loader, by_content=id is None, ranks=world_size, size=size or 0)
        _recorders[place, name, rank] = _Recorder(history, id, valid)
    stand_in = _SizedStandIn if hasattr(type(loader), "__len__") else _StandIn
    return cast(LoaderT, stand_in(loader, _recorders[place, name, rank]))


class _Recorder:
    def __init__(self, history: History, id: Field | None, valid: Field | None) -> None:
        self._history = history
        self._fields = id, valid
        #: The loop that is being recorded. An older one may still be alive.
        self._loop: object = None
        self._failed = False
        history.mark_end()
        atexit.register(self._try, history.mark_end)

    def follow(self, batches: Iterator[Any], length: int | None) -> Iterator[Any]:
        self._loop = loop = object()
        self._try(self._history.start_epoch, length)
        try:
            for batch in batches:
                if self._loop is loop:
                    self._try(self._step, batch)
                yield batch
            if self._loop is loop:
                self._try(self._history.stop)
        finally:
            if self._loop is loop:
                self._try(self._history.mark_end)

    def _step(self, batch: object) -> None:
        self._history.write("next", batches=[describe(batch, *self._fields, skim=True)])

    def _try(self, write: Callable[..., None], *arguments: object) -> None:
        """A full disk ends the history, and not the job."""
        try:
            if not self._failed:
                write(*arguments)
        except OSError as error:
            self._failed = True
            warnings.warn(f"feedline has stopped recording: {error}", RuntimeWarning, stacklevel=1)


class _StandIn:
    """The loader in all but its type: attributes are read from it and set on it."""

    def __init__(self, loader: Iterable[Any], recorder: _Recorder) -> None:
        vars(self).update(__wrapped__=loader, _feedline_recorder=recorder)

    def __iter__(self) -> Iterator[Any]:
        recorder: _Recorder = self._feedline_recorder
        return recorder.follow(iter(self.__wrapped__), length_of(self.__wrapped__))

    def __getattr__(self, name: str) -> Any:
        # Not self.__wrapped__, which would recurse in the empty object that copy starts from.
        return getattr(vars(self).get("__wrapped__"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)


class _SizedStandIn(_StandIn):
    def __len__(self) -> int:
        return len(self.__wrapped__)
