"""NVIDIA DALI."""

import inspect

import nvidia.dali

from ._dali_api import DaliApi


class Dali(DaliApi):
    name = "dali"
    version = nvidia.dali.__version__
    api = nvidia.dali
    plugin = "pytorch"
    exact_policy = "partial"
    seeds_each_shuffle = (
        "shuffle_after_epoch_seed" in inspect.signature(nvidia.dali.fn.readers.file).parameters
    )
