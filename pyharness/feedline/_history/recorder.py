"""Writes the loops of a loader, and of those that take its place, into one history."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import frameworks
from .following import Loop
from .states import CHECKPOINT
from .writer import History, Place


class Recorder:
    """Its methods raise OSError. After `give_up` they do nothing, and the history stays cut off.

    `evaluates` says that no checkpoint concerns the loader, which starts over in a resumed job.
    """

    def __init__(self, make_history: Callable[[], History], *, evaluates: bool) -> None:
        #: The loop that is being recorded. An older one may still be alive.
        self.loop: Loop | None = None
        self._make_history = make_history
        self._evaluates = evaluates
        self._history: History | None = None
        #: That of the workload. It is empty until this process has written one.
        self._identity = ""
        self._loop_start: tuple[Place, str] = ((0, None), "")
        self._restored: str | None = None
        self._was_peeked = self._is_saved = self._has_given_state = self._has_given_up = False

    def start(self, loop: Loop, workload: dict[str, Any], *, is_whole: bool = False) -> None:
        """`is_whole` says that the loop cannot be the rest of an epoch."""
        if self.loop:
            self.end(self.loop)
        if self._has_given_up:
            return
        history = self._history = self._history or self._make_history()
        self.loop, self._loop_start = loop, (history.place(), self._identity)
        restored = self._restored = loop.restored or self._restored
        # With no earlier run, a checkpoint before a whole epoch may hold only trained weights.
        if not (self._identity or self._evaluates) and (history.is_continued or not is_whole):
            restored = restored or frameworks.loaded_checkpoint
        if not self._identity and not history.is_continued:
            history.write("open", workload=workload)
        elif not self._identity or restored:
            history.reopen(workload)
        self._identity = workload["identity"]
        if restored:
            history.write("restore", saved=restored)
        history.start_epoch(loop.length, loop.told, peeked=self._was_peeked)
        self._was_peeked = self._is_saved = self._has_given_state = False

    def step(self, loop: Loop, record: dict[str, Any]) -> None:
        if loop is self.loop and self._history:
            if loop.follower.describer.identity()["identity"] != self._identity:
                raise ValueError("some batches of one history have ids and others have none")
            self._history.write("next", batches=[record])
            self._is_saved = self._has_given_state = False

    def end(self, loop: Loop) -> None:
        if loop is not self.loop or not self._history:
            return
        self.loop = None
        if loop.is_peek and not self._is_saved:
            # Any workload goes too, since a look may come before the ranks have been started.
            place, self._identity = self._loop_start
            self._history.rewind(place)
            self._was_peeked = True
        else:
            self._restored = None
            if loop.is_finished:
                self._history.stop()
            if loop.is_finished and loop.gathered_steps == loop.steps > 0:
                self._history.write("gather", gathered_rows=loop.gathered_rows)
        self._history.mark_end()

    def pause(self) -> None:
        if self._history:
            self._history.mark_end()

    def save(self, state: str) -> None:
        """A checkpoint that follows state_dict() is taken to hold that state."""
        is_bare = state.startswith(CHECKPOINT)
        if not (is_bare and (self._has_given_state or self._evaluates)):
            self._write("save", state=state)
            self._is_saved, self._has_given_state = True, not is_bare

    def gather(self, members: dict[str, Any]) -> None:
        self._write("gather", **members)

    def withdraw(self) -> None:
        """Takes back all that it has written. It must not be used again."""
        history, self._history = self._history, None
        if history:
            history.withdraw()

    def give_up(self) -> None:
        with suppress(OSError):
            if not self._has_given_up:
                self._has_given_up = True
                # Even a loader that failed at once leaves a file, so that `verify` cannot pass.
                (self._history or self._make_history()).remove_end()
        self._history = self.loop = None

    def _write(self, call: str, **members: Any) -> None:
        if self._history and self._identity:
            self._history.write(call, **members)
            if self.loop is None:
                self._history.mark_end()
