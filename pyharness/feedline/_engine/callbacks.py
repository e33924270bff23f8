"""The Python side of the functions and sources that the engine calls."""

import enum
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from feedline._engine import exceptions

_tickets = itertools.count()
serial_numbers = itertools.count()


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


class Cycle(enum.IntEnum):
    """The engine's `Iterable::Cycle`."""

    NO = 0
    QUIET = 1
    RAISE = 2


class Source(Callback):
    """With a `cycle`, `function` starts a pass; without, it maps an index to data."""

    def __init__(
        self,
        function: Callable[..., Any],
        cycle: Cycle | None,
        *,
        name: str | None,
        batched: bool,
        num_outputs: int | None,
        parallel: bool,
        stream: int | None,
    ) -> None:
        super().__init__(function, f'external_source "{name}"' if name else "external_source")
        self.cycle = cycle
        self.batched = batched
        self.num_outputs = num_outputs
        self.parallel = parallel
        self.stream = stream
        self.recipe = str(next(serial_numbers))
        #: Set in a worker, which calls it before each range of work.
        self.seed: Callable[[int], None] | None = None
        self._pass: Iterator[Any] = iter(())

    def start(self) -> None:
        self._pass = self.function()

    def next(self) -> Any:
        return next(self._pass)
