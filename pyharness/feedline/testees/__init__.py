"""What it takes to put a Python loader before the conformance suite: subclass `Adapter`.

An adapter runs in its loader's own environment, where feedline may not be installed. So the modules
here import each other relatively, and need only NumPy. `_launch.py` starts one.
"""

from ._adapter import Adapter, Batch
from ._workload import Workload

__all__ = ["Adapter", "Batch", "Workload"]
