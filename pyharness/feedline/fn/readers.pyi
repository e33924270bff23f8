# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from collections.abc import Sequence
from typing import Any
from feedline._core import DALIDataType
from feedline._engine.graph import DataNode
from feedline._engine.order import Order
from feedline._engine.typing import ArrowTable, Features, FilePath, Floats, Ints, Readers, Strings

def coco(*, file_root: FilePath, annotations_file: FilePath, images: Strings | None = None,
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
        preserve: object = None) -> list[DataNode]:
    """Reads a COCO detection data set, in the order of the images' ids. Gives each image's encoded
    bytes (uint8), its boxes (float32, shape [n, 4]) and their labels (int32, shape [n]), where n
    may be 0.

    Args:
        file_root (str, required): The folder that the images' file names are relative to.
        annotations_file (str, required): The JSON file that lists the images, annotations and
            categories.
        images (list of str): Read only the images with these file names, in this order, repeats
            included.
        ltrb (bool, default False): Give boxes as left, top, right, bottom, instead of x, y,
            width, height.
        ratio (bool, default False): Divide boxes by the width and height that the file gives for
            their image.
        size_threshold (float, default 0.1): Drop boxes whose width or height is below this many
            pixels.
        include_iscrowd (bool, default True): Keep the boxes of crowds.
        skip_empty (bool, default False): Leave out the images that are left with no box.
        avoid_class_remapping (bool, default False): Label a box with its category's id.
            Otherwise the label is the category's position in the file, from 1.
        pixelwise_masks (bool, default False): Give a fourth output (int32, HWC) with the largest
            label among the objects at each pixel, or 0.
        image_ids (bool, default False): Give the image's id (int32, shape [1]) as the last
            output.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        save_img_ids: An older name of `image_ids`.

    Accepted and ignored: read_ahead, lazy_init, dont_use_mmap, use_o_direct, skip_cached_images,
    prefetch_queue_depth, tensor_init_bytes, bytes_per_sample_hint, preserve.
    """

def file(*, file_root: FilePath | None = None, file_list: FilePath | None = None,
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
        bytes_per_sample_hint: object = None, preserve: object = None) -> list[DataNode]:
    """Reads files and gives their bytes (uint8) and their labels (int32, shape [1]).

    Args:
        file_root (str): Alone: a folder with a subfolder per class, labelled in byte order from
            0 and read to any depth; hidden files and folders are left out. With `file_list` or
            `files`: the folder that their names are relative to.
        file_list (str): A UTF-8 text file whose lines are a path, white space and a label.
            Without `file_root`, paths are relative to the list.
        files (list of str): The paths to read.
        labels (list of int): One for each of `files`. By default a file's label is its index.
        file_filters (list of str): Shell patterns for the names of the files to take from the
            classes' folders. By default it takes every image, whatever its name, and FLAC, Ogg
            and WAV files.
        dir_filters (list of str, default ['*']): Shell patterns for the classes' folders to
            take. Only those taken get a label.
        case_sensitive_filter (bool, default False): Whether the patterns given tell upper case
            from lower.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: read_ahead, lazy_init, dont_use_mmap, use_o_direct, skip_cached_images,
    prefetch_queue_depth, tensor_init_bytes, bytes_per_sample_hint, preserve.
    """

