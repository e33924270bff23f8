import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from pipelines import id_reader, pipeline

from feedline import fn
from feedline.plugin import adapters, mxnet
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

FILL, PARTIAL, MASK = LastBatchPolicy.FILL, LastBatchPolicy.PARTIAL, LastBatchPolicy.MASK


def loader(size, batch_size, policy=MASK):
    pipe = pipeline(id_reader(size, pad_last_batch=True), batch_size)
    return DALIGenericIterator(pipe, ["id"], reader_name="Reader", last_batch_policy=policy)


def mxnet_loader(size, batch_size):
    pipe = pipeline([fn.random.uniform(), id_reader(size, pad_last_batch=True)], batch_size)
    return mxnet.DALIClassificationIterator(pipe, reader_name="Reader", last_batch_policy=PARTIAL)


def ids(iterator):
    return [step[0]["id"].ravel().tolist() for step in iterator]


def test_double_buffering_keeps_addresses_and_refuses_a_change_of_shape():
    iterator = adapters.DoubleBufferIterator(loader(5, 2))
    seen = [(s[0]["id"].ctypes.data, s[0]["id"].ravel().tolist()) for s in iterator]
    assert [rows for _, rows in seen] == [[0, 1], [2, 3], [4, 4]]
    assert len({address for address, _ in seen}) == 1
    assert (len(iterator), iterator.size, iterator.batch_size) == (3, 5, 2)
    with pytest.raises(RuntimeError, match="constant shapes"):
        list(adapters.DoubleBufferIterator(loader(5, 2, PARTIAL)))


@pytest.mark.parametrize("policy", [MASK, PARTIAL])
def test_padding_is_removed_once(policy):
    assert ids(adapters.RemovePaddingIterator(loader(5, 3, policy))) == [[0, 1, 2], [3, 4]]


@pytest.mark.filterwarnings("ignore:skipped ")
def test_a_skipped_row_is_removed_from_the_middle():
    labels = fn.readers.file(files=[__file__, "/no/such/file", __file__])[1]
    inner = DALIGenericIterator(
        pipeline(labels, 4, on_error="skip"), ["id"], last_batch_policy=MASK
    )
    assert ids(adapters.RemovePaddingIterator(inner)) == [[0, 2]]


def test_rate_matching_slices_rows_pads_and_masks():
    iterator = adapters.RateMatchIterator(loader(5, 4), 2)
    next(iter(iterator))
    assert [s[0]["valid"].sum() for s in iterator] == [2, 2, 1, 0]
    assert (len(iterator), ids(iterator)) == (4, [[0, 1], [2, 3], [4, 4], [4, 4]])
    assert [s[0].pad for s in adapters.RateMatchIterator(mxnet_loader(5, 4), 2)] == [0, 0, 1, 2]
    stacked = adapters.RemovePaddingIterator(adapters.RateMatchIterator(mxnet_loader(5, 4), 2))
    assert [s[0].label[0].asnumpy().tolist() for s in stacked] == [[0, 1], [2, 3], [4], []]
    with pytest.raises(ValueError, match="3 does not divide"):
        adapters.RateMatchIterator(loader(5, 4), 3)


def test_the_synthetic_iterator_replays_one_batch_and_carries_the_excess():
    iterator = adapters.SyntheticIterator(loader(7, 2, FILL))
    for steps in (4, 3, 4):
        assert len(iterator) == steps
        assert ids(iterator) == [[0, 1]] * steps


def test_mxnet_batches_route_outputs_by_tag_and_squeeze_labels():
    (batch,) = next(mxnet_loader(3, 4))
    assert (batch.data[0].shape, batch.label[0].shape, batch.pad) == ((4,), (4,), 1)
    assert type(batch.label[0].asnumpy()) is np.ndarray
    output_map = [("id", mxnet.DALIGenericIterator.LABEL_TAG)]
    kept = mxnet.DALIGenericIterator(pipeline(id_reader(3)), output_map, 3, squeeze_labels=False)
    assert next(kept)[0].label[0].shape == (2, 1)


def test_jax_arrays():
    # JAX's threads would make every later fork in this process unsafe.
    script = """
        import jax
        from pipelines import id_reader, pipeline
        from feedline.plugin.jax import DALIGenericIterator, LastBatchPolicy

        def first(shards, **options):
            pipes = [pipeline(id_reader(3, num_shards=shards, shard_id=s)) for s in range(shards)]
            policy = LastBatchPolicy.MASK
            return next(DALIGenericIterator(pipes, ["id"], last_batch_policy=policy, **options))

        assert isinstance(first(1)["id"], jax.Array)
        assert first(1)["id"].tolist() == [[0], [1]]
        assert first(2)["valid"].tolist() == [[True, False], [True, True]]
        sharding = jax.sharding.SingleDeviceSharding(jax.devices()[0])
        assert first(2, sharding=sharding)["id"].ravel().tolist() == [0, 0, 1, 2]
    """
    subprocess.run([sys.executable, "-c", dedent(script)], cwd=Path(__file__).parent, check=True)
