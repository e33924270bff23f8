"""What a loader remembers between loops, and the jobs that follow from it."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from feedline._loader.jobs import Job


class Loop(Protocol):
    """One pass over the data. It does not keep its Progress alive."""

    #: Batches to make and drop before the first is delivered. They are noted too.
    replayed: int
    #: Whether a batch has been overtaken, so that no one place describes what was delivered.
    has_gaps: bool

    def jobs(self) -> Iterator[Job]: ...

    def note_step(self, job: Job, glance: int) -> None:
        """Called in order, for each job delivered or failed. `glance` hashes a stream's batch."""

    def note_end(self) -> None:
        """No job is left, and the caller knows it."""


class Progress(Protocol):
    """There is one kind for an order, one for other samplers, and one for iterable data."""

    def kept_seed(self, is_persistent: bool) -> int | None:
        """The base seed that the next loop takes in place of a new draw, if any."""

    def begin(self, base_seed: int, is_kept: bool) -> Loop: ...

    def steps(self, measure: Callable[[], int]) -> int:
        """Of the current epoch. `measure` gives those of a whole one."""

    def save(self) -> dict[str, Any]: ...

    def restore(self, stored: object) -> None:
        """Raises RuntimeError with the reason, and changes nothing, if it cannot."""
