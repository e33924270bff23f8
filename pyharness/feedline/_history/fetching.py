"""Learns what went into each batch of a PyTorch DataLoader, in the process that made the batch.

An iterator's `collate_fn` is replaced by a probe, which thus reaches every worker. A worker sends
its facts along with the batch, and the iterator takes them off before anything else sees it.
"""

import operator
import os
import re
import sys
import weakref
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from . import batches, draws, tar_samples
from .patching import Notes, wrap_method

#: More than any loader reads ahead of the job. Facts that nobody takes are dropped.
_MOST_PENDING = 64
#: Of each worker's epoch. It is the checker's `kFingerprintedBatches`.
_FINGERPRINTED_BATCHES = 8
_SHARD = re.compile(r"(?:[\w.+=-]+/)?[\w.+=-]+\.(?:tar|tgz)\b[\w.]*")


class Fetch(NamedTuple):
    """The facts of one batch, and what is needed to recognise that batch later."""

    facts: dict[str, Any]
    rows: int | None = None
    array: Callable[[], object] = lambda: None


class Pending(deque[Fetch]):
    """The batches that a loader's iterator has handed out, and that have not been described."""

    #: Whether other code may reorder or drop them on their way to the job.
    must_recognise = False

    def add(self, facts: dict[str, Any], batch: object) -> None:
        fetch = Fetch(facts)
        if self.must_recognise:
            with suppress(Exception):
                array = first_array(batch)
                fetch = Fetch(facts, rows_of(array), weakref.ref(array))
        self.append(fetch)


_pending: Notes[Pending] = Notes()
_pending_by_iterator: Notes[Pending] = Notes()
_taps_all = False


def tap(loader: object) -> Pending:
    """It gets each batch of the loader's later iterators."""
    _patch()
    known = _pending.get(loader)
    return _pending.set(loader, Pending(maxlen=_MOST_PENDING)) if known is None else known


def tap_all() -> None:
    """For loaders that make an iterator before the job asks for one."""
    global _taps_all
    _taps_all = True
    _patch()


def first_array(node: object, depth: int = 0) -> Any:
    if hasattr(node, "shape") and type(node).__weakrefoffset__:
        return node
    if depth < 4 and isinstance(node, Mapping | list | tuple):
        for member, _ in zip(
            node.values() if isinstance(node, Mapping) else node, range(8), strict=False
        ):
            if (array := first_array(member, depth + 1)) is not None:
                return array
    return None


def rows_of(array: Any) -> int | None:
    try:
        return int(array.shape[0])
    except Exception:  # There is no array, or it is a scalar or ragged.
        return None


def keys_in(node: object) -> dict[str, Any]:
    """WebDataset's keys and shards, of a batch, a sample or a list of samples."""
    samples: list[Any] = node if isinstance(node, list) else [node]
    if not samples or not all(isinstance(each, dict) and "__key__" in each for each in samples):
        return {}
    keys = [key for each in samples for key in batches.values(each["__key__"])]
    urls = [url for each in samples for url in batches.values(each.get("__url__", []))]
    if len(urls) != len(keys):
        return batches.identify([str(key) for key in keys])
    names = {url: _name_of_shard(str(url)) for url in set(urls)}
    # A key need only be unique within its shard.
    rows = [f"{names[url]}/{key}" for url, key in zip(urls, keys, strict=True)]
    return batches.identify(rows) | {"shards": [names[url] for url in urls]}


def _name_of_shard(url: str) -> str:
    """Only the file and its folder, since the rest may hold a password or a signature."""
    address = url.partition("?")[0]
    found = _SHARD.findall(address)
    return found[-1] if found else f"{zlib.crc32(address.encode(errors='replace')):08x}"


def _patch() -> None:
    fetch = sys.modules["torch.utils.data._utils.fetch"]
    for fetcher in fetch._MapDatasetFetcher, fetch._IterableDatasetFetcher:
        wrap_method(fetcher, "fetch", _fetch, in_super=True)
    base = sys.modules["torch.utils.data.dataloader"]._BaseDataLoaderIter
    wrap_method(base, "__init__", _make_iterator, in_super=True)


def _make_iterator(make: Callable[..., None], iterator: Any, loader: Any) -> None:
    make(iterator, loader)
    with suppress(Exception):
        pending = tap(loader) if _taps_all else _pending.get(loader)
        if pending is None:
            return
        pending.clear()
        if type(iterator).__module__.startswith("feedline."):
            wrap_method(type(iterator), "_hand_over", _hand_over)
            _pending_by_iterator.set(iterator, pending)
            iterator._collate_fn = _Probe(iterator._collate_fn, None)
        elif not iterator._num_workers:
            iterator._collate_fn = _Probe(iterator._collate_fn, pending)
        elif _receives_as_stock(type(iterator)):
            wrap_method(type(iterator), "_process_data", _receive)
            _pending_by_iterator.set(iterator, pending)
            iterator._collate_fn = _Probe(iterator._collate_fn, None)


def _receives_as_stock(kind: Any) -> bool:
    """Whether no code but PyTorch's handles a worker's reply before `_process_data` does."""
    methods = kind._next_data, kind._get_data, kind._try_get_data, kind._process_data
    return all(method.__module__.startswith(("torch.", "torchdata.")) for method in methods)


class _Sealed:
    """Keeps the thread that pins memory from walking through the facts."""

    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts = facts


class _Reply(NamedTuple):
    batch: object
    sealed: _Sealed


