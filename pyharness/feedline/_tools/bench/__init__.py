"""Internal: the parts of `feedline bench`. docs/performance.md explains the method."""
