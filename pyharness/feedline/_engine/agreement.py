"""Checks that the ranks of a process group share out the same data in the same order.

Each rank leaves its settings in the group's key-value store, or compares them with those that it
finds there. Nothing waits, so a loader that only some ranks build cannot hang the job.
"""

import collections
import json
import os
import sys
from contextlib import suppress
from types import FrameType
from typing import Any

from feedline import _core
from feedline._engine import ranks

_LIBRARIES = ("<frozen ", os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__)))

_built_at: collections.Counter[str] = collections.Counter()
_shares_its_parents_connection = False


def _note_fork() -> None:
    global _shares_its_parents_connection
    _shares_its_parents_connection = ranks.torch_distributed() is not None


os.register_at_fork(after_in_child=_note_fork)


class Agreement:
    """For one pipeline. Its twins on the other ranks are those that the same lines have built."""

    def __init__(self) -> None:
        self._lines = _users_lines()
        self._is_checked = False
        self._store: Any = None

    def check(self, engine: _core.Pipeline) -> None:
        """Raises if an earlier rank's settings differ. It does its work once there is a group."""
        if self._is_checked or (dist := ranks.torch_distributed()) is None:
            return
        alone = _shares_its_parents_connection or dist.get_world_size() == 1
        if not alone and (own := engine.shared_settings(dist.get_world_size())):
            self._compare(own, dist.get_rank())
        self._is_checked = True

    def heed_later_ranks(self) -> None:
        """Raises what a rank that came after this one has found."""
        found = None
        # A store that has gone with its rank has nothing to tell.
        with suppress(RuntimeError):
            in_use = self._store is not None and ranks.torch_distributed() is not None
            if in_use and not _shares_its_parents_connection and self._store.check(["refusal"]):
                found = self._store.get("refusal").decode()
        if found:
            raise RuntimeError(found)

    def _compare(self, own: dict[str, str], rank: int) -> None:
        if self._store is None:
            _built_at[self._lines] += 1
            name = f"agreement/{self._lines}/{_built_at[self._lines]}"
            self._store = ranks.own_part_of(ranks.group_store(), name)
        refusal = None
        with suppress(RuntimeError):
            stored = self._store.compare_set("settings", "", json.dumps([rank, own]))
            first, theirs = json.loads(stored)
            if refusal := _difference(first, theirs, rank, own):
                self._store.set("refusal", refusal)
        if refusal:
            raise RuntimeError(refusal)


def _difference(other: int, theirs: dict[str, str], rank: int, own: dict[str, str]) -> str | None:
    if theirs == own:
        return None
    # A different number of samples says more than the hashes that follow from it.
    name = min(
        (name for name in theirs | own if theirs.get(name) != own.get(name)),
        key=lambda name: ("hash" in name, not name.startswith("number"), name),
    )
    return (
        f"the ranks disagree, so samples would be lost or repeated: the {name} is "
        f"{theirs.get(name, 'not set')} on rank {other}, but {own.get(name, 'not set')} on rank "
        f"{rank}. Give every rank the same data, listed in the same order, and the same settings"
    )


def _users_lines() -> str:
    """Libraries are left out, since a launcher may start each rank in another way."""
    lines = []
    frame: FrameType | None = sys._getframe()
    while frame:
        file = frame.f_code.co_filename
        if not file.startswith(_LIBRARIES) and "-packages/" not in file and file != "<string>":
            lines.append(f"{os.path.basename(file)!a}:{frame.f_lineno}")
        frame = frame.f_back
    return ",".join(lines)
