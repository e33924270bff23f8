"""The Python half of the binding. It imports only `_core`, and the public modules build on it."""
