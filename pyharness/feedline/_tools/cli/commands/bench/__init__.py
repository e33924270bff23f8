"""`feedline bench`. Each subcommand is a module here, registered below."""

import typer

from feedline._tools.cli.commands.bench.gate import gate
from feedline._tools.cli.commands.bench.rn50 import run_rn50
from feedline._tools.cli.commands.bench.ssd import run_ssd
from feedline._tools.cli.commands.bench.transport import run_transport

bench = typer.Typer(
    no_args_is_help=True, help="Time the engine beside its peers, or gate your pipeline in CI."
)
bench.command("rn50")(run_rn50)
bench.command("ssd")(run_ssd)
bench.command("transport")(run_transport)
bench.command()(gate)
