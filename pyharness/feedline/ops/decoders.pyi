# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline._engine import operators
from feedline._core import DALIImageType
from feedline._engine.graph import DataNode
from feedline._engine.typing import Floats, Ints

class Image(operators.Operator):
    """Decodes a JPEG, PNG, WebP, BMP, TIFF, PNM or GIF file, told by its content, to a uint8 HWC
    image: the first, if it holds several. If all that follows needs just a part of a JPEG, only
    that part is decoded.

    `fn.decoders.image` explains the arguments.
    """
    def __init__(self, *, output_type: DALIImageType | None = DALIImageType.RGB,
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
            preserve: object = None) -> None: ...

class ImageRandomCrop(operators.Operator):
    """Decodes a window of random size and place from an image file, to a uint8 HWC image.

    `fn.decoders.image_random_crop` explains the arguments.
    """
    def __init__(self, *, output_type: DALIImageType | None = DALIImageType.RGB,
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
            preserve: object = None) -> None: ...

class ImageSlice(operators.Operator):
    """Decodes a region of an image file, to a uint8 HWC image. Give its anchor and shape as the
    second and third inputs, or use `start` with `end` or `shape`.

    `fn.decoders.image_slice` explains the arguments.
    """
    def __init__(self, *, output_type: DALIImageType | None = DALIImageType.RGB,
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
            preserve: object = None) -> None: ...
