import itertools
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from pipelines import counting, id_reader, ids, pipeline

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


def test_double_buffering_keeps_addresses_and_refuses_a_change_of_shape():
    iterator = adapters.DoubleBufferIterator(loader(5, 2))
    seen = [(s[0]["id"].ctypes.data, s[0]["id"].ravel().tolist()) for s in iterator]
    assert [rows for _, rows in seen] == [[0, 1], [2, 3], [4, 4]]
    assert len({address for address, _ in seen}) == 1
    assert (len(iterator), iterator.size, iterator.batch_size) == (3, 5, 2)
    growing = pipeline(fn.external_source(lambda step: np.zeros((2, step + 1))))
    with pytest.raises(RuntimeError, match="constant shapes"):
        list(adapters.DoubleBufferIterator(DALIGenericIterator(growing, ["id"])))


def test_a_short_batch_takes_the_first_rows_of_the_double_buffer():
    iterator = adapters.DoubleBufferIterator(loader(5, 2, PARTIAL))
    seen = [(s[0]["id"].ctypes.data, s[0]["id"].ravel().tolist()) for s in iterator]
    assert [rows for _, rows in seen] == [[0, 1], [2, 3], [4]]
    assert len({address for address, _ in seen}) == 1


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


@pytest.mark.parametrize("buffered", [False, True])
@pytest.mark.parametrize(("large", "small"), [(4, 2), (6, 2), (6, 3), (9, 3)])
def test_rate_matched_short_batches_are_those_of_a_loader_of_the_smaller_size(
    large, small, buffered
):
    def on_shard(size, shard, batch_size):
        pipe = pipeline(id_reader(size, num_shards=2, shard_id=shard), batch_size, 1)
        return DALIGenericIterator(pipe, ["id"])

    for size, shard in itertools.product(range(2, 4 * large + 3), range(2)):
        inner, direct = on_shard(size, shard, large), on_shard(size, shard, small)
        iterator = adapters.RateMatchIterator(
            adapters.DoubleBufferIterator(inner) if buffered else inner, small
        )
        assert len(iterator) == len(direct)
        assert [ids(iterator), ids(iterator)] == [ids(direct), ids(direct)]


def test_rate_matching_slices_a_sources_tail_and_tells_a_break_from_a_peek():
    def source(info):
        return counting(5)(info) + 10 * info.epoch_idx

    inner = DALIGenericIterator(pipeline(fn.external_source(source, batch=False), 4), ["id"])
    iterator = adapters.RateMatchIterator(inner, 2)
    next(iter(iterator))
    assert ids(iterator) == [[0, 1], [2, 3], [4]]
    assert ids(itertools.islice(iterator, 2)) == [[10, 11], [12, 13]]
    assert ids(iterator) == [[20, 21], [22, 23], [24]]


@pytest.mark.filterwarnings("ignore:skipped ")
@pytest.mark.parametrize("policy", [MASK, PARTIAL])
def test_rate_matching_after_the_removal_of_rows_keeps_its_steps(policy):
    files = ["/no/such/file" if i in (1, 2, 3, 5) else __file__ for i in range(10)]
    pipe = pipeline(fn.readers.file(files=files)[1], 4, on_error="skip")
    inner = DALIGenericIterator(pipe, ["id"], last_batch_policy=policy)
    iterator = adapters.RateMatchIterator(adapters.RemovePaddingIterator(inner), 2)
    assert (len(iterator), ids(iterator)) == (6, [[0], [], [4, 6], [7], [8, 9], []])


@pytest.mark.parametrize("stop", range(1, 6))
def test_an_adapter_is_saved_and_restored_or_refused(stop):
    def make():
        return adapters.DoubleBufferIterator(adapters.RateMatchIterator(loader(11, 4, PARTIAL), 2))

    first, second = make(), make()
    before = ids(itertools.islice(first, stop))
    if stop % 2:
        with pytest.raises(RuntimeError, match="multiple of 2 steps"):
            second.load_state_dict(first.state_dict())
    else:
        second.load_state_dict(first.state_dict())
        assert before + ids(second) == ids(make())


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

        def shapes(size, shards, **options):
            readers = [id_reader(size, num_shards=shards, shard_id=s) for s in range(shards)]
            pipes = [pipeline(reader, 4) for reader in readers]
            try:
                iterator = DALIGenericIterator(pipes, ["id"], **options)
            except AssertionError as error:
                return "MASK" in str(error) and "refused"
            return [step["id"].shape for step in iterator]

        mesh = jax.sharding.Mesh(jax.devices(), ["rows"])
        by_rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("rows"))
        assert shapes(5, 1) == [(4, 1), (1, 1)]
        assert shapes(10, 2) == [(2, 4, 1), (2, 1, 1)]
        assert shapes(6, 1, sharding=by_rows) == [(4, 1), (2, 1)]
        assert shapes(11, 2) == shapes(5, 1, sharding=by_rows) == "refused"
    """
    subprocess.run(
        [sys.executable, "-c", dedent(script)],
        cwd=Path(__file__).parents[1],
        env={**os.environ, "JAX_NUM_CPU_DEVICES": "2"},
        check=True,
    )
