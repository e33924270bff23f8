"""Runs a few operators on given arrays, for the tests of operators."""

import numpy as np

import feedline as dali
from feedline import fn


def run_batch(graph, samples, layout="", seed=1, **options):
    """The batches that `graph` makes of an external source that gives `samples`."""
    pipeline = dali.Pipeline(len(samples), 1, None, seed, prefetch_queue_depth=1, **options)
    with pipeline:
        outputs = graph(fn.external_source(lambda: samples, layout=layout))
        pipeline.set_outputs(*(outputs if isinstance(outputs, list | tuple) else [outputs]))
    return pipeline.run()


def apply(operator, sample, layout="", **arguments):
    """What one operator makes of one array."""
    (batch,) = run_batch(lambda data: operator(data, **arguments), [sample], layout)
    return np.array(batch[0])


def noise(height, width, channels=3):
    return np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)


def difference(got, wanted):
    wanted = np.asarray(wanted, float)
    assert got.shape == wanted.shape
    return np.abs(got - wanted)
