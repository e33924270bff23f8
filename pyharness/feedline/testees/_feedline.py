"""The engine, through its Python interface."""

import importlib.metadata
from typing import Any, ClassVar

import feedline

from ._dali_api import DaliApi


class Feedline(DaliApi):
    name = "feedline"
    # `__version__` names the DALI whose interface it follows.
    version = importlib.metadata.version("feedline")
    # DALI refuses a parallel source with no workers, has dropped the iterator that counted padding,
    # and needs a real GPU and real tensors on it.
    features = """
        force_parallel count_padding on_gpu call=init_cuda mishap=cuda_array mishap=cuda_dlpack
        exact resumable skip_bad call=set_epoch call=skipped
    """
    api: ClassVar[Any] = feedline
    plugin = "numpy"
    exact_policy = "mask"

    def skipped(self) -> Any:
        return self._pipeline.skipped()
