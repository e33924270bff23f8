"""An iterator with default arguments against a slow, obvious model, through breaks and resumes."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pipelines import Rewinding, counting, id_reader, ids, pipeline

from feedline import fn
from feedline.plugin.numpy import DALIGenericIterator

SEEDED = {"derandomize": True, "deadline": None, "database": None}
#: A loop runs to its end, stops after so many steps, or is carried on by a new loader from there.
LOOPS = st.lists(
    st.tuples(st.sampled_from(["whole", "break", "resume"]), st.integers(0, 6)),
    min_size=2,
    max_size=6,
)


def batches(samples, batch, steps):
    """Full batches and then the rest. If a step is left over, the last batch is shared with it."""
    cut = [samples[first : first + batch] for first in range(0, len(samples), batch)]
    if len(cut) < steps:
        last = cut.pop()
        half = math.ceil(len(last) / 2)
        cut += [last[:half], last[half:]]
    return cut


def follow(loops, make, expected, saver=0):
    """Runs the loops on every rank. `expected(epoch)` has each rank's batches."""
    loaders = make()
    epoch, first, peeked = 0, 0, False
    for kind, count in loops:
        wanted = [steps[first:] for steps in expected(epoch)]
        count = len(wanted[0]) if kind == "whole" else min(count, len(wanted[0]))
        for loader, steps in zip(loaders, wanted, strict=True):
            assert (
                ids(loader if kind == "whole" else itertools.islice(loader, count)) == steps[:count]
            )

        if kind == "resume":
            if count == 0:
                continue
            state, loaders = loaders[saver].state_dict(), make()
            for loader in loaders:
                loader.load_state_dict(state)
            over = count == len(wanted[0])
            epoch, first, peeked = (epoch + 1, 0, False) if over else (epoch, first + count, False)
        elif kind == "break" and count == 1 and not peeked:
            peeked = True
        elif count > 0:
            epoch, first, peeked = epoch + 1, 0, kind == "break" and count == 1


@settings(max_examples=300, **SEEDED)
@given(st.data(), st.integers(1, 40), st.integers(1, 9), LOOPS)
def test_a_reader_on_any_number_of_ranks(data, size, batch, loops):
    ranks = data.draw(st.integers(1, min(size, 4)))
    shuffle = data.draw(st.sampled_from([None, "random_shuffle", "shuffle_after_epoch"]))
    stick = shuffle != "shuffle_after_epoch" and data.draw(st.booleans())
    reader = {"num_shards": ranks, "stick_to_shard": stick, **({shuffle: True} if shuffle else {})}
    padded, auto_reset = data.draw(st.tuples(st.booleans(), st.booleans()))
    lengths = [size, size // ranks, math.ceil(size / ranks), math.ceil(size / ranks) * ranks]
    length = data.draw(
        st.sampled_from([{}, {"reader_name": "Reader"}, *({"size": n} for n in lengths)])
    )
    steps = math.ceil(math.ceil(size / ranks) / batch)

    def pipe(rank, rows, **options):
        return pipeline(id_reader(size, shard_id=rank, **reader, **options), rows, 1, seed=rank)

    def make():
        pipes = [pipe(rank, batch, pad_last_batch=padded) for rank in range(ranks)]
        loaders = [DALIGenericIterator(p, ["id"], auto_reset=auto_reset, **length) for p in pipes]
        assert [len(loader) for loader in loaders] == [steps] * ranks
        return loaders

    if size // ranks < steps:
        with pytest.raises(RuntimeError, match="MASK"):
            make()
        return

    # A bare pipeline says in which order a shard is shuffled, and the model says all the rest.
    bare = [pipe(rank, size) for rank in range(ranks)]

    def expected(epoch):
        shares = []
        for rank, plain in enumerate(bare):
            shard = rank if stick or shuffle == "shuffle_after_epoch" else (rank + epoch) % ranks
            listed = list(range(size * shard // ranks, size * (shard + 1) // ranks))
            plain.set_epoch(epoch)
            shuffled = plain.run()[0].as_array().ravel().tolist()[: len(listed)]
            shares.append(shuffled if shuffle else listed)
        assert sorted(itertools.chain(*shares)) == list(range(size))
        cut = [batches(share, batch, steps) for share in shares]
        assert all(len(rank) == steps and all(rank) for rank in cut)
        return cut

    follow(loops, make, expected, saver=data.draw(st.integers(0, ranks - 1)))


def source_of(kind, size, batch):
    samples = [np.array([i]) for i in range(size)]
    whole = batches(samples, batch, 0)

    def batch_at(step):
        if step >= len(whole):
            raise StopIteration
        return whole[step]

    def generate():
        yield from samples

    return {
        "samples": lambda: fn.external_source(counting(size), batch=False),
        "parallel samples": lambda: fn.external_source(counting(size), batch=False, parallel=True),
        "batches": lambda: fn.external_source(batch_at),
        "list": lambda: fn.external_source(whole),
        "parallel list": lambda: fn.external_source(whole, parallel=True),
        "generator function": lambda: fn.external_source(generate, batch=False),
        "rewinding": lambda: fn.external_source(Rewinding(whole)),
    }[kind]()


RESUMABLE = ["samples", "parallel samples", "batches"]
ITERABLE = ["list", "parallel list", "generator function", "rewinding"]


@pytest.mark.parametrize("kind", RESUMABLE + ITERABLE)
@settings(max_examples=30, **SEEDED)
@given(st.integers(1, 25), st.integers(1, 6), st.booleans(), st.booleans(), LOOPS)
def test_an_external_source(kind, size, batch, sized, auto_reset, loops):
    def make():
        pipe = pipeline(source_of(kind, size, batch), batch, 1)
        return [DALIGenericIterator(pipe, ["id"], size if sized else -1, auto_reset=auto_reset)]

    if kind in ITERABLE:
        loops = [(how, count) for how, count in loops if how != "resume"]
    follow(loops, make, lambda epoch: [batches(list(range(size)), batch, 0)])


@pytest.mark.parametrize("kind", ["reader", "padded reader", "samples", "batches"])
@settings(max_examples=60, **SEEDED)
@given(st.integers(1, 12), st.integers(1, 5), st.integers(1, 20), st.integers(0, 25))
def test_any_other_size_carries_on_through_the_data(kind, rows, batch, more, stop):
    # A batch source's full last batch would be taken for padded if `rows` ended within it.
    size = (math.ceil(rows / batch) * batch if kind == "batches" else rows) + more

    def make():
        if "reader" in kind:
            node = id_reader(size, pad_last_batch=kind == "padded reader")
        else:
            node = source_of(kind, size, batch)
        return DALIGenericIterator(pipeline(node, batch, 1), ["id"], size=rows)

    data = itertools.cycle(range(size))
    epochs = [batches(list(itertools.islice(data, rows)), batch, 0) for _ in range(35)]
    loader = make()
    assert len(loader) == len(epochs[0])
    assert [ids(loader) for _ in range(8)] == epochs[:8]

    def endless(iterator):
        return (step for _ in itertools.count() for step in iterator)

    first, second = make(), make()
    steps = list(itertools.chain(*epochs))
    assert ids(itertools.islice(endless(first), stop)) == steps[:stop]
    second.load_state_dict(first.state_dict())
    assert ids(itertools.islice(endless(second), 10)) == steps[stop : stop + 10]
