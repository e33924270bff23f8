"""The Python side of a function that the engine calls."""

import itertools
from collections.abc import Callable
from typing import Any

from feedline._engine import exceptions

_tickets = itertools.count()


class Callback:
    """Owns a function, and its exceptions until they are due: the engine's references are weak."""

    def __init__(self, function: Callable[..., Any], label: str, in_worker: bool = False) -> None:
        self.function = function
        self.label = label
        self.in_worker = in_worker
        self._held: dict[int, BaseException] = {}

    def hold(self, error: BaseException, info: object) -> int:
        """Keeps an exception until the batches before it have been delivered."""
        exceptions.add_note(error, f"in {self.label}" + (f", for {info}" if info else ""))
        ticket = next(_tickets)
        self._held[ticket] = error
        return ticket

    def release(self, ticket: int) -> BaseException:
        return self._held.pop(ticket)
