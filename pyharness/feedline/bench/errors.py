"""How a benchmark fails."""

from feedline._errors import CommandError


class BenchError(CommandError):
    """The benchmark cannot run. The message names the cause and, where known, the fix."""
