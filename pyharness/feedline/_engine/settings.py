"""A pipeline's settings as the user gave them, and the making of its engine from them."""

from types import SimpleNamespace

from feedline import _core
from feedline._engine import graph
from feedline._engine.checks import integer

#: As a `device_id`, it means what None does.
CPU_ONLY_DEVICE_ID = -99999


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
        expected = (self.output_layout, self.output_dtype, self.output_ndim)
        specs = graph.sample_specs(len(outputs), *expected)
        nodes = [output._node for output in outputs]
        return _core.Pipeline(nodes, self, specs, launcher, before_batch)
