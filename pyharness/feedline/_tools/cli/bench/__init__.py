"""`feedline bench`. Each subcommand is a module here, registered below."""

import typer

from feedline._tools.cli.bench.gate import gate
from feedline._tools.cli.bench.rn50 import run_rn50
from feedline._tools.cli.bench.ssd import run_ssd
from feedline._tools.cli.bench.transport import run_transport

app = typer.Typer(
    no_args_is_help=True, help="Time the engine beside its peers, or gate your pipeline in CI."
)
app.command("rn50")(run_rn50)
app.command("ssd")(run_ssd)
app.command("transport")(run_transport)
app.command()(gate)
