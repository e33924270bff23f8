"""What passes between a loop and whatever makes its batches."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from feedline._engine.statistics import SkippedSample


def hash_of(*numbers: int) -> int:
    """Seeds are hashed and never added, so that nearby ones give unrelated draws."""
    return int.from_bytes(hashlib.blake2b(repr(numbers).encode(), digest_size=8).digest(), "little")


class Job(NamedTuple):
    """One batch to make. It is all that the batch's bytes depend on."""

    step: int
    #: As the sampler gave them: a list, or one index if the loader does not batch.
    indices: Any
    #: Seeds the draws. For an iterable data set, it is the number of the loop.
    key: int
    #: Under an order, the rows' places in the epoch. Each sample's draws then follow its place.
    places: Sequence[int] | None = None

    def key_of(self, row: int) -> int:
        """For native draws, which hash it."""
        return (self.key + (row if self.places is None else self.places[row])) % 2**64


class Outcome(NamedTuple):
    batch: Any = None
    #: False if the data has ended, or if every sample was skipped.
    has_batch: bool = True
    #: The indices that the batch holds, if they are not the job's.
    indices: Any = None
    skipped: Sequence[SkippedSample] = ()


class LoaderTimeout(TimeoutError, RuntimeError):
    """The engine raises the first of these, and PyTorch the second."""

    def __init__(self, seconds: float, detail: str) -> None:
        super().__init__(f"DataLoader timed out after {seconds} seconds: {detail}")


class Maker(Protocol):
    """Makes batches. One thread may submit while another waits and takes."""

    #: How many jobs to keep submitted.
    depth: int

    def submit(self, job: Job, worker: int | None) -> Any:
        """Returns a ticket, without waiting. Letting it go withdraws the job."""

    def wait(self, tickets: list[Any], timeout: float) -> int:
        """The place of a ticket that is ready. After LoaderTimeout, it may be called again."""

    def take(self, ticket: Any) -> Outcome:
        """Raises what the job raised."""
