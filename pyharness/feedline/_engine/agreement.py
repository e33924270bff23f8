"""Checks that the ranks of a process group share out the same data in the same order.

Two ranks leave their settings in the group's key-value store: the first to build the pipeline, and
the first that differs from it. Every rank compares its own with those. Nothing waits, so a loader
that only some ranks build cannot hang the job.
"""

import json
import os
import sys
from contextlib import suppress
from types import FrameType
from typing import Any, Protocol

from feedline._engine import ranks

Settings = dict[str, str]

_SWITCH = "FEEDLINE_COMPARE_RANKS"
_SLOTS = "first", "different"
#: A job may build its pipeline anew for every epoch, and the store's values must stay small.
_MOST_OF_A_SITE = 64
#: A launcher may start each rank by another way through these, and through ours.
_LIBRARIES = ("<frozen ", "<string>", os.path.dirname(os.path.dirname(__file__)))
_LAUNCHERS = ("/multiprocessing/", "/launchers/", "/runpy.py")

_shares_its_parents_connection = False


def _note_fork() -> None:
    global _shares_its_parents_connection
    _shares_its_parents_connection = ranks.torch_distributed() is not None


os.register_at_fork(after_in_child=_note_fork)


class _Site:
    """The pipelines that some lines of code have built. Ranks may build them in any order."""

    def __init__(self, name: str, rank: int) -> None:
        self._name, self._rank = name, rank
        self._built: list[Settings] = []
        #: What this rank has put in a slot, if it holds one.
        self._published: dict[str, str] = {}

    @property
    def _store(self) -> Any:
        """Never kept, or the store's server would outlive its group and confuse the next."""
        return ranks.own_part_of(ranks.group_store(), self._name)

    def add(self, own: Settings) -> int | None:
        """Returns its number, or None if it is one too many to be compared."""
        if len(self._built) == _MOST_OF_A_SITE:
            return None
        self._built.append(own)
        text = json.dumps([self._rank, self._built])
        for slot in list(self._published) or _SLOTS:
            held = self._store.compare_set(slot, self._published.get(slot, ""), text).decode()
            if held == text:
                self._published[slot] = text
            if json.loads(held)[1][: len(self._built)] == self._built:
                break
        return len(self._built) - 1

    def difference(self, number: int) -> str | None:
        own = self._built[number]
        for slot in _SLOTS:
            if not self._store.check([slot]):
                break
            other, built = json.loads(self._store.get(slot))
            # A rank that has built fewer so far may yet build this one.
            if len(built) < len(self._built) or built[number] == own:
                continue
            if built.count(own) < self._built.count(own):
                return _describe(other, built[number], self._rank, own)
        return None


_sites: dict[str, _Site] = {}


class _Shared(Protocol):
    def shared_settings(self, ranks: int, /) -> Settings: ...


class Agreement:
    """For one pipeline or loader. Its twins on other ranks are those built by the same lines."""

    def __init__(self) -> None:
        self._lines = _lines_of_the_job()
        self._is_announced = False
        self._site: _Site | None = None
        self._number: int | None = None

    def announce(self, engine: _Shared) -> None:
        """Does its work once, as soon as there is a process group."""
        if self._is_announced or (dist := _group_to_compare()) is None:
            return
        self._is_announced = True
        settings = engine.shared_settings(size := dist.get_world_size())
        # A store that has gone with its rank, or that is only a mock, has nothing to tell.
        with suppress(RuntimeError):
            if settings:
                name = f"agreement/{size}/{self._lines}"
                self._site = _sites.setdefault(name, _Site(name, dist.get_rank()))
                self._number = self._site.add(settings)

    def check(self) -> None:
        """Raises if another rank has announced other settings by now."""
        difference = None
        with suppress(RuntimeError):
            if self._site and self._number is not None and _group_to_compare():
                difference = self._site.difference(self._number)
        if difference:
            raise RuntimeError(difference)


def _group_to_compare() -> Any:
    dist = ranks.torch_distributed()
    if dist is None or _shares_its_parents_connection or os.environ.get(_SWITCH) == "0":
        return None
    return dist if dist.get_world_size() > 1 else None


def _describe(other: int, theirs: Settings, rank: int, own: Settings) -> str:
    # A different number of samples says more than the hashes that follow from it.
    name = min(
        (name for name in theirs | own if theirs.get(name) != own.get(name)),
        key=lambda name: ("hash" in name, not name.startswith("number"), name),
    )
    values = sorted([(other, theirs.get(name, "not set")), (rank, own.get(name, "not set"))])
    return (
        f"the ranks disagree, so samples would be lost or repeated: the {name} is "
        f"{', but '.join(f'{value} on rank {each}' for each, value in values)}. Give every rank "
        "the same data, listed in the same order, and the same settings. If these loaders are not "
        f"meant to share their data, set {_SWITCH}=0"
    )


def _lines_of_the_job() -> str:
    lines = []
    frame: FrameType | None = sys._getframe()
    while frame:
        file = frame.f_code.co_filename
        if not file.startswith(_LIBRARIES) and not any(part in file for part in _LAUNCHERS):
            lines.append(f"{os.path.basename(file)!a}:{frame.f_lineno}")
        frame = frame.f_back
    return ",".join(lines)
