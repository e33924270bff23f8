# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._core import DALIImageType
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Input, Ints, Nodes

def image(input: Nodes, /, *, output_type: DALIImageType | None = DALIImageType.RGB,
        adjust_orientation: bool | None = True, max_pixels: int | None = 268435456,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        affine: object = None, cache_batch_copy: object = None, cache_debug: object = None,
        cache_size: object = None, cache_threshold: object = None, cache_type: object = None,
        device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None,
        host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None,
        hw_decoder_load: object = None, hybrid_huffman_threshold: object = None,
        memory_stats: object = None, preallocate_height_hint: object = None,
        preallocate_width_hint: object = None, split_stages: object = None,
        use_chunk_allocator: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Decodes a JPEG, PNG, WebP, BMP, TIFF, PNM or GIF file, told by its content, to a uint8 HWC
    image: the first, if it holds several. If all that follows needs just a part of a JPEG, only
    that part is decoded.

    Args:
        output_type (DALIImageType, default RGB): The colour space of the result. ANY_DATA keeps
            the file's channels, alpha included.
        adjust_orientation (bool, default True): Whether to turn the image upright, as its EXIF
            orientation says.
        max_pixels (int, default 268435456): An image with more pixels than this is an error,
            before memory is set aside for it.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: affine, cache_batch_copy, cache_debug, cache_size, cache_threshold,
    cache_type, device_memory_padding, device_memory_padding_jpeg2k, host_memory_padding,
    host_memory_padding_jpeg2k, hw_decoder_load, hybrid_huffman_threshold, memory_stats,
    preallocate_height_hint, preallocate_width_hint, split_stages, use_chunk_allocator,
    bytes_per_sample_hint, preserve.
    """

def image_random_crop(input: Nodes, /, *, output_type: DALIImageType | None = DALIImageType.RGB,
        adjust_orientation: bool | None = True, max_pixels: int | None = 268435456,
        random_area: Floats | None = [0.08, 1.0], random_aspect_ratio: Floats | None = [0.75,
        1.3333333333333333], num_attempts: int | None = 10, device: str | None = None,
        name: str | None = None, seed: int | None = None, affine: object = None,
        cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None,
        cache_threshold: object = None, cache_type: object = None,
        device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None,
        host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None,
        hw_decoder_load: object = None, hybrid_huffman_threshold: object = None,
        memory_stats: object = None, preallocate_height_hint: object = None,
        preallocate_width_hint: object = None, split_stages: object = None,
        use_chunk_allocator: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Decodes a window of random size and place from an image file, to a uint8 HWC image.

    Args:
        output_type (DALIImageType, default RGB): The colour space of the result. ANY_DATA keeps
            the file's channels, alpha included.
        adjust_orientation (bool, default True): Whether to turn the image upright, as its EXIF
            orientation says.
        max_pixels (int, default 268435456): An image with more pixels than this is an error,
            before memory is set aside for it.
        random_area (list of float, default [0.08, 1.0]): The least and the greatest share of the
            image's area that the window covers.
        random_aspect_ratio (list of float, default [0.75, 1.3333333333333333]): The least and
            the greatest ratio of the window's width to its height.
        num_attempts (int, default 10): How many windows to draw in search of one that fits. If
            none does, the largest that the two ranges allow is taken.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: affine, cache_batch_copy, cache_debug, cache_size, cache_threshold,
    cache_type, device_memory_padding, device_memory_padding_jpeg2k, host_memory_padding,
    host_memory_padding_jpeg2k, hw_decoder_load, hybrid_huffman_threshold, memory_stats,
    preallocate_height_hint, preallocate_width_hint, split_stages, use_chunk_allocator,
    bytes_per_sample_hint, preserve.
    """

def image_slice(input: Nodes, /, *inputs: Input,
        output_type: DALIImageType | None = DALIImageType.RGB,
        adjust_orientation: bool | None = True, max_pixels: int | None = 268435456,
        axes: Ints | DataNode | None = None, axis_names: str | None = 'WH',
        start: Ints | DataNode | None = None, rel_start: Floats | DataNode | None = None,
        end: Ints | DataNode | None = None, rel_end: Floats | DataNode | None = None,
        shape: Ints | DataNode | None = None, rel_shape: Floats | DataNode | None = None,
        normalized_anchor: bool | None = True, normalized_shape: bool | None = True,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        affine: object = None, cache_batch_copy: object = None, cache_debug: object = None,
        cache_size: object = None, cache_threshold: object = None, cache_type: object = None,
        device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None,
        host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None,
        hw_decoder_load: object = None, hybrid_huffman_threshold: object = None,
        memory_stats: object = None, preallocate_height_hint: object = None,
        preallocate_width_hint: object = None, split_stages: object = None,
        use_chunk_allocator: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Decodes a region of an image file, to a uint8 HWC image. Give its anchor and shape as the
    second and third inputs, or use `start` with `end` or `shape`.

    Args:
        output_type (DALIImageType, default RGB): The colour space of the result. ANY_DATA keeps
            the file's channels, alpha included.
        adjust_orientation (bool, default True): Whether to turn the image upright, as its EXIF
            orientation says.
        max_pixels (int, default 268435456): An image with more pixels than this is an error,
            before memory is set aside for it.
        axes (list of int or a node): The axes that the coordinates refer to, by index; negative
            ones count from the last.
        axis_names (str, default 'WH'): The axes by their letters in the layout, in place of
            `axes`. If the input has no layout, the default's H and W are its first two axes.
        start (list of int or a node): The region's first index along each of the axes. The
            default is 0.
        rel_start (list of float or a node): `start` in fractions of the input's extents.
        end (list of int or a node): The index past the region's last. The default is the input's
            extent.
        rel_end (list of float or a node): `end` in fractions of the input's extents.
        shape (list of int or a node): The region's extents, in place of `end`.
        rel_shape (list of float or a node): `shape` in fractions of the input's extents.
        normalized_anchor (bool, default True): Whether the anchor input is in fractions of the
            input's extents. Integers never are.
        normalized_shape (bool, default True): Whether the shape input is in fractions of the
            input's extents. Integers never are.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: affine, cache_batch_copy, cache_debug, cache_size, cache_threshold,
    cache_type, device_memory_padding, device_memory_padding_jpeg2k, host_memory_padding,
    host_memory_padding_jpeg2k, hw_decoder_load, hybrid_huffman_threshold, memory_stats,
    preallocate_height_hint, preallocate_width_hint, split_stages, use_chunk_allocator,
    bytes_per_sample_hint, preserve.
    """
