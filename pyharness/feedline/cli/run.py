"""`feedline run`: a script written for DALI, with no edit."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from feedline import _redirect
from feedline._reports import printable
from feedline.cli.errors import CommandError

#: Whatever follows the script is the script's, `--help` included.
SETTINGS = {"allow_interspersed_args": False}


def run(
    script: Annotated[str, typer.Argument(metavar="SCRIPT.py", help="What `python` would run.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[ARGS]...", help="The script's own.")
    ] = None,
    module: Annotated[
        bool, typer.Option("-m", help="Run a module instead, such as torch.distributed.run.")
    ] = False,
) -> None:
    """Run a script with nvidia.dali resolving to feedline, in the processes it starts too."""
    if not module and not Path(script).exists():
        raise CommandError(printable(f"there is no file {script}; give its path from this folder"))
    _redirect.in_new_interpreters()
    # Becoming the interpreter leaves no process between the script and its signals or its status.
    os.execv(sys.executable, [sys.executable, "-m" if module else "--", script, *(arguments or [])])
