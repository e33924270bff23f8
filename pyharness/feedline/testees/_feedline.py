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
        skip_bad call=set_epoch call=skipped
    """
    api: ClassVar[Any] = feedline
    plugin = "numpy"
    exact_policy = "mask"

    def save(self, iterator: Any) -> object:
        return super().save(iterator) if self._iterator is None else self._iterator.state_dict()

    def restore(self, epoch: int, state: Any) -> DaliApi:
        if self._iterator is None:
            return super().restore(epoch, state)
        self._iterator.load_state_dict(state)
        return self

    def skipped(self) -> Any:
        return self._pipeline.skipped()
