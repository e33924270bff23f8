"""Writes the history of one rank of an audit, and holds batches to see whether they change."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from feedline._history import batches
from feedline._history.declaring import with_intent
from feedline._history.describing import INDEX, Describer, Fields
from feedline._history.recording import shuffles_itself
from feedline._history.writer import History
from feedline._tools.audit.plan import Plan
from feedline._tools.common.errors import CommandError

#: Batches held at once. A loader that recycles up to this many buffers overwrites a held one.
_HELD = 16


class Recorder:
    """Make it before the loader's first loop. `known` are further members of the workload."""

    def __init__(self, history: History, loader: Any, plan: Plan, known: Mapping[str, Any]) -> None:
        self._history, self._loader, self._plan, self._known = history, loader, plan, known
        fields = Fields(plan.id, plan.valid, plan.packed, plan.spans)
        self._describer = Describer(loader, fields, skim=False)
        self._held: deque[tuple[object, dict[str, Any]]] = deque()
        self._released: list[dict[str, Any]] = []
        self._beginning = history.place()
        #: The writes before the first batch. None once that has come.
        self._early: list[Callable[[], None]] | None = []
        self._open()

    def write(self, call: str, **members: object) -> None:
        self._do(lambda: self._history.write(call, **members))

    def start_epoch(self, length: int | None, told: int | None) -> None:
        self._do(lambda: self._history.start_epoch(length, told))

    def stop(self) -> None:
        self._do(self._history.stop)

    def step(self, batch: object) -> list[Any]:
        """Returns the batch's ids."""
        record = self._describer.describe(batch)
        self._settle_identity()
        if self.workload["hold"]:
            record["outputs"] = _outputs_of(batch)
            self._held.append((batch, record))
        self._history.write("next", batches=[record])
        if len(self._held) > _HELD:
            self._release()
        return list(record.get("ids") or record.get("keys", []))

    def gather(self, result: object) -> None:
        """`result` is what the user's gather hook returned."""
        if isinstance(result, str | bytes | Mapping) or not isinstance(result, Iterable):
            raise CommandError(
                f"the gather hook returned a {type(result).__name__}; return the ids that were "
                "gathered, or None on a rank that gets none"
            )
        self.write("gather", **batches.gathered(result))

    def finish(self) -> None:
        while self._held:
            self._release()
        if self.workload["hold"]:
            self._history.write("rehash", held=self._released)
        self._history.mark_end()

    def _open(self) -> None:
        plan, known = self._plan, self._known
        workload = self._describer.workload(self._loader, known["rank"], known["ranks"])
        if shuffles_itself(self._loader, workload):
            workload["shuffle"] = True
        workload = with_intent(workload, dict(plan.intent))
        self.workload = workload | dict(known) | ({"size": plan.size} if plan.size else {})
        self._history.write("open", workload=self.workload)

    def _do(self, write: Callable[[], None]) -> None:
        write()
        if self._early is not None:
            self._early.append(write)

    def _settle_identity(self) -> None:
        """Only the first batch shows whether there are ids. Hangs need an "open" before that."""
        early, self._early = self._early, None
        if early is not None and self.workload | self._describer.identity() != self.workload:
            self._history.rewind(self._beginning)
            self._open()
            for write in early:
                write()

    def _release(self) -> None:
        batch, record = self._held.popleft()
        now: dict[str, Any] = {"outputs": _outputs_of(batch)}
        is_legible = self._describer.by_content or self._plan.id not in (None, INDEX)
        if now["outputs"] != record["outputs"] and is_legible and "members" not in record:
            with suppress(batches.BadField):  # A recycled container may have been emptied.
                now |= batches.describe(batch, self._plan.id, None)
        self._released.append(now)


def _outputs_of(batch: object) -> list[dict[str, Any]]:
    return [{"checksums": [batches.checksum(batch)]}]
