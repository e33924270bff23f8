"""Each module here is a subcommand: a function, or a Typer group, that has the module's name."""
