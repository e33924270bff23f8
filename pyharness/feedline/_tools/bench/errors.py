"""How a benchmark fails."""

from feedline._tools.common.errors import CommandError


class BenchError(CommandError):
    """The benchmark cannot run. The message names the cause and, where known, the fix."""
