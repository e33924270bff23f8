"""How a benchmark fails."""


class BenchError(Exception):
    """The benchmark cannot run. The message names the cause and, where known, the fix."""