def _receive(receive: Callable[..., Any], iterator: Any, data: Any, *rest: Any) -> Any:
    if type(data) is not _Reply:
        return receive(iterator, data, *rest)
    batch = receive(iterator, data.batch, *rest)
    if (pending := _pending_by_iterator.get(iterator)) is not None:
        pending.add(data.sealed.facts, batch)
    return batch


def _hand_over(hand_over: Callable[..., Any], iterator: Any, outcome: Any, job: Any) -> Any:
    """For `feedline.DataLoader`, which may skip samples, and on its threads calls no probe."""
    facts: dict[str, Any] = {}
    if type(outcome.batch) is _Reply:
        facts = outcome.batch.sealed.facts
        outcome = outcome._replace(batch=outcome.batch.batch)
    if (pending := _pending_by_iterator.get(iterator)) is not None:
        with suppress(Exception):
            facts |= _ids_in(job.indices if outcome.indices is None else outcome.indices)
        pending.add(facts, outcome.batch)
    return hand_over(iterator, outcome, job)


class _Probe:
    """Stands in for a `collate_fn`. `pending` is None if it sends its facts with each batch."""

    def __init__(self, collate: Callable[[Any], Any], pending: Pending | None) -> None:
        self.pending = pending
        self.facts: dict[str, Any] = {}
        self._collate = collate
        #: Each epoch has a new one, even in a persistent worker.
        self._fetcher: Callable[[], object] = lambda: None
        self._fetches = 0
        self._generators: draws.Generators | None = None
        self._states: dict[str, int] = {}
        self._sees_stream = self._sees_lists = False
        self._rows: int | None = None

    def before(self, fetcher: Any, index: Any) -> None:
        if self._fetcher() is not fetcher:
            self._fetcher, self._fetches = weakref.ref(fetcher), 0
            self._sees_stream = hasattr(fetcher, "dataset_iter")
            self._sees_lists = fetcher.auto_collation
        self.facts = {} if self._sees_stream else _ids_in(index)
        self._fetches += 1
        self._states = {}
        if self._fetches <= _FINGERPRINTED_BATCHES:
            with suppress(Exception):
                self._generators = self._generators or draws.Generators(fetcher.dataset)
                self._states = self._generators.snapshot()

    def __call__(self, samples: Any) -> Any:
        if self._sees_stream:
            with suppress(Exception):
                self._read_samples(samples)
        return self._collate(samples)

    def after(self, batch: object) -> None:
        facts, worker = self.facts, sys.modules["torch.utils.data"].get_worker_info()
        if is_worker := self.pending is None and worker is not None:
            facts["worker"] = worker.id
        if self._states and self._generators:
            facts["generators"] = draws.used(self._states, self._generators.snapshot())
        # Here the batch is still on the CPU. Only a worker can spare the time if there are ids.
        ids = facts.get("ids") or facts.get("keys")
        if ids and is_worker:
            facts["content"] = batches.contents_of(batch, len(ids), batches.GLANCE)
        elif not ids and "content" not in facts:
            facts["content"] = batches.contents_of(batch, self._rows, batches.SKIM)

    def _read_samples(self, samples: Any) -> None:
        self._rows = len(samples) if self._sees_lists else None
        if self._rows and type(samples[0]) is dict and "__SAMPLES__" in samples[0]:
            # LitData's mixtures send counts beside each sample, which the job never sees.
            samples = [each["__SAMPLES__"] for each in samples]
        self.facts |= (keys := keys_in(samples))
        # A collate_fn of the user's may pad a sample to fit whatever is batched with it.
        is_stock = getattr(self._collate, "__name__", "") == "default_collate"
        if self._sees_lists and not is_stock and not keys:
            self.facts["content"] = [batches.hash_of(each, batches.SKIM) for each in samples]

    def __reduce__(self) -> tuple[Any, ...]:
        if __name__.startswith("feedline.") or _children_have_the_hook():
            return _arrive, (self._collate,)
        return operator.getitem, ((self._collate,), 0)  # The worker could not import this module.


def _children_have_the_hook() -> bool:
    hook = os.path.join(os.path.dirname(os.path.dirname(__file__)), "_redirect")
    search_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return "_FEEDLINE_WATCH" in os.environ and hook in search_path


def _arrive(collate: Callable[[Any], Any]) -> _Probe:
    """Runs in a worker that was spawned."""
    __import__("torch.utils.data")
    _patch()
    return _Probe(collate, None)


def _fetch(fetch: Callable[..., Any], fetcher: Any, index: Any) -> Any:
    probe = fetcher.collate_fn
    if type(probe) is not _Probe:
        return fetch(fetcher, index)
    try:
        probe.before(fetcher, index)
    except Exception:  # The batch then has to speak for itself.
        probe.facts = {}
    batch, origins = tar_samples.traced(fetch, fetcher, index)
    with suppress(Exception):
        if origins and not probe.facts.keys() & {"ids", "keys"}:
            probe.facts |= keys_in(origins)
        probe.after(batch)
    if probe.pending is None:
        return _Reply(batch, _Sealed(probe.facts))
    probe.pending.add(probe.facts, batch)
    return batch


def _ids_in(index: Any) -> dict[str, Any]:
    """Nothing if the sampler gives objects of its own, which need not name a sample."""
    if type(index) is list and set(map(type, index)) == {int}:
        return {"ids": index.copy()}
    rows = batches.values([index] if type(index) is tuple else index)
    parts = (part for row in rows for part in (row if type(row) is list else [row]))
    return batches.identify(rows) if set(map(type, parts)) <= {int, str} else {}
