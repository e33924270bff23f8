"""FILL, DROP and MASK against a slow, obvious model, with a resume at a random step."""

import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pipelines import id_reader, pipeline

from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

FILL, DROP, _, MASK = LastBatchPolicy
EPOCHS = 4


def model(size, batch, shards, rank, policy, padded, stick):
    """The ids of each step of each epoch."""
    parts = [list(range(size * s // shards, size * (s + 1) // shards)) for s in range(shards)]
    longest = math.ceil(max(map(len, parts)) / batch)
    padded = padded or policy is MASK

    def part(rank, epoch):
        return parts[(rank + (0 if stick else epoch)) % shards]

    def reader():
        for epoch in itertools.count():
            ids = part(rank, epoch)
            yield from ids + ids[-1:] * (longest * batch - len(ids) if padded else 0)

    stream, owed = reader(), [0] * shards
    for epoch in itertools.count():
        steps = longest
        if policy is FILL and not padded:
            owed = [debt + len(part(other, epoch)) for other, debt in enumerate(owed)]
            steps = math.ceil(max(owed) / batch)
            owed = [debt - steps * batch if steps > 0 else 0 for debt in owed]
            if steps <= 0:
                continue
        elif policy is DROP and not padded:
            steps = math.ceil(size // shards / batch)
        rows = list(itertools.islice(stream, steps * batch))
        if policy is DROP:
            steps = size // shards // batch
        elif policy is MASK:
            rows = rows[: len(part(rank, epoch))]
        yield [rows[step * batch : (step + 1) * batch] for step in range(steps)]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.data(), st.integers(1, 40), st.integers(1, 9), st.sampled_from([FILL, DROP, MASK]))
def test_epochs_and_resuming_agree_with_the_model(data, size, batch, policy):
    shards = data.draw(st.integers(1, min(size, 5)))
    rank, saver = data.draw(st.tuples(*[st.integers(0, shards - 1)] * 2))
    padded, stick = data.draw(st.tuples(st.booleans(), st.booleans()))
    expected = list(
        itertools.islice(model(size, batch, shards, rank, policy, padded, stick), EPOCHS)
    )

    def loader(shard_id):
        options = {"pad_last_batch": padded, "stick_to_shard": stick}
        pipe = pipeline(id_reader(size, num_shards=shards, shard_id=shard_id, **options), batch, 1)
        return DALIGenericIterator(
            pipe, ["id"], reader_name="Reader", last_batch_policy=policy, auto_reset=True
        )

    def advance(iterator):
        """A step's ids, or None at the end of an epoch."""
        for part in next(iterator, []):
            assert len(part["id"]) == batch
            return part["id"][part.get("valid", slice(None))].ravel().tolist()
        return None

    if not expected[0]:
        with pytest.raises(RuntimeError, match="no steps"):
            loader(rank)
        return

    events = [event for steps in expected for event in (*steps, None)]
    stop = data.draw(st.integers(0, len(events)))
    first, other, second = loader(rank), loader(saver), loader(rank)
    assert len(first) == len(expected[0])
    assert [advance(first) for _ in range(stop)] == events[:stop]
    for _ in range(stop):
        advance(other)
    second.load_state_dict(other.state_dict())
    assert [advance(second) for _ in events[stop:]] == events[stop:]
