"""Times loaders against each other. docs/performance.md explains the method."""
