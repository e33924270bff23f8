"""`feedline.record`: keeps the history of a loader that the job has named."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from . import batches, frameworks, launchers, loops, purpose, taps
from .batches import Field
from .declaring import with_intent
from .describing import Fields, orders_itself
from .following import Follower, Loop, followers
from .patching import can_patch
from .recorder import Recorder
from .writer import History

LoaderT = TypeVar("LoaderT", bound=Iterable[Any])

_recordings: dict[tuple[Path, str, int], "_Recording"] = {}


def record(
    loader: LoaderT,
    folder: str | os.PathLike[str],
    *,
    id: Field | None,
    valid: Field | None,
    size: int | None,
    name: str | None,
    rank: int | None,
    world_size: int | None,
    packed: bool = False,
    spans: Field | None = None,
    intent: dict[str, Any] | None = None,
    find_rank: Callable[[], tuple[int, int]] = launchers.rank_and_size,
) -> LoaderT:
    """Does the work of `feedline.record`, which explains the arguments."""

    def place_in_job() -> tuple[int, int]:
        own, ranks = find_rank() if rank is None or world_size is None else (rank, world_size)
        own, ranks = own if rank is None else rank, ranks if world_size is None else world_size
        if not 0 <= own < ranks:
            raise ValueError(f"rank {own} is not one of {ranks}; give both rank and world_size")
        return own, ranks

    own_rank, _ = place_in_job()
    if size is not None and size < 1:
        raise ValueError(f"size is {size}; give the number of samples, or leave it out")
    if (packed or spans is not None) and id is None:
        raise ValueError("packed rows need `id`, the field that lists each row's documents")
    if name is not None and (not name or "/" in name):
        raise ValueError(f"the name {name!r} cannot be part of a file's; use one such as 'train'")

    followed: Any = loader if can_patch(type(loader)) else _stand_in_for(loader)
    frameworks.patch()
    loops.patch(type(followed))
    earlier, place = followers.get(followed), Path(folder).resolve()
    others = list(earlier.listeners) if earlier else []
    known = [each for each in others if isinstance(each, _Recording) and each.folder == place]
    if name is None:
        names = (f"loader-{n}" if n > 1 else "loader" for n in itertools.count(1))
        free = next(free for free in names if (place, free, own_rank) not in _recordings)
        name = known[0].name if known else free
    recording = _recordings.setdefault(
        (place, name, own_rank), _Recording(place, name, place_in_job)
    )
    fields = Fields(id, valid, packed, spans)
    follower = earlier if earlier and earlier.fields == fields else Follower(followed, fields)
    follower.listeners = [*(each for each in others if each not in known), recording]
    follower.size, follower.intent = size, intent or {}
    return cast(LoaderT, followed)


def record_gather(loader: object, ids: Any) -> None:
    if follower := followers.get(loader):
        if follower.loop and follower.loop.is_finished:
            follower.end(follower.loop)
        follower.tell("gather", batches.gathered(ids))


def workload_of(follower: Follower, loader: Any, rank: int, ranks: int) -> dict[str, Any]:
    """What the loader says of itself, and what the user has said of it."""
    workload = with_intent(follower.describer.workload(loader, rank, ranks), follower.intent)
    follower.describer.hashes_beside_ids |= "replicas" in workload.get("intent", {})
    return workload | ({"size": follower.size} if follower.size else {})


def shuffles_itself(loader: Any, workload: dict[str, Any]) -> bool:
    inner = loader if (found := taps.dataloader_in(loader)) is None else found
    has_parts = hasattr(inner, "dataset") and hasattr(inner, "batch_sampler")
    return has_parts and not workload.get("sequential") and orders_itself(inner, workload)


class _Recording:
    """The listener for one name. It finds the rank at the first loop, since Lightning starts the
    ranks only after the script has made its loaders."""

    def __init__(self, folder: Path, name: str, find_rank: Callable[[], tuple[int, int]]) -> None:
        self.folder, self.name = folder, name
        self._find_rank = find_rank
        self._rank = 0
        self._evaluates = purpose.role_in(name) not in (None, "train")
        self._recorder = recorder = Recorder(self._make_history, evaluates=self._evaluates)
        self.step, self.end, self.pause = recorder.step, recorder.end, recorder.pause
        self.save, self.gather, self.give_up = recorder.save, recorder.gather, recorder.give_up

    def prepare(self, loop: Loop, loader: Any) -> None:
        self._rank, ranks = self._find_rank()
        workload = workload_of(loop.follower, loader, self._rank, ranks)
        evaluates = self._evaluates or loop.caller.role not in (None, "train")
        if not evaluates and shuffles_itself(loader, workload):
            workload["shuffle"] = True
        loop.notes[self] = workload

    def start(self, loop: Loop) -> None:
        if self in loop.notes:  # Not a loop that was begun before `record` was called.
            self._recorder.start(loop, loop.notes[self] | loop.follower.describer.identity())

    def _make_history(self) -> History:
        return History(self.folder, self.name, self._rank, continues=True)


def _stand_in_for(loader: Iterable[Any]) -> "_StandIn":
    if isinstance(loader, Iterator):
        return _IteratorStandIn(loader)
    return _SizedStandIn(loader) if hasattr(type(loader), "__len__") else _StandIn(loader)


class _StandIn:
    """For a loader whose class cannot be patched. Attributes are read from it and set on it."""

    def __init__(self, loader: Iterable[Any]) -> None:
        vars(self).update(__wrapped__=loader)

    def __iter__(self) -> Iterator[Any]:
        return cast(Iterator[Any], iter(self.__wrapped__))

    def __getattr__(self, name: str) -> Any:
        # Not self.__wrapped__, which would recurse in the empty object that copy starts from.
        return getattr(vars(self).get("__wrapped__"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)


class _SizedStandIn(_StandIn):
    def __len__(self) -> int:
        return len(self.__wrapped__)


class _IteratorStandIn(_StandIn):
    def __next__(self) -> Any:
        return next(self.__wrapped__)
