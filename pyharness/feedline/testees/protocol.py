"""The testee's end of the protocol. `conformance/history/history.h` defines the records."""

import ctypes
import gc
import json
import os
import zlib
from collections.abc import Sequence
from typing import Any, Protocol

from .workload import Array, Workload

VERSION = 1
DESCRIPTOR = 3

Record = dict[str, Any]


class Adapter(Protocol):
    """One kind of loader. It reports what happens, and expects nothing."""

    name: str
    version: str
    #: The workload settings and the calls that it serves: "workers", "start=spawn", "call=build".
    features: list[str]

    def open(self, workload: Workload) -> object:
        """Makes a loader: an object with a method for each of the other calls that it declares.

        A method returns the members of its reply, or None. `next` raises StopIteration at the end
        of an epoch. After `close` the loader is dropped and collected.
        """


def describe(outputs: Sequence[Sequence[Array]], layouts: Sequence[str] = ()) -> Record:
    """The record of one batch, from the rows of each of its fields."""
    records = [
        {
            "dtype": rows[0].dtype.name if len(rows) else "",
            "shapes": [row.shape for row in rows],
            "checksums": [zlib.crc32(row.tobytes()) for row in rows],
        }
        for rows in outputs
    ]
    for record, layout in zip(records, layouts, strict=False):
        record["layout"] = layout
    return {"ids": [int(row.flat[0]) for row in outputs[0]], "outputs": records}


def serve(adapter: Adapter) -> None:
    """Says hello, then answers each request until the runner hangs up."""
    os.set_inheritable(DESCRIPTOR, False)
    # Each close collects garbage, which need not look through the imported modules every time.
    gc.freeze()
    loaders: dict[int, object] = {}
    with open(DESCRIPTOR, "rb", closefd=False) as requests, open(DESCRIPTOR, "wb") as replies:

        def send(record: Record) -> None:
            replies.write(json.dumps(record).encode() + b"\n")
            replies.flush()

        about = {"name": adapter.name, "version": adapter.version, "features": adapter.features}
        send({"protocol": VERSION, **about})
        for request in map(json.loads, requests):
            reply = _answer(adapter, loaders, request)
            if request["call"] == "close":
                del loaders[request["loader"]]
                gc.collect()
            send(reply)


def _answer(adapter: Adapter, loaders: dict[int, object], request: Record) -> Record:
    members = None
    try:
        match request["call"]:
            case "open":
                loaders[request["loader"]] = adapter.open(Workload.from_json(request["workload"]))
            case "init_cuda":
                ctypes.CDLL("libcuda.so.1").cuInit(0)
            case call:
                members = getattr(loaders[request["loader"]], call)()
    except StopIteration:
        return {"outcome": "stop"}
    except Exception as error:
        return {"outcome": "error", "type": type(error).__name__, "message": _text_of(error)}
    return {"outcome": "ok", **(members or {})}


def _text_of(error: Exception) -> str:
    # Lone surrogates, as in an undecodable file name, have no place in JSON.
    return str(error).encode(errors="backslashreplace").decode()
