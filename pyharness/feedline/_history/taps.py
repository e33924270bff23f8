"""Finds out what only a loader's insides know of each batch, such as which samples it holds.

Classes are patched in place, so that no type, batch or random draw changes. No tap keeps its loader
alive.
"""

import json
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from . import batches, fetching
from .patching import Notes, after_import, descends_from, wrap_method

_ACCELERATES = "DataLoaderShard", "SkipDataLoader"

#: By iterator of DALI's or feedline's: what its readers read for the last step, by pipeline.
_last_read: Notes[list[Any]] = Notes()
_prepared = False


class Tap:
    """For a loader of no known kind, whose batches can only speak for themselves."""

    #: Whether batches are expected to come with ids. Only the first one shows it for certain.
    expects_ids = False
    #: A fingerprint of a reader's files, if it is not sharded: each rank may list its own.
    listing: str | None = None

    def take(self, batch: object) -> dict[str, Any]:
        """Members of the record of the batch that has just been delivered. Any may be missing.

        They are `ids` or `keys`, `valid`, `content`, `generators`, `worker` and `shards`.
        """
        return fetching.keys_in(batch)


def attach(loader: Any) -> Tap:
    """Call it before the loader's first loop."""
    if descends_from(loader, "_Steps"):
        return _EngineTap(loader)
    if descends_from(loader, "_DaliBaseIterator"):
        return _DaliTap(loader)
    if (inner := dataloader_in(loader)) is not None:
        return _DataLoaderTap(loader, inner)
    return Tap()


def prepare() -> None:
    """Call it before loaders are made, if you can: DALI's read their first batch at once."""
    global _prepared
    if not _prepared:
        _prepared = True
        after_import("nvidia.dali.plugin.base_iterator", patch_dali)


def dataloader_in(loader: Any) -> Any:
    """The DataLoader that makes this loader's batches, if there is exactly one."""
    if descends_from(loader, "DataLoaderDispatcher"):
        return None  # Rank 0 reads for all, and cuts the batches anew.
    if _is_dataloader(loader):
        return loader
    members = getattr(loader, "__dict__", {})
    stages = members.get("pipeline")
    held = [*members.values(), *(stages[:1] if type(stages) is list else ())]
    found = {id(member): member for member in held if _is_dataloader(member)}
    return found.popitem()[1] if len(found) == 1 else None


def _is_dataloader(value: object) -> bool:
    homes = (kind.__module__ for kind in type(value).__mro__ if kind.__name__ == "DataLoader")
    return "torch.utils.data.dataloader" in homes


class _DataLoaderTap(Tap):
    def __init__(self, loader: Any, inner: Any) -> None:
        self._pending = fetching.tap(inner)
        self.expects_ids = not descends_from(inner.dataset, "IterableDataset")
        self._is_subclass = loader is inner
        home = type(loader).__iter__.__module__
        is_stock = self._is_subclass and home.startswith(("torch.", "torchdata.", "feedline."))
        # With no stages of its own, it hands on its DataLoader's batches as they come.
        is_stock |= descends_from(loader, "WebLoader") and len(loader.pipeline) == 1
        self._reads_ahead = (
            weakref.ref(loader) if descends_from(loader, "DataLoaderShard") else None
        )
        self._pending.must_recognise |= not (is_stock or descends_from(loader, *_ACCELERATES))

    def take(self, batch: object) -> dict[str, Any]:
        fetch = self._find(self._pending, batch)
        facts = fetch.facts if fetch else {}
        if "ids" in facts or "keys" in facts:
            return facts
        return facts | super().take(batch)

    def _find(self, pending: fetching.Pending, batch: object) -> fetching.Fetch | None:
        if not pending.must_recognise:
            # Accelerate keeps a batch in hand, and may have passed over others.
            loader = self._reads_ahead() if self._reads_ahead else None
            in_hand = loader is not None and not _is_at_its_end(loader)
            while len(pending) > 1 + in_hand:
                pending.popleft()
            return pending.popleft() if pending else None
        array = fetching.first_array(batch)
        places = (
            n for n, each in enumerate(pending) if array is not None and each.array() is array
        )
        place = next(places, None)
        if place is None:
            # A subclass may copy its batches, as to a GPU. A wrapper may also mix their rows.
            if not (self._is_subclass and pending and pending[0].rows == fetching.rows_of(array)):
                return None
            place = 0
        for _ in range(place):
            pending.popleft()
        return pending.popleft()


def _is_at_its_end(loader: Any) -> bool:
    # Early releases of Accelerate keep this for all loaders together.
    keeper = loader if hasattr(loader, "end_of_dataloader") else loader.gradient_state
    return bool(keeper.end_of_dataloader)


class _EngineTap(Tap):
    def __init__(self, iterator: Any) -> None:
        wrap_method(type(iterator), "_wrap_step", _note_step)
        self._parts = _last_read.set(iterator, [])
        data = [json.loads(saved)["identity"] for saved in iterator._core_iterator.checkpoints()]
        # Indices into different lists of files cannot be compared.
        self.expects_ids = data[0]["samples"] > 0 and len({each["data"] for each in data}) == 1
        order = iterator._get_pipelines()[0]._get_engine().order()
        shards = order.world_size if order else data[0]["shards"]
        self.listing = f"{data[0]['data']:x}" if shards == 1 else None

    def take(self, batch: object) -> dict[str, Any]:
        if not self.expects_ids:
            return {}
        ids: list[int] = []
        valid: list[bool] = []
        for samples, mask, data_rows in self._parts:
            ids += (own := np.asarray(samples).tolist())
            is_data = (row < data_rows for row in range(len(own)))
            valid += is_data if mask is None else np.asarray(mask).tolist()
        return {"ids": ids} if all(valid) else {"ids": ids, "valid": valid}


def _note_step(wrap: Callable[..., Any], iterator: Any, step: list[Any]) -> Any:
    if (parts := _last_read.get(iterator)) is not None:
        parts[:] = [(part.samples, part.valid, iterator.batch_size - part.pad) for part in step]
    return wrap(iterator, step)


class _DaliTap(Tap):
    def __init__(self, iterator: Any) -> None:
        prepare()
        known = _last_read.get(iterator)
        self._names = _last_read.set(iterator, []) if known is None else known
        self.expects_ids = bool(self._names) and all(map(all, self._names))

    def take(self, batch: Any) -> dict[str, Any]:
        if not isinstance(batch, list) or not self._names or not all(map(all, self._names)):
            return {}
        # The iterator may have cut the last batch short, and left out whole pipelines.
        rows = (fetching.rows_of(fetching.first_array(part)) for part in batch)
        names = (names[:count] for names, count in zip(self._names, rows, strict=False))
        return batches.identify([name for part in names for name in part])


def patch_dali(module: ModuleType) -> None:
    wrap_method(module._DaliBaseIterator, "_get_outputs", _note_outputs, in_super=True)


def _note_outputs(get: Callable[..., Any], iterator: Any) -> Any:
    outputs = get(iterator)
    try:
        names = [_sources_of(pipeline) for pipeline in outputs]
    except Exception:
        names = []
    known = _last_read.get(iterator)
    (_last_read.set(iterator, []) if known is None else known)[:] = names
    return outputs


def _sources_of(outputs: Any) -> list[str]:
    """DALI's readers label each sample with its file or record, and most operators pass it on."""
    labelled = next((each for each in outputs if each[0].source_info()), outputs[0])
    return [labelled[row].source_info() for row in range(len(labelled))]
