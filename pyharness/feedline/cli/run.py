"""`feedline run`: a script written for DALI, with no edit."""

import os
import sys
from pathlib import Path
from shutil import which
from typing import Annotated

import typer

from feedline import _redirect
from feedline._errors import CommandError

#: Whatever follows the script is the script's, `--help` included.
SETTINGS = {"allow_interspersed_args": False}


def run(
    script: Annotated[
        str,
        typer.Argument(
            metavar="SCRIPT.py", help="What `python` would run, or a program such as torchrun."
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
    """
    rest = arguments or []
    if module or Path(script).exists():
        command = [sys.executable, "-m" if module else "--", script, *rest]
    elif program := which(script) or which(script, path=Path(sys.executable).parent):
        command = [program, *rest]
    else:
        raise CommandError(f"there is no file {script}; give its path from this folder")
    _redirect.in_new_interpreters()
    # Becoming it leaves no process between the script and its signals or its status.
    os.execv(command[0], command)
