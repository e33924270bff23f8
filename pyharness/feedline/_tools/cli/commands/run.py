"""`feedline run`: a script written for DALI, with no edit."""

import os
import signal
import sys
from typing import Annotated

import typer

from feedline import _redirect
from feedline._tools.cli import programs

#: Whatever follows the script is the script's, `--help` included.
SETTINGS = {"allow_interspersed_args": False}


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
    command = [sys.executable, "-m", script] if module else programs.command_for(script)
    _redirect.in_new_interpreters()
    os.environ["PATH"] = programs.search_path()
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        # Becoming it leaves no process between the script and its signals or its status.
        os.execv(command[0], [*command, *(arguments or [])])
    except OSError as error:
        raise programs.cannot_run(script, error) from error
