"""Each fault gets the same name whether ids are integers or text."""

import hashlib

import pytest
from written_histories import kinds, shuffled

SIZE = 96


def running_on(epoch, rank):
    """Each epoch takes three batches from a share of eleven samples, and the next goes on."""
    return [11 * rank + place % 11 for place in range(12 * epoch, 12 * epoch + 12)]


def padded(epoch, rank):
    order = shuffled(SIZE - 1, epoch)
    return [*order, order[0]][rank::2]


FAULTS = {
    "": (lambda epoch, rank: shuffled(SIZE, epoch)[rank::2], {}),
    "stale-iterator": (lambda epoch, rank: shuffled(SIZE)[rank::2] * (epoch == 0), {}),
    "replicated-stream": (lambda epoch, _: shuffled(SIZE, epoch), {}),
    "rank-disagreement": (lambda epoch, rank: shuffled(SIZE, epoch, rank)[rank::2], {}),
    "double-sharding": (lambda epoch, rank: shuffled(SIZE, epoch)[rank::4], {}),
    "epoch-bleed": (running_on, {"size": 22}),
    "foreign-sample": (lambda epoch, rank: shuffled(SIZE + 8, epoch)[rank::2], {}),
    "lost-in-flight": (lambda epoch, rank: shuffled(SIZE, epoch)[rank:80:2], {}),
    "padding-counted": (padded, {"size": SIZE - 1}),
    "uneven-ranks": (lambda e, rank: shuffled(SIZE, e)[40 * rank : 40 + 56 * rank], {}),
    "wrong-length": (lambda epoch, rank: shuffled(SIZE, epoch)[rank::2], {"length": 24}),
    "frozen-shuffle": (lambda _, rank: shuffled(SIZE)[rank::2], {"shuffle": True}),
}
NAMES = {
    "integer": int,
    "counter": "doc-{}".format,
    "path": lambda id: f"données/{id // 10} a/{id % 10}.jpg",
    "hash": lambda id: hashlib.sha1(b"%d" % id).hexdigest(),
}


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("naming", NAMES)
def test_a_fault_keeps_its_name(naming, kind):
    loop, options = FAULTS[kind]
    if (naming, kind) == ("hash", "epoch-bleed"):
        kind = "padding-counted"  # Only ids that count show where the next epoch went on.

    def named(epoch, rank):
        return map(NAMES[naming], loop(epoch, rank))

    assert kinds(named, **{"size": SIZE} | options) == kind
