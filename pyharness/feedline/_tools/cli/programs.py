"""Finds the program that `run` or `watch` is to start."""

import os
import re
import sys
from pathlib import Path
from shutil import which

from feedline._tools.common.errors import CommandError

_PYTHON_SUFFIXES = (".py", ".pyc", ".pyw", ".pyz", ".zip")
_SHELL_SUFFIXES = (".sh", ".bash")
#: A first line that asks for no Python in particular.
_ANY_PYTHON = re.compile(rb"#!\s*\S*/env\s.*python")


def command_for(script: str) -> list[str]:
    path, in_python = Path(script), [sys.executable, "--", script]
    if not path.exists() or (path.is_dir() and not (path / "__main__.py").exists()):
        if program := which(script, path=search_path()):
            return [program]
        raise CommandError(f"there is no file {script}; give its path from this folder")
    if not path.is_file() or path.suffix in _PYTHON_SUFFIXES:
        return in_python
    with path.open("rb") as file:
        first_line = file.readline(256)
    if not first_line.startswith((b"#!", b"\x7fELF")):
        return (
            [which("bash") or "/bin/sh", "--", script]
            if path.suffix in _SHELL_SUFFIXES
            else in_python
        )
    if _ANY_PYTHON.match(first_line):
        return in_python
    if os.access(path, os.X_OK):
        return [script if os.sep in script else os.path.join(os.curdir, script)]
    if b"python" in first_line:
        return in_python
    raise CommandError(f"{script} is not executable; run chmod +x on it, or name its interpreter")


def search_path() -> str:
    """A launch script finds this environment's programs as well, though it was not activated."""
    folders, ours = os.get_exec_path(), os.path.dirname(sys.executable)
    return os.pathsep.join(folders if ours in folders else [*folders, ours])


def cannot_run(script: str, error: OSError) -> CommandError:
    return CommandError(
        f"cannot run {script} ({error.strerror}); check the #! line that starts it, or put "
        "its interpreter before its name"
    )
