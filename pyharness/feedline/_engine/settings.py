"""A pipeline's settings as the user gave them, and the making of its engine from them."""

from dataclasses import dataclass
from typing import Any

from feedline import _core
from feedline._engine import graph
from feedline._engine.checks import integer
from feedline.types import CPU_ONLY_DEVICE_ID


@dataclass(frozen=True)
class Settings:
    """The fields are `Pipeline`'s arguments. The engine checks their ranges."""

    batch_size: int | None
    num_threads: int | None
    device_id: int | None
    seed: int
    prefetch_queue_depth: int
    py_num_workers: int
    output_dtype: Any
    output_ndim: Any
    output_layout: Any
    on_error: str
    max_skipped: int
    max_skipped_fraction: float
    max_sample_bytes: int
    timeout: float | None
    fuse: bool

    def __post_init__(self) -> None:
        if self.on_error not in ("raise", "skip"):
            raise ValueError(f'`on_error` must be "raise" or "skip", not {self.on_error!r}')

    def require_sizes(self) -> None:
        if self.batch_size is None:
            raise ValueError("the pipeline needs a `batch_size`")
        if self.num_threads is None:
            raise TypeError("the pipeline needs `num_threads`")

    def create_engine(
        self, outputs: list[graph.DataNode], launcher: object, before_batch: object
    ) -> _core.Pipeline:
        expected = (self.output_layout, self.output_dtype, self.output_ndim)
        return _core.Pipeline(
            [output._node for output in outputs],
            batch_size=integer("batch_size", self.batch_size),
            num_threads=integer("num_threads", self.num_threads),
            device_id=_device(self.device_id),
            seed=integer("seed", self.seed, bits=64),
            prefetch_queue_depth=integer("prefetch_queue_depth", self.prefetch_queue_depth),
            num_workers=integer("py_num_workers", self.py_num_workers),
            skip=self.on_error == "skip",
            max_skipped=integer("max_skipped", self.max_skipped, bits=64),
            max_skipped_fraction=self.max_skipped_fraction,
            max_sample_bytes=integer("max_sample_bytes", self.max_sample_bytes, bits=64),
            timeout=self.timeout,
            fuse=self.fuse,
            outputs=graph.sample_specs(len(outputs), *expected),
            launcher=launcher,
            before_batch=before_batch,
        )


def _device(device_id: object) -> int | None:
    # The numbers are DALI's, old and new, for naming no device.
    return None if device_id in (None, -1, CPU_ONLY_DEVICE_ID) else integer("device_id", device_id)
