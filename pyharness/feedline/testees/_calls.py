"""Makes the protocol's calls on one loader. `conformance/history/history.h` defines them."""

import base64
import pickle
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._adapter import Adapter, Batch
from ._workload import Array, Workload

Record = dict[str, Any]


class Calls:
    def __init__(self, adapter: Adapter, workload: Workload) -> None:
        self._adapter = adapter
        self._workload = workload
        self._epoch = 0
        self._iterator: Iterator[Any] | None = None
        self._held: list[Any] = []

    def make(self, request: Record) -> Record:
        """Gives the members of the reply. Raises StopIteration at the end of an epoch."""
        adapter = self._adapter
        match call := request["call"]:
            case "next":
                step = next(self._this_epoch())
                if self._workload.hold:
                    self._held.append(step)
                return {"batches": self._describe(step)}
            case "rehash":
                return {"held": [batch for step in self._held for batch in self._describe(step)]}
            case "reset" | "abandon" | "set_epoch":
                self._leave_epoch()
                self._epoch = request.get("epoch", self._epoch + 1)
                adapter._turn(call, self._epoch)
            case "peek":
                adapter._turn("abandon", self._epoch)
                next(self._this_epoch())
                self._leave_epoch()
                adapter._turn("abandon", self._epoch)
            case "length":
                return {"length": adapter.length()}
            case "save":
                state = pickle.dumps(adapter.save(self._this_epoch()))
                return {"state": base64.b64encode(state).decode()}
            case "restore":
                self._epoch = request["epoch"]
                state = pickle.loads(base64.b64decode(request["saved"]))
                self._iterator = iter(adapter.restore(self._epoch, state))
            case "skipped":
                return {"skipped": [str(words) for words in adapter.skipped()]}
            case "gather":
                return {"gathered": [int(result) for result in adapter.gather()]}
            case "close":
                workers = adapter._workers()
                self._leave_epoch()
                return {"workers": workers}
            case _:
                # Only loaders like DALI have the other steps of a life cycle.
                return getattr(adapter, f"_{call}", dict)() or {}
        return {}

    def _this_epoch(self) -> Iterator[Any]:
        if self._iterator is None:
            self._iterator = iter(self._adapter.batches(self._epoch))
        return self._iterator

    def _leave_epoch(self) -> None:
        iterator, self._iterator = self._iterator, None
        if iterator is not None and hasattr(iterator, "close"):
            iterator.close()

    def _describe(self, step: Any) -> list[Record]:
        batches = self._adapter._unpack_ranks(step)
        return [{"rank": i, **_describe(batch, self._workload)} for i, batch in enumerate(batches)]


def _describe(batch: Batch, workload: Workload) -> Record:
    outputs = [_rows(output) for output in batch.outputs]
    record: Record = {"ids": [int(row.flat[0]) for row in outputs[0]], "pad": batch.pad}
    if workload.pairing == "outputs":
        for row in outputs.pop():
            if row.flags.writeable:
                np.invert(row, out=row)
    if workload.echo:
        record["positions"] = [told.tolist() for told in outputs.pop()]
    if workload.draws == "source":
        record["draws"] = [numbers.tolist() for numbers in outputs.pop()]
    if workload.draws == "loader":
        outputs, drawn = outputs[: len(workload.fields)], outputs[len(workload.fields) :]
        record["draws"] = [list(map(_checksum, row)) for row in zip(*drawn, strict=True)]
    if batch.valid is not None:
        record["valid"] = np.asarray(batch.valid, bool).tolist()
    record["outputs"] = [
        {
            "dtype": rows[0].dtype.name if rows else "",
            "shapes": [row.shape for row in rows],
            "checksums": [_checksum(row) for row in rows],
        }
        for rows in outputs
    ]
    for output, layout in zip(record["outputs"], batch.layouts, strict=False):
        output["layout"] = layout
    return record


def _rows(output: Iterable[Any]) -> list[Array]:
    # One conversion of a framework's tensor is far quicker than one for each row.
    rows = np.asarray(output) if isinstance(getattr(output, "ndim", None), int) else output
    return [np.asarray(row) for row in rows]


def _checksum(row: Array) -> int:
    return zlib.crc32(row.tobytes())
