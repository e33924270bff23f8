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
        defaults epoch_end=untold pairing=outputs rank_invariant elastic source_sizes source_weights
    """

    def batches(self, epoch: int) -> Any:
        workload = self.workload
        options = grain.MultiprocessingOptions(workload.workers, workload.depth)
        # As it recommends for data that is in memory already.
        no_threads = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
        if workload.rank_invariant or workload.elastic:
            return grain.experimental.ElasticIterator(
                self._samples(epoch),
                workload.batch_size * workload.ranks,
                grain.sharding.ShardOptions(workload.rank, workload.ranks),
                read_options=no_threads,
            )
        return self._dataset(epoch).to_iter_dataset(no_threads).mp_prefetch(options)

    def length(self) -> int:
        return len(self._dataset(0))

    def save(self, iterator: Any) -> object:
        return iterator.get_state()

    def restore(self, epoch: int, state: Any) -> Any:
        iterator = iter(self.batches(epoch))
        iterator.set_state(state)
        return iterator

    def _samples(self, epoch: int) -> Any:
        """An epoch of the whole job."""
        workload = self.workload
        samples = grain.MapDataset.source(workload).seed(workload.seed)
        if workload.sources:
            passes = (epoch + 1) * workload.size
            sources = [samples[ids.start : ids.stop].shuffle() for ids in workload.sources]
            endless = [source.repeat(passes) for source in sources]
            mixed = grain.MapDataset.mix(endless, workload.source_weights)
            return mixed[epoch * workload.size : passes]
        if workload.shuffle:
            samples = samples.shuffle()
        if workload.draws == "loader":
            samples = samples.random_map(_add_draws)
        return samples.repeat(epoch + 1)[epoch * workload.size :]

    def _dataset(self, epoch: int) -> Any:
        workload = self.workload
        # Batched ahead of the workers, so that their number changes nothing.
        return self._samples(epoch)[workload.rank :: workload.ranks].batch(
            workload.batch_size, drop_remainder=workload.drops_last, batch_fn=workload.collate
        )


def _add_draws(sample: tuple[Any, ...], generator: np.random.Generator) -> tuple[Any, ...]:
    return (*sample, generator.random(1))
