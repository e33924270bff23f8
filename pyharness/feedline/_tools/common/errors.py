"""How a command refuses."""


class CommandError(Exception):
    """The command cannot run. The message is one sentence that names the cause and the fix.

    `feedline._tools.cli.main` makes it printable, so it may hold the user's words as they are.
    """
