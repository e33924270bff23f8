"""`feedline run`: a script written for DALI, with no edit."""

import os
import re
import signal
import sys
from pathlib import Path
from shutil import which
from typing import Annotated

import typer

from feedline import _redirect
from feedline._tools.common.errors import CommandError

#: Whatever follows the script is the script's, `--help` included.
SETTINGS = {"allow_interspersed_args": False}

_PYTHON_SUFFIXES = (".py", ".pyc", ".pyw", ".pyz", ".zip")
_SHELL_SUFFIXES = (".sh", ".bash")
#: A first line that asks for no Python in particular.
_ANY_PYTHON = re.compile(rb"#!\s*\S*/env\s.*python")


def run(
    script: Annotated[
        str,
        typer.Argument(
            metavar="SCRIPT.py",
            help="What `python` would run, or any program: torchrun, a shell script.",
        ),
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="ARGS", help="The script's own.")
    ] = None,
    module: Annotated[
        bool, typer.Option("-m", help="Run a module instead, such as torch.distributed.run.")
    ] = False,
) -> None:
    """Run a DALI script on feedline, with no edit.

    nvidia.dali resolves to feedline, in the processes that the script starts too.

    \b
    Examples:
      feedline run train.py --epochs 90
      feedline run torchrun --nproc-per-node 8 train.py
      feedline run ./launch.sh
    """
    command = [sys.executable, "-m", script] if module else _command_for(script)
    _redirect.in_new_interpreters()
    # A launch script finds this environment's programs as well, though it was not activated.
    os.environ["PATH"] = _search_path()
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        # Becoming it leaves no process between the script and its signals or its status.
        os.execv(command[0], [*command, *(arguments or [])])
    except OSError as error:
        raise CommandError(
            f"cannot run {script} ({error.strerror}); check the #! line that starts it, or put "
            "its interpreter before its name"
        ) from error


def _command_for(script: str) -> list[str]:
    path, in_python = Path(script), [sys.executable, "--", script]
    if not path.exists() or (path.is_dir() and not (path / "__main__.py").exists()):
        if program := which(script, path=_search_path()):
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


def _search_path() -> str:
    folders, ours = os.get_exec_path(), os.path.dirname(sys.executable)
    return os.pathsep.join(folders if ours in folders else [*folders, ours])
