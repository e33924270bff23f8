# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from collections.abc import Sequence
from feedline._engine import operators
from feedline._core import DALIDataType
from feedline._engine.graph import DataNode
from feedline._engine.order import Order
from feedline._engine.typing import ArrowTable, Features, FilePath, Floats, Ints, Strings

class COCO(operators.Operator):
    """Reads a COCO detection data set, in the order of the images' ids. Gives each image's encoded
    bytes (uint8), its boxes (float32, shape [n, 4]) and their labels (int32, shape [n]), where n
    may be 0.

    `fn.readers.coco` explains the arguments.
    """
    def __init__(self, *, file_root: FilePath | None = None,
            annotations_file: FilePath | None = None, images: Strings | None = None,
            ltrb: bool | None = False, ratio: bool | None = False,
            size_threshold: float | None = 0.1, include_iscrowd: bool | None = True,
            skip_empty: bool | None = False, avoid_class_remapping: bool | None = False,
            pixelwise_masks: bool | None = False, image_ids: bool | None = False,
            order: Order | None = None, shard_id: int | None = 0, num_shards: int | None = 1,
            stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
            random_shuffle: bool | None = False, initial_fill: int | None = 1024,
            shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            save_img_ids: bool | None = None, read_ahead: object = None, lazy_init: object = None,
            dont_use_mmap: object = None, use_o_direct: object = None,
            skip_cached_images: object = None, prefetch_queue_depth: object = None,
            tensor_init_bytes: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class File(operators.Operator):
    """Reads files and gives their bytes (uint8) and their labels (int32, shape [1]).

    `fn.readers.file` explains the arguments.
    """
    def __init__(self, *, file_root: FilePath | None = None, file_list: FilePath | None = None,
            files: Strings | None = None, labels: Ints | None = None,
            file_filters: Strings | None = None, dir_filters: Strings | None = ['*'],
            case_sensitive_filter: bool | None = False, order: Order | None = None,
            shard_id: int | None = 0, num_shards: int | None = 1,
            stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
            random_shuffle: bool | None = False, initial_fill: int | None = 1024,
            shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
            use_o_direct: object = None, skip_cached_images: object = None,
            prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Mix(operators.Operator):
    """Interleaves readers that have like outputs. Takes a list of what each reader returned, and
    gives the same outputs and then the reader's index (int32, shape [1]). Every stretch of the
    order keeps to the weights. A reader carries on across epochs, and repeats no sample until it
    has given them all.

    `fn.readers.mix` explains the arguments.
    """
    def __init__(self, *, weights: Floats | None = None, order: Order | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class MXNet(operators.Operator):
    """Reads RecordIO files as `im2rec` writes them, and gives each record's bytes (uint8) and its
    labels (float32, one or more).

    `fn.readers.mxnet` explains the arguments.
    """
    def __init__(self, *, path: Strings | None = None, index_path: Strings | None = None,
            order: Order | None = None, shard_id: int | None = 0, num_shards: int | None = 1,
            stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
            random_shuffle: bool | None = False, initial_fill: int | None = 1024,
            shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
            use_o_direct: object = None, skip_cached_images: object = None,
            prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Numpy(operators.Operator):
    """Reads .npy files, and gives each one's array, or a region of it.

    `fn.readers.numpy` explains the arguments.
    """
    def __init__(self, *, file_root: FilePath | None = None, file_list: FilePath | None = None,
            files: Strings | None = None, file_filter: FilePath | None = '*.npy',
            roi_start: Ints | DataNode | None = None,
            rel_roi_start: Floats | DataNode | None = None, roi_end: Ints | DataNode | None = None,
            rel_roi_end: Floats | DataNode | None = None, roi_shape: Ints | DataNode | None = None,
            rel_roi_shape: Floats | DataNode | None = None, roi_axes: Ints | DataNode | None = None,
            out_of_bounds_policy: str | None = 'error', fill_value: Floats | None = [0.0],
            order: Order | None = None, shard_id: int | None = 0, num_shards: int | None = 1,
            stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
            random_shuffle: bool | None = False, initial_fill: int | None = 1024,
            shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            cache_header_information: object = None, register_buffers: object = None,
            read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
            use_o_direct: object = None, skip_cached_images: object = None,
            prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Table(operators.Operator):
    """Reads the rows of a table, and gives a dict with a node for each column. A number has no
    axes, a list has one for each level, and text reaches an iterator as a list of str.

    `fn.readers.table` explains the arguments.
    """
    def __init__(self, *, table: ArrowTable | None = None, columns: Strings | None = None,
            file_columns: Strings | None = None, file_root: FilePath | None = None,
            order: Order | None = None, shard_id: int | None = 0, num_shards: int | None = 1,
            stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
            random_shuffle: bool | None = False, initial_fill: int | None = 1024,
            shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
            use_o_direct: object = None, skip_cached_images: object = None,
            prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class TFRecord(operators.Operator):
    """Reads TFRecord files of `tf.Example`, verifies their checksums, and gives the features asked
    for. In Python the result is a dict of them.

    `fn.readers.tfrecord` explains the arguments.
    """
    def __init__(self, *, path: Strings | None = None, features: Features | None = None,
            index_path: Strings | None = None, order: Order | None = None, shard_id: int | None = 0,
            num_shards: int | None = 1, stick_to_shard: bool | None = False,
            pad_last_batch: bool | None = False, random_shuffle: bool | None = False,
            initial_fill: int | None = 1024, shuffle_after_epoch: bool | None = False,
            shuffle_after_epoch_seed: int | None = 0, device: str | None = None,
            name: str | None = None, seed: int | None = None, read_ahead: object = None,
            lazy_init: object = None, dont_use_mmap: object = None, use_o_direct: object = None,
            skip_cached_images: object = None, prefetch_queue_depth: object = None,
            tensor_init_bytes: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Webdataset(operators.Operator):
    """Reads tar shards in which the files of a sample share a name up to its first dot. It gives
    one file's bytes for each entry of `ext`.

    `fn.readers.webdataset` explains the arguments.
    """
    def __init__(self, *, paths: Strings | None = None, ext: Strings | None = None,
            index_paths: Strings | None = None,
            dtypes: DALIDataType | Sequence[DALIDataType] | None = None,
            case_sensitive_extensions: bool | None = True,
            missing_component_behavior: str | None = 'error', order: Order | None = None,
            shard_id: int | None = 0, num_shards: int | None = 1,
            stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
            random_shuffle: bool | None = False, initial_fill: int | None = 1024,
            shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
            use_o_direct: object = None, skip_cached_images: object = None,
            prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...
