"""Grain's Dataset interface, in the order of its tutorials: shuffle, repeat, shard, map, batch."""

from typing import Any

import grain
import numpy as np

from ._adapter import Adapter


class Grain(Adapter):
    name = "grain"
    version = grain.__version__
    # Its workers are spawned, whatever is asked. It hands transforms a generator, and makes no
    # promise about the global ones.
    features = """
        shuffle shuffle_all exact rank ranks workers start=spawn depth draws=loader
        defaults epoch_end=untold pairing=outputs
    """

    def batches(self, epoch: int) -> Any:
        options = grain.MultiprocessingOptions(self.workload.workers, self.workload.depth)
        # As it recommends for data that is in memory already.
        no_threads = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
        return self._dataset(epoch).to_iter_dataset(no_threads).mp_prefetch(options)

    def length(self) -> int:
        return len(self._dataset(0))

    def save(self, iterator: Any) -> object:
        return iterator.get_state()

    def restore(self, epoch: int, state: Any) -> Any:
        iterator = iter(self.batches(epoch))
        iterator.set_state(state)
        return iterator

    def _dataset(self, epoch: int) -> Any:
        workload = self.workload
        samples = grain.MapDataset.source(workload).seed(workload.seed)
        if workload.shuffle:
            samples = samples.shuffle()
        if workload.draws == "loader":
            samples = samples.random_map(_add_draws)
        samples = samples.repeat(epoch + 1)[epoch * workload.size :]
        # Batched ahead of the workers, so that their number changes nothing.
        return samples[workload.rank :: workload.ranks].batch(
            workload.batch_size, drop_remainder=workload.drops_last, batch_fn=workload.collate
        )


def _add_draws(sample: tuple[Any, ...], generator: np.random.Generator) -> tuple[Any, ...]:
    return (*sample, generator.random(1))
