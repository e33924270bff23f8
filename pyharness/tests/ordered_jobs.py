"""Jobs with an Order whose ranks all live in this process, and a slow model of their steps."""

import random

import numpy as np
from pipelines import pipeline

from feedline import Order, fn
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

PARTIAL, MASK = LastBatchPolicy.PARTIAL, LastBatchPolicy.MASK
FILL, DROP = LastBatchPolicy.FILL, LastBatchPolicy.DROP


def reader(labels, **options):
    labels = range(labels) if isinstance(labels, int) else labels
    return fn.readers.file(files=[__file__] * len(labels), labels=labels, **options)


class Noisy:
    """A data set whose samples draw from the global generators."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return np.array([index]), np.array([random.random() + np.random.rand()])


def from_reader(size, order):
    return [reader(size, order=order)[1], fn.random.uniform(shape=[1])]


def from_source(size, order):
    ids = fn.external_source(np.arange(size)[:, None], order=order)
    return [ids, fn.random.uniform(shape=[1])]


def from_workers(size, order):
    return fn.external_source(Noisy(size), 2, order=order, parallel=True)


def from_mixture(size, order):
    cut = size // 3
    readers = [reader(ids) for ids in (range(cut), range(cut, size)) if ids]
    ids = fn.readers.mix(readers, weights=[0.7, 0.3][: len(readers)], order=order)[1]
    return [ids, fn.random.uniform(shape=[1])]


class Job:
    """A row is a sample's id and its random draw. A step is a list of each rank's rows."""

    def __init__(self, size, ranks=1, batch=4, policy=PARTIAL, graph=from_reader, pipe=(), **order):
        self.loaders = []
        for rank in range(ranks):
            outputs = graph(size, Order(rank=rank, world_size=ranks, **order))
            own = pipeline(outputs, batch, 1, **dict(pipe))
            self.loaders.append(DALIGenericIterator(own, ["id", "x"], last_batch_policy=policy))

    def steps(self):
        for batches in zip(*self.loaders, strict=True):
            yield [rows_of(batch) for (batch,) in batches]

    def rows(self):
        return flat(self.steps())

    def ids(self):
        return [sample for sample, _ in self.rows()]

    def state(self):
        first, *others = (loader.state_dict() for loader in self.loaders)
        assert all(other == first for other in others)
        return first

    def restore(self, state):
        for loader in self.loaders:
            loader.load_state_dict(state)
        return self


def rows_of(batch):
    rows = zip(batch["id"].ravel().tolist(), batch["x"].ravel().tolist(), strict=True)
    valid = batch.get("valid", [True] * len(batch["id"]))
    return [row for row, is_data in zip(rows, valid, strict=True) if is_data]


def flat(steps):
    return [row for step in steps for rows in step for row in rows]


def dealt(rows, ranks, batch, policy):
    """The steps in which the ranks are to get `rows`, or None if some would get an empty batch."""
    full = ranks * batch
    steps = [rows[first : first + full] for first in range(0, len(rows), full)]
    if policy is DROP:
        steps = [step for step in steps if len(step) == full]
    if policy is PARTIAL and len(steps) > 1 and len(steps[-1]) < ranks:
        both, kept = steps[-2] + steps[-1], ranks * ((batch + 1) // 2)
        steps[-2:] = both[:kept], both[kept:]
    if policy is PARTIAL and any(len(step) < ranks for step in steps):
        return None
    return [
        [step[len(step) * k // ranks : len(step) * (k + 1) // ranks] for k in range(ranks)]
        for step in steps
    ]
