"""Runs a data set's own code for one job, in a worker or in the loop's process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch.utils.data import IterableDataset, _DatasetKind

from feedline._engine.exceptions import add_note
from feedline._engine.seeding import seed_generators
from feedline._engine.statistics import SkippedSample
from feedline._loader import datasets, generators, skipping
from feedline._loader.folders import Folders
from feedline._loader.jobs import Job, Outcome, hash_of

_MOST_STAND_INS = 1000


@dataclass
class Source:
    """All that is needed to make a loader's batches."""

    dataset: Any
    collate_fn: Callable[[Any], Any]
    is_batched: bool
    drop_last: bool
    skips: bool
    #: Whether a step must have a batch even if all its samples fail, as other ranks take theirs.
    keeps_steps: bool


class _NothingLeft(Exception):
    """Every sample of the batch was skipped."""


class _Samples:
    """Stands in for a map-style data set before PyTorch's fetcher, to seed, skip and compile."""

    def __init__(self, source: Source, folders: Folders) -> None:
        self.dataset = source.dataset
        self._source = source
        self._folders = folders
        self._takes_batches = source.is_batched and datasets.takes_batches(source.dataset)
        self.begin(Job(0, [], 0), lambda row: None, None)

    def begin(self, job: Job, on_row: Callable[[int], None], made: dict[int, Any] | None) -> None:
        self._job, self._on_row, self._made = job, on_row, made or {}
        self._seeds_each = job.places is not None and made is None
        self.kept: list[Any] = []
        self.skipped: list[SkippedSample] = []

    def __getitem__(self, index: Any) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Any) -> Any:
        if self._takes_batches:
            return self._load_together(indices)
        samples = self._load_each(indices)
        if not samples and self.skipped:
            return [self._load(*self._stand_in(indices))]
        return samples

    def _load(self, row: int, index: Any) -> Any:
        if row in self._made:
            return self._made[row]
        if self._takes_batches:
            return self.dataset.__getitems__([index])
        if self._folders.transforms and not isinstance(index, list):
            return self._folders.load(index, self._job.key_of(row))
        return self.dataset[index]

    def _load_each(self, indices: Any) -> list[Any]:
        samples = []
        for row, index in enumerate(indices):
            self._on_row(row)
            if self._seeds_each:
                seed_generators(hash_of(self._job.key_of(row)))
            try:
                samples.append(self._load(row, index))
                self.kept.append(index)
            except Exception as error:
                self._skip_or_raise(index, error)
        return samples

    def _load_together(self, indices: Any) -> Any:
        try:
            return self.dataset.__getitems__(indices)
        except Exception as error:
            if not (self._source.skips and skipping.is_fault_of_sample(error)):
                raise
        self._load_each(indices)  # To learn which are bad.
        if not self.kept:
            self._stand_in(indices)
        return self.dataset.__getitems__(self.kept)

    def _skip_or_raise(self, index: Any, error: Exception) -> None:
        if not (self._source.skips and skipping.is_fault_of_sample(error)):
            add_note(error, f"at sample {index!r} of the data set")
            raise error
        self.skipped.append(SkippedSample(self._name(index), f"{type(error).__name__}: {error}"))

    def _name(self, index: Any) -> str:
        try:
            leaf, within = self._folders.locate(index)
            return str(leaf.samples[within][0]) if datasets.is_folder(leaf) else f"sample {index}"
        except (LookupError, TypeError):
            return f"sample {index}"

    def _stand_in(self, indices: Any) -> tuple[int, int]:
        """The row and the index of a sample that loads."""
        if not self._source.keeps_steps:
            raise _NothingLeft
        for attempt in range(_MOST_STAND_INS):
            index = hash_of(self._job.key_of(0), attempt) % len(self.dataset)
            try:
                self._load(0, index)
            except Exception as error:
                if not skipping.is_fault_of_sample(error):
                    raise
            else:
                self.kept.append(index)
                return 0, index
        raise RuntimeError(f"cannot skip {tuple(self.skipped[0])}: every other sample tried fails")


class MapFetcher:
    def __init__(self, source: Source, folders: Folders | None = None) -> None:
        self._samples = _Samples(source, folders or Folders(source.dataset))
        self._is_batched = source.is_batched
        self._fetcher = _DatasetKind.create_fetcher(
            _DatasetKind.Map, self._samples, source.is_batched, source.collate_fn, source.drop_last
        )

    def __call__(self, job: Job, on_row: Callable[[int], None] = lambda row: None) -> Outcome:
        """Reseeds the process's global generators."""
        seed_generators(hash_of(job.key_of(0), 1))
        self._samples.begin(job, on_row, None)
        return self._fetch(job)

    def complete(self, job: Job, made: dict[int, Any]) -> Outcome:
        """Loads the rows that the engine's threads have not `made`. They need no seeding."""
        self._samples.begin(job, lambda row: None, made)
        return self._fetch(job)

    def _fetch(self, job: Job) -> Outcome:
        samples = self._samples
        try:
            batch = self._fetcher.fetch(job.indices)
        except _NothingLeft:
            return Outcome(has_batch=False, skipped=samples.skipped)
        except StopIteration as error:  # It would pass for the end of the epoch.
            raise RuntimeError("the data set or `collate_fn` raised StopIteration") from error
        if not samples.skipped:
            return Outcome(batch)
        kept = samples.kept if self._is_batched else samples.kept[0]
        return Outcome(batch, indices=kept, skipped=samples.skipped)


class StreamFetcher:
    """It reseeds nothing, as workers may have to agree on a shuffle through their generators."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._loop = -1
        self._fetcher: Any = None

    def start(self, loop: int) -> None:
        source = self._source
        self._fetcher = _DatasetKind.create_fetcher(
            _DatasetKind.Iterable,
            *(source.dataset, source.is_batched, source.collate_fn, source.drop_last),
        )
        self._loop = loop

    def __call__(self, job: Job, on_row: Callable[[int], None] = lambda row: None) -> Outcome:
        if job.key < self._loop:
            raise RuntimeError("a newer loop over this loader has taken its persistent workers")
        if job.key > self._loop:
            self.start(job.key)
        try:
            if self._fetcher is not None:
                return Outcome(self._fetcher.fetch(job.indices))
        except StopIteration:
            self._fetcher = None
        return Outcome(has_batch=False)


class InProcess:
    """Makes each batch when it is taken, as with `num_workers=0`."""

    #: The job that waits shows whether the epoch has ended.
    depth = 1

    def __init__(self, source: Source) -> None:
        is_stream = isinstance(source.dataset, IterableDataset)
        self._fetch = StreamFetcher(source) if is_stream else MapFetcher(source)
        self._reseeded = () if is_stream else generators.shared().values()

    def submit(self, job: Job, worker: int | None) -> Job:
        return job

    def wait(self, tickets: list[Job], timeout: float) -> int:
        return 0

    def take(self, ticket: Job) -> Outcome:
        with generators.Undisturbed(*self._reseeded):
            return self._fetch(ticket)
