"""Two ranks build loaders that agree or do not. Rank 0 prints what became of each on both."""

import json

import numpy as np
from pipelines import pipeline
from torch import distributed

from feedline import Order, fn
from feedline.distributed import shard
from feedline.plugin.numpy import DALIGenericIterator

distributed.init_process_group("gloo")
RANK = distributed.get_rank()


def labels(values=range(1000), folder="", **options):
    return fn.readers.file(files=[folder + __file__] * len(values), labels=values, **options)[1]


backwards_on_rank_1 = range(1000)[:: 1 - 2 * RANK]
CASES = {
    "alike": lambda: pipeline(labels(order=Order(seed=3)), seed=RANK),
    "seeds of shards": lambda: pipeline(labels(random_shuffle=True, **shard()), seed=RANK),
    "another folder": lambda: pipeline(labels(folder="/." * RANK, order=Order())),
    "data of its own": lambda: pipeline(labels(range(9 + RANK), order=Order(world_size=1))),
    "another length": lambda: pipeline(labels(range(1000 - RANK), order=Order())),
    "another listing": lambda: pipeline(labels(backwards_on_rank_1, order=Order())),
    "another listing in shards": lambda: pipeline(labels(backwards_on_rank_1, **shard())),
    "another dealing": lambda: pipeline(
        labels(shuffle_after_epoch=True, shuffle_after_epoch_seed=RANK, **shard())
    ),
    "a seed for each rank": lambda: pipeline(labels(order=Order()), seed=10 + RANK),
    "other weights": lambda: pipeline(labels(range(2), order=Order(weights=[1, 1 + RANK]))),
    "another batch size": lambda: pipeline(labels(order=Order()), 4 + RANK),
    "another source": lambda: pipeline(fn.external_source(np.arange(8 + RANK), order=Order())),
}


def outcome_of(*makers):
    """All are built before any loop begins, as in a job that then wraps its model."""
    loaders = [DALIGenericIterator(make(), ["id"]) for make in makers]
    distributed.barrier()
    try:
        return all(next(loader) for loader in loaders) and "ran"
    except RuntimeError as error:
        return str(error)


def report(name, outcome):
    outcomes = [None, None]
    distributed.all_gather_object(outcomes, outcome)
    if RANK == 0:
        print(json.dumps([name, outcomes]), flush=True)


if RANK == 0:
    list(DALIGenericIterator(pipeline(labels(range(7), order=Order())), ["id"]))
report("only rank 0", "ran")
several = [lambda size=size: pipeline(labels(range(size), **shard())) for size in (10, 20, 30)]
report("in another order", outcome_of(*several[:: 1 - 2 * RANK]))
report("one of several", outcome_of(several[0], several[1 + RANK]))
for name, make in CASES.items():
    report(name, outcome_of(make))
distributed.destroy_process_group()
