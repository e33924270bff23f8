"""How a gate fails to run."""


class GateError(Exception):
    """There is nothing to judge. The message names the cause and the fix."""
