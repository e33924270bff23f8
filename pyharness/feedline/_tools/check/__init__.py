"""Runs the conformance suite's native runner against Python loaders."""
