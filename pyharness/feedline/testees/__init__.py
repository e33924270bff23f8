"""Adapters that put a Python loader behind the conformance suite's testee protocol.

They run in the loader's own environment, where feedline may not be installed, so they import each
other relatively and need only NumPy. `launch.py` starts one.
"""
