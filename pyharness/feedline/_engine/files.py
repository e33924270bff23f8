"""The one way to write a user's file: after a kill or a full disk it is old or new, and whole."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_Name = str | os.PathLike[str]
_MOST_LINKS = 40  # As in Linux.


def write_whole(path: _Name, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: _Name) -> Iterator[BinaryIO]:
    """Gives a draft, which takes the place of `path` unless the block raises.

    The file keeps its permissions, and a symbolic link to it stays one. A stream cannot be
    replaced, so it is written to directly.
    """
    if is_stream(path):
        descriptor = _descriptor_named(path)
        # Opening /dev/stdout anew would empty a log that it has been redirected to.
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
            yield stream
        return
    with _draft_of(path) as (draft, file):
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        draft.replace(os.path.realpath(path))


def rehearse(path: _Name) -> None:
    """Raises the OSError that starting to write `path` would, and changes nothing."""
    if is_stream(path):
        _require_access(path)  # Opening a named pipe would end its reader's input.
    else:
        with _draft_of(path):
            pass


def is_stream(path: _Name) -> bool:
    """Whether it is a pipe, a device, or one of this process's descriptors, as /dev/stdout is."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    if stat.S_ISDIR(mode):
        raise _error(errno.EISDIR, path)
    return not stat.S_ISREG(mode) or _descriptor_named(path) is not None


def _descriptor_named(path: _Name) -> int | None:
    link = Path(path)
    for _ in range(_MOST_LINKS):
        if not link.is_symlink():
            break
        if link.parent.resolve() == Path("/proc/self/fd").resolve():
            return int(link.name)
        link = link.parent / link.readlink()
    return None


@contextmanager
def _draft_of(path: _Name) -> Iterator[tuple[Path, BinaryIO]]:
    target = Path(os.path.realpath(path))
    old = target.stat() if target.exists() else None
    if old:
        _require_access(path)  # Renaming would not ask.
    # Random, as ranks on several nodes may share a folder and a process id.
    draft = target.with_name(f".feedline-{os.urandom(8).hex()}.partial")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except OSError as error:
        raise _error(error.errno or errno.EIO, path) from None
    try:
        with open(descriptor, "wb") as file:
            if old:
                # Only root may give a file away, and a mounted bucket has no owners or modes.
                for owner, group in (-1, old.st_gid), (old.st_uid, -1):
                    with suppress(OSError):
                        os.chown(draft, owner, group)
                with suppress(OSError):
                    shutil.copystat(target, draft)
                    os.utime(draft)
            yield draft, file
    finally:
        draft.unlink(missing_ok=True)


def _require_access(path: _Name) -> None:
    if not os.access(path, os.W_OK):
        raise _error(errno.EACCES, path)


def _error(number: int, path: _Name) -> OSError:
    return OSError(number, os.strerror(number), os.fspath(path))
