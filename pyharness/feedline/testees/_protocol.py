"""The testee's end of the protocol. `conformance/history/history.h` defines the records."""

import ctypes
import gc
import json
import logging
import os
import signal
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._adapter import Adapter
from ._calls import Calls, Record
from ._workload import Workload

VERSION = 1
DESCRIPTOR = 3


class _Warnings(logging.Handler):
    """Collects what the loader warns of or logs."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._texts: list[str] = []
        # Python shows a warning only once, but each case must see its own.
        warnings.simplefilter("always")
        for hidden in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", hidden)
        logging.captureWarnings(True)
        logging.getLogger().addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._texts.append(_as_unicode(record.getMessage()))

    def take(self) -> list[str]:
        texts, self._texts = self._texts, []
        return texts


class _ChildWatch:
    """Keeps a loader's SIGCHLD handler for its calls: PyTorch's raises wherever the program is."""

    def __init__(self) -> None:
        self._handler: Any = None
        self._missed = False

    @contextmanager
    def resumed(self) -> Iterator[None]:
        try:
            if callable(self._handler):
                signal.signal(signal.SIGCHLD, self._handler)
            if self._missed:
                self._missed = False
                signal.raise_signal(signal.SIGCHLD)
            yield
        finally:
            self._handler = signal.getsignal(signal.SIGCHLD)
            if callable(self._handler):
                signal.signal(signal.SIGCHLD, self._miss)

    def _miss(self, *_: object) -> None:
        self._missed = True


def serve(adapter: type[Adapter]) -> None:
    """Says hello, then answers each request until the runner hangs up."""
    os.set_inheritable(DESCRIPTOR, False)
    # Each close collects garbage, which need not look through the imported modules every time.
    gc.freeze()
    watch = _ChildWatch()
    warned = _Warnings()
    loaders: dict[int, Calls] = {}
    with open(DESCRIPTOR, "rb", closefd=False) as requests, open(DESCRIPTOR, "wb") as replies:

        def send(record: Record) -> None:
            replies.write(json.dumps(record).encode() + b"\n")
            replies.flush()

        about = {"name": adapter.name or adapter.__name__, "version": str(adapter.version)}
        send({"protocol": VERSION, **about, "features": adapter._declared()})
        for request in map(json.loads, requests):
            reply = _answer(adapter, loaders, request, watch)
            if request["call"] == "close":
                del loaders[request["loader"]]
                gc.collect()
            send({**reply, "warnings": warned.take()})


def _answer(
    adapter: type[Adapter], loaders: dict[int, Calls], request: Record, watch: _ChildWatch
) -> Record:
    members = {}
    try:
        match request["call"]:
            case "open":
                workload = Workload._from_json(request["workload"])
                loaders[request["loader"]] = Calls(adapter(workload), workload)
            case "init_cuda":
                ctypes.CDLL("libcuda.so.1").cuInit(0)
            case _:
                with watch.resumed():
                    members = loaders[request["loader"]].make(request)
    except StopIteration:
        return {"outcome": "stop"}
    except Exception as error:
        # Shown if the case fails, when it may be the adapter's own mistake.
        traceback.print_exc()
        # They would hold the loader in a cycle, from which PyTorch's takes seconds to shut down.
        traceback.clear_frames(error.__traceback__)
        text = "\n".join([str(error), *getattr(error, "__notes__", [])])
        return {"outcome": "error", "type": type(error).__name__, "message": _as_unicode(text)}
    return {"outcome": "ok", **members}


def _as_unicode(text: str) -> str:
    # Lone surrogates, as in an undecodable file name, have no place in JSON.
    return text.encode(errors="backslashreplace").decode()
