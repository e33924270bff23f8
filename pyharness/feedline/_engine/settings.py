"""A pipeline's settings as the user gave them, and the making of its engine from them."""

import os
from types import SimpleNamespace

from feedline import _core
from feedline._engine import graph
from feedline._engine.checks import integer

#: As a `device_id`, it means what None does.
CPU_ONLY_DEVICE_ID = -99999
#: `feedline bench gate` sets this variable. A pipeline without a seed then has the seed 0, so that
#: every run does the same work, and none has a `timeout`, which Valgrind would be too slow for.
MEASURED_VARIABLE = "_FEEDLINE_MEASURED"


class Settings(SimpleNamespace):
    """`Pipeline`'s arguments, by name. `options_from` in `bindings/pipeline.cc` reads them.

    The annotations are of those that `Pipeline` gives back as properties.
    """

    batch_size: int | None
    num_threads: int | None
    device_id: int | None
    seed: int
    prefetch_queue_depth: int
    py_num_workers: int

    @property
    def named_device(self) -> int | None:
        # The numbers are DALI's, old and new, for naming no device.
        if self.device_id in (None, -1, CPU_ONLY_DEVICE_ID):
            return None
        return integer("device_id", self.device_id)

    def require_sizes(self) -> None:
        if self.batch_size is None:
            raise ValueError("the pipeline needs a `batch_size`")
        if self.num_threads is None:
            raise TypeError("the pipeline needs `num_threads`")

    def create_engine(
        self, outputs: list[graph.DataNode], launcher: object, before_batch: object
    ) -> _core.Pipeline:
        if MEASURED_VARIABLE in os.environ:
            self.seed, self.timeout = max(self.seed, 0), None
        expected = (self.output_layout, self.output_dtype, self.output_ndim)
        specs = graph.sample_specs(len(outputs), *expected)
        nodes = [output._node for output in outputs]
        return _core.Pipeline(nodes, self, specs, launcher, before_batch)
