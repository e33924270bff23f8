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

from . import batches, draws
from .patching import Notes, wrap_method

#: More than any loader reads ahead of the job. Facts that nobody takes are dropped.
_MOST_PENDING = 64
_SHARD = re.compile(r"(?:[\w.+=-]+/)?[\w.+=-]+\.(?:tar|tgz)\b[\w.]*")


class Fetch:
    """The facts of one batch, and what is needed to recognise that batch later."""

    def __init__(self, facts: dict[str, Any], batch: object) -> None:
        self.facts = facts
        array = first_array(batch)
        self.rows = rows_of(array)
        self._array = None if array is None else weakref.ref(array)

    def is_of(self, array: object) -> bool:
        return array is not None and self._array is not None and self._array() is array


_pending: Notes[deque[Fetch]] = Notes()
_pending_by_iterator: Notes[deque[Fetch]] = Notes()
_taps_all = False


def tap(loader: object) -> deque[Fetch]:
    """Each batch of the loader's later iterators is appended to this, as it is handed out."""
    _patch()
    known = _pending.get(loader)
    return _pending.set(loader, deque(maxlen=_MOST_PENDING)) if known is None else known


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
    samples = node if isinstance(node, list) else [node]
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
        if not iterator._num_workers:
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
    with suppress(Exception):
        if (pending := _pending_by_iterator.get(iterator)) is not None:
            pending.append(Fetch(data.sealed.facts, batch))
    return batch


class _Probe:
    """Stands in for a `collate_fn`. `pending` is None if it is to run in workers."""

    def __init__(self, collate: Callable[[Any], Any], pending: deque[Fetch] | None) -> None:
        self.pending = pending
        self.generators: draws.Generators | None = None
        self.facts: dict[str, Any] = {}
        self.sees_stream = self.sees_lists = False
        self.rows: int | None = None
        self.collate = collate

    def __call__(self, samples: Any) -> Any:
        with suppress(Exception):
            self.rows = len(samples) if self.sees_lists else None
            if self.sees_stream:
                self.facts |= keys_in(samples)
                # A collate_fn of the user's may pad a sample to fit whatever is batched with it.
                is_stock = getattr(self.collate, "__name__", "") == "default_collate"
                if self.sees_lists and not is_stock:
                    self.facts["content"] = [batches.hash_of(s, batches.SKIM) for s in samples]
        return self.collate(samples)

    def __reduce__(self) -> tuple[Any, ...]:
        if __name__.startswith("feedline.") or _children_have_the_hook():
            return _arrive, (self.collate,)
        return operator.getitem, ((self.collate,), 0)  # The worker could not import this module.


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
    facts = probe.facts = {}
    before: dict[str, int] = {}
    with suppress(Exception):
        probe.sees_stream = hasattr(fetcher, "dataset_iter")
        probe.sees_lists = fetcher.auto_collation
        if not probe.sees_stream:
            facts |= _ids_in(index)
        probe.generators = probe.generators or draws.Generators(fetcher.dataset)
        before = probe.generators.snapshot()
    batch = fetch(fetcher, index)
    with suppress(Exception):
        if probe.generators and (moved := draws.used(before, probe.generators.snapshot())):
            facts["generators"] = moved
        if probe.pending is None:
            facts["worker"] = sys.modules["torch.utils.data"].get_worker_info().id
        if "content" not in facts:
            _add_content(facts, batch, probe.rows)
    if probe.pending is None:
        return _Reply(batch, _Sealed(facts))
    with suppress(Exception):
        probe.pending.append(Fetch(facts, batch))
    return batch


def _add_content(facts: dict[str, Any], batch: object, rows: int | None) -> None:
    """Here the batch is still on the CPU, and a worker can spare the time."""
    ids = facts.get("ids", facts.get("keys"))
    content = batches.row_hashes(batch, batches.GLANCE if ids else batches.SKIM)
    expected = rows if ids is None else len(ids)
    if expected in (None, len(content)):
        facts["content"] = content
    elif expected == 1:
        facts["content"] = [batches.hash_of(batch, batches.SKIM)]


def _ids_in(index: Any) -> dict[str, Any]:
    """Nothing if the sampler gives objects of its own, which need not name a sample."""
    rows = [index] if type(index) is tuple else index
    if type(rows) is not list or set(map(type, rows)) != {int}:
        rows = batches.values(rows)
    parts = (part for row in rows for part in (row if type(row) is list else [row]))
    return batches.identify(list(rows)) if set(map(type, parts)) <= {int, str} else {}
