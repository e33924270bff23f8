"""Outputs whose samples differ in shape."""

import pytest
from pipelines import id_reader, pipeline

from feedline import fn
from feedline.plugin.adapters import DoubleBufferIterator, RateMatchIterator
from feedline.plugin.pytorch import DALIRaggedIterator, LastBatchPolicy

TAGS = [DALIRaggedIterator.DENSE_TAG, DALIRaggedIterator.SPARSE_LIST_TAG]


def loader(size=11, batch=4, tags=TAGS, policy=LastBatchPolicy.PARTIAL, **shard):
    ids = id_reader(size, **shard)
    pipe = pipeline([ids, fn.full(ids[0], shape=ids)], batch)
    return DALIRaggedIterator(pipe, ["id", "row"], output_types=tags, last_batch_policy=policy)


@pytest.mark.parametrize(
    "make",
    [
        loader,
        lambda: loader(policy=LastBatchPolicy.MASK),
        lambda: DoubleBufferIterator(loader()),
        lambda: RateMatchIterator(loader(), 2),
    ],
)
def test_each_row_stays_with_its_sample(make):
    seen = set()
    for (batch,) in make():
        ids = batch["id"].ravel().tolist()
        assert [row.tolist() for row in batch["row"]] == [[n] * n for n in ids]
        seen.update(ids)
    assert seen == set(range(11))


def test_a_sparse_tensor_has_a_row_for_each_sample():
    (batch,) = next(loader(batch=3, tags=[TAGS[0], DALIRaggedIterator.SPARSE_COO_TAG]))
    assert batch["row"].to_dense().tolist() == [[0, 0], [1, 0], [2, 2]]


def test_a_slice_may_span_two_steps():
    seen = []
    for rank in 0, 1:
        for (batch,) in RateMatchIterator(loader(13, 6, num_shards=2, shard_id=rank), 2):
            ids = batch["id"].ravel().tolist()
            assert [row.tolist() for row in batch["row"]] == [[n] * n for n in ids]
            seen += ids
    assert seen == list(range(13))
