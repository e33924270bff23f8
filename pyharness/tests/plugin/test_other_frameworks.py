"""The plugins for TensorFlow and PaddlePaddle, where those are installed."""

import numpy as np
import pytest
from pipelines import counting, id_reader, pipeline

from feedline import fn


def graph():
    ids = id_reader(10)
    return pipeline([fn.full(ids * 0.5, shape=[2, 3]), ids], 4)


def test_a_tensorflow_data_set_runs_on_through_epochs_and_trains():
    tf = pytest.importorskip("tensorflow")
    from feedline.plugin.tf import DALIDataset

    how = {"output_shapes": ((4, 2, 3), (4,)), "output_dtypes": (tf.float32, tf.int32)}
    data = DALIDataset(pipeline=graph(), batch_size=4, device_id=0, **how)
    assert np.concatenate([ids for _, ids in data.take(10)]).tolist() == list(range(10)) * 4
    model = tf.keras.Sequential([tf.keras.layers.Flatten(), tf.keras.layers.Dense(10)])
    model.compile("sgd", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    assert len(model.fit(data, steps_per_epoch=3, epochs=2, verbose=0).history["loss"]) == 2

    ending = DALIDataset(pipeline(fn.external_source(counting(5), batch=False)), tf.int64)
    assert [np.concatenate(list(ending)).ravel().tolist() for _ in "12"] == [[0, 1, 2, 3, 4]] * 2


def test_paddle_gets_its_own_tensors():
    paddle = pytest.importorskip("paddle")
    from feedline.plugin.paddle import DALIClassificationIterator

    batches = [batch for (batch,) in DALIClassificationIterator([graph()], reader_name="Reader")]
    assert paddle.concat([batch["label"] for batch in batches]).flatten().tolist() == [*range(10)]
    assert batches[-1]["data"].mean((1, 2)).tolist() == [4, 4.5]
