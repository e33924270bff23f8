"""NVIDIA DALI."""

import nvidia.dali

from ._dali_api import DaliApi


class Dali(DaliApi):
    name = "dali"
    version = nvidia.dali.__version__
    api = nvidia.dali
    plugin = "pytorch"
    exact_policy = "partial"
