"""Writes the history of a loader, for the checker to judge later.

It needs only the standard library and NumPy, and its imports are relative, so it loads in an
interpreter where feedline is not installed.
"""
