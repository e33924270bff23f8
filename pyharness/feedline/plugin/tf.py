"""A pipeline as a TensorFlow data set."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from feedline.pipeline import Pipeline
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

__all__ = ["DALIDataset"]


def _fitted(array: Any, shape: Any) -> Any:
    """As in DALI, axes of extent 1 come and go to suit the shape, as a label's must."""
    if shape.rank in (None, array.ndim):
        return array
    extents = [extent for extent in array.shape[1:] if extent != 1]
    wanted = [1 if extent == 1 or not extents else extents.pop(0) for extent in shape[1:]]
    return array.reshape(len(array), *wanted)


def DALIDataset(
    pipeline: Pipeline,
    output_dtypes: Any = None,
    output_shapes: Any = None,
    fail_on_device_mismatch: bool = True,
    *,
    batch_size: int | None = None,
    dtypes: Any = None,
    shapes: Any = None,
    num_threads: object = None,
    device_id: object = None,
    exec_separated: object = None,
    exec_dynamic: object = None,
    prefetch_queue_depth: object = None,
    cpu_prefetch_queue_depth: object = None,
    gpu_prefetch_queue_depth: object = None,
) -> Any:
    """A `tf.data.Dataset` of full batches in host memory, nested as `output_dtypes` is.

    A reader's batches run on from one epoch into the next without end, so give Keras
    `steps_per_epoch`. With only external sources, the data set ends when they do. The pipeline's
    own settings hold, and a `batch_size` must agree with it.
    """
    types = dtypes if output_dtypes is None else output_dtypes
    given = shapes if output_shapes is None else output_shapes
    if types is None:
        raise TypeError("DALIDataset needs `output_dtypes`")
    if batch_size not in (None, pipeline.batch_size):
        raise ValueError(
            f"`batch_size` is {batch_size}, but the pipeline's is {pipeline.batch_size}"
        )
    if pipeline._skips_bad_samples:
        raise ValueError('a data set cannot mark the rows that on_error="skip" refills')

    def specs_of(dtype: Any, shape: Any) -> Any:
        if not isinstance(dtype, list | tuple):
            return tf.TensorSpec(shape, dtype)
        return tuple(map(specs_of, dtype, [None] * len(dtype) if shape is None else shape))

    signature = specs_of(types, given)
    specs = tf.nest.flatten(signature)
    names = list(map(str, range(len(specs))))
    has_reader = bool(Pipeline.reader_meta(pipeline))
    policy = LastBatchPolicy.FILL if has_reader else LastBatchPolicy.PARTIAL
    iterator = DALIGenericIterator(pipeline, names, last_batch_policy=policy)

    def batches() -> Iterator[Any]:
        while True:
            for (step,) in iterator:
                arrays = map(_fitted, step.values(), (spec.shape for spec in specs))
                yield tf.nest.pack_sequence_as(signature, list(arrays))
            if not has_reader:
                return

    return tf.data.Dataset.from_generator(batches, output_signature=signature)
