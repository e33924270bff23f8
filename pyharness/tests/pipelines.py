"""Small pipelines and readers of their results, shared by the tests."""

import numpy as np

import feedline as dali


def pipeline(outputs, batch_size=2, num_threads=2, device_id=None, **options):
    pipe = dali.Pipeline(batch_size, num_threads, device_id, **options)
    pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else [outputs]))
    return pipe


def parallel(source, batch_size=2, **options):
    node = dali.fn.external_source(source, batch=False, parallel=True, name="mine")
    return pipeline(node, batch_size, **options)


def flat(batch):
    return [value for sample in batch for value in np.asarray(sample).ravel().tolist()]


def drain(pipe, output=0):
    """One list of values per batch, up to the end of the epoch."""
    batches = []
    while True:
        try:
            batches.append(flat(pipe.run()[output]))
        except StopIteration:
            return batches


def counting(size):
    def sample(info):
        if info.idx_in_epoch >= size:
            raise StopIteration
        return np.array([info.idx_in_epoch])

    return sample


def id_reader(size, **options):
    """A file reader's labels, which are the samples' ids."""
    return dali.fn.readers.file(files=[__file__] * size, name="Reader", **options)[1]


def ids(steps):
    return [step[0]["id"].ravel().tolist() for step in steps]


class Rewinding:
    """An iterator that `iter()` rewinds, as in DALI's tutorial."""

    def __init__(self, items):
        self.items = items

    def __iter__(self):
        self.place = 0
        return self

    def __next__(self):
        if self.place == len(self.items):
            self.__iter__()
            raise StopIteration
        self.place += 1
        return self.items[self.place - 1]
