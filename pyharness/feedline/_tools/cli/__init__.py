"""The `feedline` command. Each subcommand is a module of `commands`."""

import importlib
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from feedline._tools.cli import commands
from feedline._tools.common.errors import CommandError
from feedline._tools.reports import printable

# Plain help reads the same in a pipe, and an example in it can be copied.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in (found.name for found in pkgutil.iter_modules(commands.__path__)):
    _module = importlib.import_module(f"{commands.__name__}.{_name}")
    if isinstance(_command := getattr(_module, _name), typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(context_settings=getattr(_module, "SETTINGS", None))(_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"feedline {version('feedline')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Check and measure training data loaders."""


def main() -> None:
    try:
        app(prog_name="feedline")
    except CommandError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"cannot use {error.filename} ({error.strerror})" if error.filename else str(error))


def _refuse(sentence: str) -> NoReturn:
    print(printable(f"feedline: {sentence}"), file=sys.stderr)
    sys.exit(2)
