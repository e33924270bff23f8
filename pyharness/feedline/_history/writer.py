"""Writes one rank's history. `conformance/history/history.h` defines the records."""

import errno
import fcntl
import json
import mmap
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

VERSION = 1
END = b'{"call":"end"}\n'

Place = tuple[int, str | None]

_encode = json.JSONEncoder(separators=(",", ":")).encode


def path_of(folder: Path, name: str, rank: int) -> Path:
    return folder / f"{name}.rank{rank}.jsonl"


def event(call: str, rank: int, **members: object) -> bytes:
    return _line({"call": call, "loader": rank, **members})


def _line(record: dict[str, Any]) -> bytes:
    return _encode(record).encode() + b"\n"


class History:
    """Each line goes to the system at once, so a killed process loses none.

    With `continues`, it goes on from an earlier process's history of that name, and raises
    FileExistsError if that process is still writing it.
    """

    def __init__(
        self,
        folder: Path,
        name: str,
        rank: int,
        promises: Sequence[str] = (),
        *,
        header: Mapping[str, object] | None = None,
        continues: bool = False,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = self.path = path_of(folder, name, rank)
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        self.is_open = True
        self._process = os.getpid()
        self._rank = rank
        #: The call that would start the next epoch. None before the first.
        self._restart: str | None = None
        if continues and not _lock(self._file):
            os.close(self._file)
            raise FileExistsError(f"another process is writing {path}; give each its own rank")
        self._size = _whole_lines(self._file) if continues else 0
        self._inherited_size = self._size
        #: Whether an earlier process's events come first.
        self.is_continued = self._size > 0
        self.remove_end()
        if not self.is_continued:
            promises = ["partition", "steps", "shuffle", *promises]
            members = {"history": VERSION, "name": name, "promises": promises, **(header or {})}
            self._append(_line(members))

    def reopen(self, workload: Mapping[str, object]) -> None:
        """Starts over with a new loader, or with one that is being restored."""
        self._restart = None
        self.write("open", restarted=True, workload=workload)

    def start_epoch(
        self, length: int | None, told: int | None = None, *, peeked: bool = False
    ) -> None:
        """`told` is what the job gave to set_epoch. `peeked` says that a look came first."""
        epoch = {} if told is None else {"told": told}
        if self._restart:
            self.write(self._restart, **epoch)
        elif epoch:
            self.write("build", **epoch)
        self._restart = "abandon"
        if peeked:
            self.write("peek")
        if length is not None:
            self.write("length", length=length)

    def stop(self) -> None:
        self._restart = "reset"
        self.write("next", outcome="stop")

    def write(self, call: str, **members: object) -> None:
        self._append(event(call, self._rank, **members))

    def place(self) -> Place:
        return self._size, self._restart

    def rewind(self, place: Place) -> None:
        """Takes back all that was written since then."""
        self._size, self._restart = place
        self.remove_end()

    def withdraw(self) -> None:
        """Takes back all that this process has written, and closes the file."""
        self.rewind((self._inherited_size, None))
        if self.is_continued:
            self.mark_end()
        else:
            self.path.unlink()
        os.close(self._file)
        self.is_open = False

    def mark_end(self) -> None:
        """Makes the history whole as it stands. Any later line is longer, and covers the mark."""
        self._put(END, self._size)

    def remove_end(self) -> None:
        if os.getpid() == self._process:
            os.ftruncate(self._file, self._size)

    def _append(self, line: bytes) -> None:
        # The room is taken first, as a signal's handler may write a line in the meantime.
        length = len(line)
        offset, self._size = self._size, self._size + length
        try:
            self._put(line, offset)
        except OSError:
            self._size = offset
            raise

    def _put(self, line: bytes, offset: int) -> None:
        done = 0
        # A forked worker has a copy of this object, which must stay silent.
        while done < len(line) and os.getpid() == self._process:
            done += os.pwrite(self._file, line[done:], offset + done)


def is_being_written(path: Path) -> bool:
    """Whether a job's process that is still alive has it open."""
    with path.open("rb") as file:
        return not _lock(file.fileno(), fcntl.LOCK_SH)


def _lock(file: int, kind: int = fcntl.LOCK_EX) -> bool:
    """False if another process has it. Forked workers do not inherit this kind of lock."""
    try:
        fcntl.lockf(file, kind | fcntl.LOCK_NB)
    except OSError as error:  # Some network file systems have no locks.
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True


def _whole_lines(file: int) -> int:
    """The size without the end mark and any line that is cut off, or 0 if no event is left."""
    if not os.fstat(file).st_size:
        return 0
    with mmap.mmap(file, 0, access=mmap.ACCESS_READ) as text:
        size = text.rfind(b"\n") + 1
        if text[max(size - len(END), 0) : size] == END:
            size -= len(END)
        return size if size > text.find(b"\n") + 1 else 0


def length_of(loader: Any) -> int | None:
    try:
        return len(loader)
    except Exception:  # Loaders have many ways to say that they do not know.
        return None
