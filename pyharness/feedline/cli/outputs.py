"""The files that a command writes. One that cannot be is refused before the long run."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from feedline._errors import CommandError


class OutputFiles:
    def __init__(self, formats: Iterable[tuple[Path | None, Callable[[Any], str]]]):
        self._files = [(path, render) for path, render in formats if path]
        taken = set()
        for path, _ in self._files:
            require_writable(path)
            if path.resolve() in taken:
                raise cannot_write(path, "two reports would go there")
            taken.add(path.resolve())

    def write(self, report: object) -> None:
        for path, render in self._files:
            with writing(path):
                path.write_text(render(report), encoding="utf-8")


def require_writable(path: Path) -> None:
    """Leaves an earlier report as it is, and no empty one behind."""
    with writing(path):
        if not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        elif path.is_dir() or not os.access(path, os.W_OK):
            path.open("a").close()  # For the system's own reason.


def cannot_write(path: Path, why: str | None, kind: str = "file") -> CommandError:
    return CommandError(f"cannot write {path} ({why}); name another {kind}")


def require_folder(path: Path) -> None:
    with writing(path, "folder"):
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()


@contextmanager
def writing(path: Path, kind: str = "file") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error.strerror, kind) from error