def mix(readers: Readers, /, *, weights: Floats | None = None, order: Order,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> list[DataNode]:
    """Interleaves readers that have like outputs. Takes a list of what each reader returned, and
    gives the same outputs and then the reader's index (int32, shape [1]). Every stretch of the
    order keeps to the weights. A reader carries on across epochs, and repeats no sample until it
    has given them all.

    Args:
        weights (list of float): Each reader's share of the samples. The default is their sizes.
        order (Order, required): The job's order. Its shuffle acts within each reader, and an
            epoch is by default as long as all the readers together.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def mxnet(*, path: Strings, index_path: Strings | None = None, order: Order | None = None,
        shard_id: int | None = 0, num_shards: int | None = 1,
        stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
        random_shuffle: bool | None = False, initial_fill: int | None = 1024,
        shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
        use_o_direct: object = None, skip_cached_images: object = None,
        prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> list[DataNode]:
    """Reads RecordIO files as `im2rec` writes them, and gives each record's bytes (uint8) and its
    labels (float32, one or more).

    Args:
        path (list of str, required): The `.rec` files. `train-{0..7}.rec` stands for 8.
        index_path (list of str): One `.idx` file for them all. By default an index is made and
            cached.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: read_ahead, lazy_init, dont_use_mmap, use_o_direct, skip_cached_images,
    prefetch_queue_depth, tensor_init_bytes, bytes_per_sample_hint, preserve.
    """

def numpy(*, file_root: FilePath | None = None, file_list: FilePath | None = None,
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
        bytes_per_sample_hint: object = None, preserve: object = None) -> DataNode:
    """Reads .npy files, and gives each one's array, or a region of it.

    Args:
        file_root (str): Alone: a folder that is read to any depth. With `file_list` or `files`:
            the folder that their names are relative to.
        file_list (str): A UTF-8 text file with a path on each line. Without `file_root`, paths
            are relative to the list.
        files (list of str): The paths to read.
        file_filter (str, default '*.npy'): A shell pattern for the names to take from
            `file_root`, in any case.
        roi_start (list of int or a node): The region's first index along each of the axes. The
            default is 0.
        rel_roi_start (list of float or a node): `roi_start` in fractions of the input's extents.
        roi_end (list of int or a node): The index past the region's last. The default is the
            input's extent.
        rel_roi_end (list of float or a node): `roi_end` in fractions of the input's extents.
        roi_shape (list of int or a node): The region's extents, in place of `roi_end`.
        rel_roi_shape (list of float or a node): `roi_shape` in fractions of the input's extents.
        roi_axes (list of int or a node): The axes that the region's coordinates refer to. The
            default is all.
        out_of_bounds_policy (str, default 'error'): For a region that leaves the input: "error",
            "pad" or "trim_to_shape".
        fill_value (list of float, default [0.0]): What padding holds: one value, or one for each
            channel of the result.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: cache_header_information, register_buffers, read_ahead, lazy_init,
    dont_use_mmap, use_o_direct, skip_cached_images, prefetch_queue_depth, tensor_init_bytes,
    bytes_per_sample_hint, preserve.
    """

def table(table: ArrowTable, *, columns: Strings | None = None,
        file_columns: Strings | None = None, file_root: FilePath | None = None,
        order: Order | None = None, shard_id: int | None = 0, num_shards: int | None = 1,
        stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
        random_shuffle: bool | None = False, initial_fill: int | None = 1024,
        shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
        use_o_direct: object = None, skip_cached_images: object = None,
        prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> dict[str, DataNode]:
    """Reads the rows of a table, and gives a dict with a node for each column. A number has no
    axes, a list has one for each level, and text reaches an iterator as a list of str.

    Args:
        table (table, required): A table of pyarrow, pandas or polars, or anything else with
            Arrow's C stream interface. The columns that are read are copied.
        columns (list of str): The columns to read, by default all. A struct's member is such as
            `image.bytes`.
        file_columns (list of str): The columns that hold paths or URLs. Each gives its file's
            bytes (uint8).
        file_root (str): The folder that those paths are relative to.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: read_ahead, lazy_init, dont_use_mmap, use_o_direct, skip_cached_images,
    prefetch_queue_depth, tensor_init_bytes, bytes_per_sample_hint, preserve.
    """

def tfrecord(*, path: Strings, features: Features, index_path: Strings | None = None,
        order: Order | None = None, shard_id: int | None = 0, num_shards: int | None = 1,
        stick_to_shard: bool | None = False, pad_last_batch: bool | None = False,
        random_shuffle: bool | None = False, initial_fill: int | None = 1024,
        shuffle_after_epoch: bool | None = False, shuffle_after_epoch_seed: int | None = 0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        read_ahead: object = None, lazy_init: object = None, dont_use_mmap: object = None,
        use_o_direct: object = None, skip_cached_images: object = None,
        prefetch_queue_depth: object = None, tensor_init_bytes: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> dict[str, DataNode]:
    """Reads TFRecord files of `tf.Example`, verifies their checksums, and gives the features asked
    for. In Python the result is a dict of them.

    Args:
        path (list of str, required): The files, which must not be compressed. `train-{000..127}`
            stands for 128.
        features (str, required): In Python, a dict from names to `tfrecord.FixedLenFeature` or
            `VarLenFeature`. In C++, a JSON list of objects with `name`, `type`, `shape` and
            `varies`.
        index_path (list of str): A file of DALI's `tfrecord2idx` for each. By default they are
            made and cached.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: read_ahead, lazy_init, dont_use_mmap, use_o_direct, skip_cached_images,
    prefetch_queue_depth, tensor_init_bytes, bytes_per_sample_hint, preserve.
    """

def webdataset(*, paths: Strings, ext: Strings, index_paths: Strings | None = None,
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
        bytes_per_sample_hint: object = None, preserve: object = None) -> Any:
    """Reads tar shards in which the files of a sample share a name up to its first dot. It gives
    one file's bytes for each entry of `ext`.

    Args:
        paths (list of str, required): The shards, which must not be compressed.
            `train-{000..127}.tar` stands for 128.
        ext (list of str, required): For each output, the extensions that may fill it, such as
            `jpg;png`.
        index_paths (list of str): A file of DALI's `wds2idx` for each shard. By default they are
            made and cached.
        dtypes (list of DALIDataType): For each output, the type that its bytes are taken for.
            The default is uint8.
        case_sensitive_extensions (bool, default True): Whether `ext` tells upper case from
            lower.
        missing_component_behavior (str, default 'error'): For a sample that lacks a file:
            "error", "skip" to leave the sample out, or "empty" to give an empty tensor.
        order (Order): A `feedline.Order`, which shards, shuffles and weights the samples for the
            whole job. It takes the place of `seed`, and of the arguments from `shard_id` on.
        shard_id (int, default 0): The shard to read first; usually the rank.
        num_shards (int, default 1): Into how many nearly equal parts the data is split; usually
            the world size.
        stick_to_shard (bool, default False): Read the same shard in every epoch, instead of
            moving on to the next.
        pad_last_batch (bool, default False): Repeat a shard's last sample until all shards have
            the same number of full batches, instead of running on into the next epoch.
        random_shuffle (bool, default False): Deal the samples to the shards at random once, and
            shuffle each shard fully in every epoch.
        initial_fill (int, default 1024): With `random_shuffle`, readers that are given 1 stay in
            step with each other. Other values change nothing: the whole shard is shuffled.
        shuffle_after_epoch (bool, default False): Deal the samples to the shards anew for every
            epoch, the first included.
        shuffle_after_epoch_seed (int, default 0): Seeds the dealing of samples to shards, and
            must be the same on all ranks. The order within a shard follows `seed`, which may
            differ.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: read_ahead, lazy_init, dont_use_mmap, use_o_direct, skip_cached_images,
    prefetch_queue_depth, tensor_init_bytes, bytes_per_sample_hint, preserve.
    """
