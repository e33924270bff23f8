"""Writes one rank's history. `conformance/history/history.h` defines the records."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

VERSION = 1
END = b'{"call":"end"}\n'

_encode = json.JSONEncoder(separators=(",", ":")).encode


def path_of(folder: Path, name: str, rank: int) -> Path:
    return folder / f"{name}.rank{rank}.jsonl"


def event(call: str, rank: int, **members: object) -> bytes:
    return _line({"call": call, "loader": rank, **members})


def _line(record: dict[str, Any]) -> bytes:
    return _encode(record).encode() + b"\n"


class History:
    """Each line goes to the system at once, so a killed process loses none."""

    def __init__(self, folder: Path, name: str, rank: int, promises: Sequence[str] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = os.open(
            path_of(folder, name, rank), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666
        )
        self._process = os.getpid()
        self._rank = rank
        self._size = 0
        #: The call that would start the next epoch. None before the first.
        self._restart: str | None = None
        promises = ["partition", "steps", "shuffle", *promises]
        self._size += self._put(_line({"history": VERSION, "name": name, "promises": promises}))

    def open(self, loader: object, *, by_content: bool, **known: object) -> None:
        """Notes what the loader says of itself, in the attributes of PyTorch's DataLoader."""
        sampler = getattr(loader, "sampler", None)
        workers = getattr(loader, "num_workers", 0)
        workload = {
            "identity": "content" if by_content else "ids",
            "rank": self._rank,
            "workers": workers if isinstance(workers, int) else 0,
            "shuffle": getattr(sampler, "shuffle", None) is True
            or type(sampler).__name__ == "RandomSampler",
            "policy": "drop" if getattr(loader, "drop_last", None) is True else "fill",
        }
        self.write("open", workload=workload | known)

    def start_epoch(self, length: int | None) -> None:
        if self._restart:
            self.write(self._restart)
        self._restart = "abandon"
        if length is not None:
            self.write("length", length=length)

    def stop(self) -> None:
        self._restart = "reset"
        self.write("next", outcome="stop")

    def write(self, call: str, **members: object) -> None:
        self._size += self._put(event(call, self._rank, **members))

    def mark_end(self) -> None:
        """Makes the history whole as it stands. Any later line is longer, and covers the mark."""
        self._put(END)

    def _put(self, line: bytes) -> int:
        done = 0
        # A forked worker has a copy of this object, which must stay silent.
        while done < len(line) and os.getpid() == self._process:
            done += os.pwrite(self._file, line[done:], self._size + done)
        return done


def length_of(loader: Any) -> int | None:
    try:
        return len(loader)
    except Exception:  # Loaders have many ways to say that they do not know.
        return None
