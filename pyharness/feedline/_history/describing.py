"""Turns one loader's batches into records, in the same way for `audit`, `record` and `watch`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import batches, datasets, intent, taps
from .batches import BadField, Field
from .patching import descends_from, warn

#: The `id` that insists on the loader's own indices.
INDEX = "@index"


@dataclass(frozen=True)
class Fields:
    """Where a batch holds what, as the user has said."""

    id: Field | None = None
    valid: Field | None = None
    packed: bool = False
    spans: Field | None = None
    #: If not, a loader whose first batch lacks them is known by content. A job has many loaders.
    are_required: bool = True


class Describer:
    """Make it before the loader's first loop. It does not keep the loader alive."""

    def __init__(self, loader: Any, fields: Fields, *, skim: bool) -> None:
        self._fields = fields
        self._skim = skim
        #: It costs a job's step too much, so a job does it only in workers and for replicas.
        self.hashes_beside_ids = not skim
        self._tap = taps.attach(loader)
        self._finds_ids = fields.id in (None, INDEX)
        self._ignores_indices = False
        self._whole_indices = None
        self._is_settled = False
        #: Whether rows have no ids. It is certain only once a batch has been described.
        self.by_content = self._finds_ids and not self._tap.expects_ids

        inner = taps.dataloader_in(loader)
        if fields.id is None and inner is not None and datasets.is_map_style(inner.dataset):
            declared = intent.declared_by(loader)
            if orders_itself(inner, declared):
                self._ignores_indices = self.by_content = True
            elif "weights" not in declared.get("intent", {}) and (
                declared.get("shuffle") or declared.get("sequential")
            ):
                # Ranks may hold different Subsets. Where the order is unknown, the scrambled ids
                # of a random split would pass for a shuffle.
                self._whole_indices = datasets.subset_indices(inner.dataset)

    def describe(self, batch: object) -> dict[str, Any]:
        """The record of the batch that has just been delivered. Raises BadField."""
        if not (self._is_settled or self._finds_ids or self._fields.are_required):
            self._try_fields_on(batch)
        facts = self._tap.take(batch)
        found: dict[str, Any] = {name: facts.pop(name) for name in ("ids", "keys") if name in facts}
        content = facts.pop("content", None)
        if not self._finds_ids:
            record = self._read_fields(batch)
        elif self._settle(bool(found) and not self._ignores_indices):
            if self._whole_indices is not None:
                found = {"ids": self._whole_indices[found["ids"]].tolist()}
            record = self._with_mask(batch, found)
        else:
            if found or not content or not self._skim:  # Beside ids, the tap takes only a glance.
                content = batches.row_hashes(batch, batches.SKIM if self._skim else 0)
            record, content = self._with_mask(batch, {"ids": content}), None
        rows = rows_in(record)
        if not content and self.hashes_beside_ids and not self.by_content:
            with suppress(Exception):
                content = batches.contents_of(batch, rows, batches.GLANCE)
        columns = {"valid": facts.pop("valid", None), "shards": facts.pop("shards", None)}
        for name, column in (*columns.items(), ("content", content)):
            if column and len(column) == rows and "members" not in record:
                record.setdefault(name, column)
        return record | facts

    def workload(self, loader: Any, rank: int, ranks: int) -> dict[str, Any]:
        """What the loader says of itself, for "open"."""
        indexed = self._finds_ids and not self.by_content
        declared = intent.declared_by(loader, ranks=ranks, indexed=indexed)
        if self._fields.packed or self._fields.spans is not None:
            declared.pop("size", None)  # It counts rows.
        workload = {"rank": rank, "ranks": ranks, "workers": 0, "policy": "fill", **declared}
        inner = taps.dataloader_in(loader)
        by_index = indexed and self._fields.id is None and self._whole_indices is None
        if by_index and ranks > 1:
            is_whole = inner is not None and reads_everything(inner)
            if listing := datasets.listing_of(inner.dataset) if is_whole else self._tap.listing:
                workload["listing"] = listing
                if "weights" not in workload.get("intent", {}):
                    workload.pop("size", None)
        return workload | self.identity()

    def identity(self) -> dict[str, str]:
        return {"identity": "content" if self.by_content else "ids"}

    def _read_fields(self, batch: object) -> dict[str, Any]:
        said = self._fields
        return batches.describe(batch, said.id, said.valid, packed=said.packed, spans=said.spans)

    def _try_fields_on(self, batch: object) -> None:
        try:
            self._read_fields(batch)
            self._is_settled = True
        except BadField as error:
            warn(f"feedline knows one loader's samples by their content, since {error}")
            self._fields = Fields()
            self._finds_ids = self._ignores_indices = True

    def _with_mask(self, batch: object, record: dict[str, Any]) -> dict[str, Any]:
        if self._fields.valid is None:
            return record
        return batches.describe(batch, next(iter(record.values())), self._fields.valid)

    def _settle(self, has_ids: bool) -> bool:
        """The first batch decides how samples are told apart. Returns whether that is by ids."""
        if not self._is_settled:
            self._is_settled, self.by_content = True, not has_ids
        if not has_ids and (self._fields.id == INDEX or not self.by_content):
            raise BadField(
                "a batch came that cannot be traced to a sampler's indices or to a reader's files; "
                "name the field that holds ids"
            )
        return not self.by_content


def rows_in(record: dict[str, Any]) -> int:
    return len(record.get("members") or record.get("ids") or record.get("keys") or ())


def reads_everything(dataloader: Any) -> bool:
    """Whether it has a map-style data set, and no sampler that gives this rank a share of it."""
    batching = dataloader.batch_sampler
    return (
        datasets.is_map_style(dataloader.dataset)
        and (batching is None or type(batching).__name__ == "BatchSampler")
        and descends_from(
            dataloader.sampler if batching is None else batching.sampler,
            *("SequentialSampler", "RandomSampler", "WeightedRandomSampler"),
        )
    )


def orders_itself(dataloader: Any, declared: dict[str, Any]) -> bool:
    """Whether its data set shuffles, and no sampler does."""
    if declared.get("shuffle") or not datasets.shuffles_itself(dataloader.dataset):
        return False
    sampler = dataloader.sampler if dataloader.batch_sampler is None else dataloader.batch_sampler
    for name in "batch_sampler", "batch_sampler", "sampler":
        sampler = getattr(sampler, name, sampler)
    in_order = descends_from(sampler, "SequentialSampler", "DistributedSampler")
    return in_order or not datasets.is_map_style(dataloader.dataset)
