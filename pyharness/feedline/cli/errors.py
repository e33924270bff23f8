"""How a command refuses."""


class CommandError(Exception):
    """The command cannot run. The message is one sentence that names the cause and the fix."""
