"""The files that a command writes. One that cannot or must not be is refused before any work."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from feedline._engine import files
from feedline._tools.cli.inputs import Inputs
from feedline._tools.common.errors import CommandError


class OutputFiles:
    """One report, in several formats."""

    def __init__(
        self,
        formats: Iterable[tuple[Path | None, Callable[[Any], str]]],
        inputs: Inputs,
        histories: Path | None = None,
    ):
        self._files = [(path, render) for path, render in formats if path]
        paths = [path for path, _ in self._files]
        if histories:
            _require_histories_folder(histories, paths)
        require_writable(paths, inputs)

    def write(self, report: object) -> None:
        for path, render in self._files:
            with writing(path) as file:
                file.write(render(report).encode())


def require_writable(
    paths: Iterable[Path | None], inputs: Inputs, *, is_picture: bool = False
) -> None:
    """Takes all of a command's outputs at once. It leaves each as it is."""
    taken = set()
    for path in filter(None, paths):
        with _blaming(path):
            files.rehearse(path)
            if path.is_file():
                if objection := inputs.objection_to(path, is_picture=is_picture):
                    raise _cannot_write(path, objection)
                identity: object = (path.stat().st_dev, path.stat().st_ino)
            elif path.exists():
                continue  # Writing to a pipe or a device replaces nothing.
            else:
                identity = path.resolve()
        if identity in taken:
            raise _cannot_write(path, "two reports would go there")
        taken.add(identity)


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    with _blaming(path), files.replacing(path) as file:
        if files.is_stream(path):
            sys.stdout.flush()  # It may be the same stream.
        yield file


@contextmanager
def keeping_histories(folder: Path | None, outdated: str | None = None) -> Iterator[Path | None]:
    """Gives a scratch folder to record in, so that a run that breaks off costs no earlier history.

    New histories also displace the files of `folder` that match the pattern `outdated`.
    """
    if not folder:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="feedline-") as name:
        yield (scratch := Path(name))
        copies = {folder / each.relative_to(scratch): each for each in scratch.rglob("*.jsonl")}
        for path, recorded in copies.items():
            with _blaming(path.parent, "folder"):
                path.parent.mkdir(parents=True, exist_ok=True)
            with recorded.open("rb") as source, writing(path) as file:
                shutil.copyfileobj(source, file)
        if copies and outdated:
            for path in set(folder.glob(outdated)).difference(copies):
                path.unlink()


def _require_histories_folder(folder: Path, reports: Sequence[Path]) -> None:
    inside = Path(os.path.realpath(folder))
    for report in reports:
        path = Path(os.path.realpath(report))
        if inside.is_relative_to(path) or (path.is_relative_to(inside) and path.suffix == ".jsonl"):
            raise _cannot_write(report, "the histories would go there")
    with _blaming(folder, "folder"):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def _cannot_write(path: Path, why: str | None, kind: str = "file") -> CommandError:
    return CommandError(f"cannot write {path} ({why}); name another {kind}")


@contextmanager
def _blaming(path: Path, kind: str = "file") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_write(path, error.strerror, kind) from error
