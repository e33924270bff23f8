# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from collections.abc import Callable, Sequence
from typing import Any
from feedline._engine import operators
from feedline._core import DALIDataType, DALIImageType, DALIInterpType
from feedline._engine.graph import DataNode
from feedline._engine.order import Order
from feedline._engine.typing import Floats, Ints, Numbers
from feedline.ops import decoders as decoders
from feedline.ops import experimental as experimental
from feedline.ops import io as io
from feedline.ops import noise as noise
from feedline.ops import random as random
from feedline.ops import readers as readers
from feedline.ops import reductions as reductions
from feedline.ops import segmentation as segmentation
from feedline.ops import transforms as transforms

class ExternalSource(operators.ExternalSource):
    """Brings your own data into a pipeline. StopIteration from the source ends the epoch.

    Args:
        source: A callable, an iterable or a generator function; or None, to use
            `Pipeline.feed_input`. A callable that takes an argument gets a `SampleInfo`, or in
            batch mode the iteration number. Data is copied as soon as it is returned.
        num_outputs: If given, the source returns a sequence and this returns a list of nodes.
        cycle: For iterables and generator functions. "raise": the epoch ends with each pass, and
            `reset()` starts another; this is the default for a source that can start over. "no":
            one pass. "quiet": endless.
        name: Names the source for `feed_input` and in messages.
        device: Where the outputs are: "cpu" or "gpu".
        layout: The data's layout, such as "HWC". One for all outputs or a list, as are `dtype` and
            `ndim`.
        dtype: The type that the data must have. Nothing is cast.
        ndim: The number of dimensions that each sample must have.
        batch: Whether one call gives a batch (a list of arrays, or one array split on its first
            axis) or a sample. By default it gives a batch, unless there is an `order`.
        batch_info: Whether a batch callable gets a `BatchInfo`, which also has the epoch.
        parallel: Whether the source runs in the pipeline's worker processes.
        prefetch_queue_depth: How many batches a parallel source prepares ahead (default 1).
        drop_last: Whether a per-sample source's short last batch is dropped. By default it is
            delivered, unless an iterator's policy is FILL or DROP.
        order: A `feedline.Order`, which chooses the samples and ends the epochs. The source then
            has a length and an index, as a list or a PyTorch data set has, or is a callable whose
            `SampleInfo.idx_in_epoch` is the sample's index. One without a length has as many
            samples as the order has `weights`, or else its `epoch_size`.
        blocking: Whether `run()` waits for another thread's `feed_input`, or raises IndexError.
        cuda_stream: The stream whose work writes the GPU arrays that a serial source returns. By
            default it is the one that the array's library names.
        seed: Has no effect, as in DALI. The pipeline's seed is what seeds the workers' generators.

    Accepted and ignored: no_copy, use_copy_kernel, bytes_per_sample_hint, preserve.

    Here `batch` defaults to `not parallel`, unless there is an `order`.
    """
    def __init__(self, source: Any = None, num_outputs: int | None = None, *,
            cycle: bool | str | None = None, name: str | None = None, device: str | None = 'cpu',
            layout: str | Sequence[str | None] | None = None,
            dtype: DALIDataType | Sequence[DALIDataType | None] | None = None,
            ndim: int | Sequence[int | None] | None = None, batch: bool | None = None,
            batch_info: bool | None = False, parallel: bool | None = False,
            prefetch_queue_depth: int | None = None, drop_last: bool | None = None,
            order: Order | None = None, blocking: bool | None = False, no_copy: bool | None = None,
            cuda_stream: object = None, use_copy_kernel: bool | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None,
            seed: int | None = None) -> None: ...

class PythonFunction(operators.PythonFunction):
    """Calls your function on NumPy copies of the inputs. It runs on the thread that asks for a
    batch, when it asks, so it sees the samples in order. The operators before it are prefetched.

    Args:
        function: Takes an array for each input, and returns an array or a tuple of them.
        num_outputs: How many it returns.
        batch_processing: Whether it takes and returns a whole batch of each, as a list.
        output_layouts: The layout of all outputs, or a list of them.
        device: Where the outputs go. The function always gets arrays in host memory.
        name: Names the operator in messages.
        seed: Has no effect. The function's draws are yours to seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """
    def __init__(self, function: Callable[..., Any], num_outputs: int = 1, *,
            batch_processing: bool = False, output_layouts: str | Sequence[str] | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class BbFlip(operators.Operator):
    """Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image.

    `fn.bb_flip` explains the arguments.
    """
    def __init__(self, *, horizontal: int | DataNode | None = 1,
            vertical: int | DataNode | None = 0, ltrb: bool | None = False,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class BBoxPaste(operators.Operator):
    """Moves boxes, in fractions of their image, as `paste` moves the image.

    `fn.bbox_paste` explains the arguments.
    """
    def __init__(self, *, ratio: float | DataNode | None = None,
            paste_x: float | DataNode | None = 0.5, paste_y: float | DataNode | None = 0.5,
            ltrb: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class BoxEncoder(operators.Operator):
    """Matches boxes (left, top, right, bottom) and their labels to anchors, as SSD does. Gives, for
    each anchor, its box as centre x, centre y, width, height, and its label. Each box also
    claims its best anchor, however poor. An anchor with no box keeps its own coordinates, and
    has the label 0.

    `fn.box_encoder` explains the arguments.
    """
    def __init__(self, *, anchors: Floats | None = None, criteria: float | None = 0.5,
            offset: bool | None = False, means: Floats | None = [0.0, 0.0, 0.0, 0.0],
            stds: Floats | None = [1.0, 1.0, 1.0, 1.0], scale: float | None = 1.0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Brightness(operators.Operator):
    """Computes `brightness * pixel + shift` for an image.

    `fn.brightness` explains the arguments.
    """
    def __init__(self, *, brightness: float | DataNode | None = 1.0,
            brightness_shift: float | DataNode | None = 0.0, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class BrightnessContrast(operators.Operator):
    """Computes `brightness * (center + contrast * (pixel - center)) + shift` for an image.

    `fn.brightness_contrast` explains the arguments.
    """
    def __init__(self, *, brightness: float | DataNode | None = 1.0,
            brightness_shift: float | DataNode | None = 0.0,
            contrast: float | DataNode | None = 1.0,
            contrast_center: float | DataNode | None = None, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Cast(operators.Operator):
    """Converts to another type. Integers are rounded, halves away from zero, and clamped to the
    type's range.

    `fn.cast` explains the arguments.
    """
    def __init__(self, *, dtype: DALIDataType | None = None, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class CastLike(operators.Operator):
    """Converts its first input to the type of its second, as `cast` does.

    `fn.cast_like` explains the arguments.
    """
    def __init__(self, *, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Cat(operators.Operator):
    """Joins its inputs along an axis that they have.

    `fn.cat` explains the arguments.
    """
    def __init__(self, *, axis: int | None = 0, axis_name: str | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class ColorSpaceConversion(operators.Operator):
    """Converts a uint8 image between RGB, BGR, GRAY and YCbCr (BT.601, studio range).

    `fn.color_space_conversion` explains the arguments.
    """
    def __init__(self, *, image_type: DALIImageType | None = None,
            output_type: DALIImageType | None = None, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class ColorTwist(operators.Operator):
    """Changes the hue and saturation of an RGB image as `hsv` does, then its contrast and
    brightness as `brightness_contrast` does, and rounds once.

    `fn.color_twist` explains the arguments.
    """
    def __init__(self, *, hue: float | DataNode | None = 0.0,
            saturation: float | DataNode | None = 1.0, contrast: float | DataNode | None = 1.0,
            brightness: float | DataNode | None = 1.0, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Constant(operators.Operator):
    """Gives the same array for every sample.

    `fn.constant` explains the arguments.
    """
    def __init__(self, *, value: Numbers | None = None, fdata: Floats | None = None,
            idata: Ints | None = None, shape: Ints | None = None, dtype: DALIDataType | None = None,
            layout: str | None = '', device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Contrast(operators.Operator):
    """Computes `center + contrast * (pixel - center)` for an image.

    `fn.contrast` explains the arguments.
    """
    def __init__(self, *, contrast: float | DataNode | None = 1.0,
            contrast_center: float | DataNode | None = None, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class CoordTransform(operators.Operator):
    """Computes `M * point + T` for each point, whose coordinates are the last axis.

    `fn.coord_transform` explains the arguments.
    """
    def __init__(self, *, M: Floats | DataNode | None = None, T: Floats | DataNode | None = None,
            MT: Floats | DataNode | None = None, dtype: DALIDataType | None = DALIDataType.FLOAT,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Copy(operators.Operator):
    """Copies its input.

    `fn.copy` explains the arguments.
    """
    def __init__(self, *, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Crop(operators.Operator):
    """Cuts a window out of an image, each frame of a sequence, or a volume, by default from its
    centre.

    `fn.crop` explains the arguments.
    """
    def __init__(self, *, crop: Floats | DataNode | None = None,
            crop_h: float | DataNode | None = None, crop_w: float | DataNode | None = None,
            crop_d: float | DataNode | None = None, crop_pos_x: float | DataNode | None = 0.5,
            crop_pos_y: float | DataNode | None = 0.5, crop_pos_z: float | DataNode | None = 0.5,
            rounding: str | None = 'round', out_of_bounds_policy: str | None = 'error',
            fill_values: Floats | None = [0.0], dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            output_dtype: DALIDataType | None = None, image_type: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class CropMirrorNormalize(operators.Operator):
    """Crops an image, a sequence or a volume, mirrors it, and computes `scale * (pixel - mean) /
    std + shift`.

    `fn.crop_mirror_normalize` explains the arguments.
    """
    def __init__(self, *, crop: Floats | DataNode | None = None,
            crop_h: float | DataNode | None = None, crop_w: float | DataNode | None = None,
            crop_d: float | DataNode | None = None, crop_pos_x: float | DataNode | None = 0.5,
            crop_pos_y: float | DataNode | None = 0.5, crop_pos_z: float | DataNode | None = 0.5,
            rounding: str | None = 'round', out_of_bounds_policy: str | None = 'error',
            fill_values: Floats | None = [0.0], mirror: int | DataNode | None = 0,
            mean: Floats | DataNode | None = [0.0], std: Floats | DataNode | None = [1.0],
            scale: float | None = 1.0, shift: float | None = 0.0,
            dtype: DALIDataType | None = DALIDataType.FLOAT, output_layout: str | None = 'CHW',
            pad_output: bool | None = False, device: str | None = None, name: str | None = None,
            seed: int | None = None, output_dtype: DALIDataType | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Equalize(operators.Operator):
    """Flattens the histogram of each channel of a uint8 image, as OpenCV does.

    `fn.equalize` explains the arguments.
    """
    def __init__(self, *, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Erase(operators.Operator):
    """Fills regions of a tensor. What reaches outside it is left out.

    `fn.erase` explains the arguments.
    """
    def __init__(self, *, anchor: Floats | DataNode | None = [],
            shape: Floats | DataNode | None = [], fill_value: Floats | DataNode | None = [0.0],
            centered_anchor: bool | None = False, normalized_anchor: bool | None = False,
            normalized_shape: bool | None = False, normalized: bool | None = False,
            axes: Ints | DataNode | None = None, axis_names: str | None = 'HW',
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class ExpandDims(operators.Operator):
    """Adds axes of extent 1.

    `fn.expand_dims` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, new_axis_names: str | None = '',
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Flip(operators.Operator):
    """Mirrors an image, each frame of a sequence, or a volume.

    `fn.flip` explains the arguments.
    """
    def __init__(self, *, horizontal: int | DataNode | None = 1,
            vertical: int | DataNode | None = 0, depthwise: int | DataNode | None = 0,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Full(operators.Operator):
    """Broadcasts its input to a shape.

    `fn.full` explains the arguments.
    """
    def __init__(self, *, shape: Ints | DataNode | None = None, layout: str | None = '',
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class FullLike(operators.Operator):
    """Broadcasts its second input to the shape, layout and type of its first.

    `fn.full_like` explains the arguments.
    """
    def __init__(self, *, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class GaussianBlur(operators.Operator):
    """Blurs an image, each frame of a sequence, or a volume, reflecting it at its edges. Give
    `sigma`, `window_size` or both. A volume's have the depth first.

    `fn.gaussian_blur` explains the arguments.
    """
    def __init__(self, *, sigma: Floats | DataNode | None = [0.0],
            window_size: Ints | DataNode | None = [0], dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class GridMask(operators.Operator):
    """Blacks out a grid of squares.

    `fn.grid_mask` explains the arguments.
    """
    def __init__(self, *, tile: int | DataNode | None = 100, ratio: float | DataNode | None = 0.5,
            angle: float | DataNode | None = 0.0, shift_x: float | DataNode | None = 0.0,
            shift_y: float | DataNode | None = 0.0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Hsv(operators.Operator):
    """Changes the hue, saturation and value of an RGB image, by a linear map in YIQ.

    `fn.hsv` explains the arguments.
    """
    def __init__(self, *, hue: float | DataNode | None = 0.0,
            saturation: float | DataNode | None = 1.0, value: float | DataNode | None = 1.0,
            dtype: DALIDataType | None = DALIDataType.UINT8, device: str | None = None,
            name: str | None = None, seed: int | None = None, image_type: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Hue(operators.Operator):
    """Changes the hue of an RGB image, as `hsv` does.

    `fn.hue` explains the arguments.
    """
    def __init__(self, *, hue: float | DataNode | None = 0.0, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class JpegCompressionDistortion(operators.Operator):
    """Gives an RGB image as it would be after saving it as a JPEG.

    `fn.jpeg_compression_distortion` explains the arguments.
    """
    def __init__(self, *, quality: int | DataNode | None = 50, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class LookupTable(operators.Operator):
    """Replaces each integer by its entry in a table.

    `fn.lookup_table` explains the arguments.
    """
    def __init__(self, *, keys: Ints | None = [], values: Floats | None = [],
            default_value: float | None = 0.0, dtype: DALIDataType | None = DALIDataType.FLOAT,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            output_dtype: DALIDataType | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Normalize(operators.Operator):
    """Gives scale * (x - mean) / sqrt(stddev² + epsilon) + shift. A mean or stddev that is not
    given is measured; where there is no spread the result is `shift`.

    `fn.normalize` explains the arguments.
    """
    def __init__(self, *, mean: Numbers | DataNode | None = None,
            stddev: Numbers | DataNode | None = None, axes: Ints | None = None,
            axis_names: str | None = None, batch: bool | None = False, scale: float | None = 1.0,
            shift: float | None = 0.0, epsilon: float | None = 0.0, ddof: float | None = 0.0,
            dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class OneHot(operators.Operator):
    """Turns each label into a vector with one element on. A label out of range gives none. Samples
    of a single label become [num_classes], whatever their rank.

    `fn.one_hot` explains the arguments.
    """
    def __init__(self, *, num_classes: int | None = None, axis: int | None = -1,
            axis_name: str | None = '', dtype: DALIDataType | None = DALIDataType.FLOAT,
            on_value: float | None = 1.0, off_value: float | None = 0.0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Ones(operators.Operator):
    """Gives an array of ones.

    `fn.ones` explains the arguments.
    """
    def __init__(self, *, shape: Ints | DataNode | None = None, layout: str | None = '',
            dtype: DALIDataType | None = DALIDataType.INT32, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class OnesLike(operators.Operator):
    """Gives ones of the input's shape and layout.

    `fn.ones_like` explains the arguments.
    """
    def __init__(self, *, dtype: DALIDataType | None = None, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Pad(operators.Operator):
    """Pads samples at the end of each axis, by default to the largest in the batch.

    `fn.pad` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            shape: Ints | DataNode | None = [-1], align: Ints | DataNode | None = [1],
            fill_value: float | DataNode | None = 0.0, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Paste(operators.Operator):
    """Places an image on a larger canvas of one colour.

    `fn.paste` explains the arguments.
    """
    def __init__(self, *, ratio: float | DataNode | None = None,
            paste_x: float | DataNode | None = 0.5, paste_y: float | DataNode | None = 0.5,
            min_canvas_size: float | DataNode | None = 0.0, fill_value: Floats | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            n_channels: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class PeekImageShape(operators.Operator):
    """Gives the height, width and channels that `decoders.image` would, from the file's header.

    `fn.peek_image_shape` explains the arguments.
    """
    def __init__(self, *, image_type: DALIImageType | None = DALIImageType.RGB,
            adjust_orientation: bool | None = True, dtype: DALIDataType | None = DALIDataType.INT64,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class RandomBBoxCrop(operators.Operator):
    """Draws a window that overlaps an image's boxes, as SSD does. Takes boxes with coordinates from
    0 to 1 and, optionally, labels. Gives the window's anchor (x, y) and shape (width, height)
    for `slice`, the boxes that it keeps, cut and relative to it, and their labels.

    `fn.random_bbox_crop` explains the arguments.
    """
    def __init__(self, *, thresholds: Floats | None = [0.0], threshold_type: str | None = 'iou',
            all_boxes_above_threshold: bool | None = True, allow_no_crop: bool | None = True,
            num_attempts: int | None = 1, total_num_attempts: int | None = -1,
            scaling: Floats | None = [1.0, 1.0], aspect_ratio: Floats | None = [1.0, 1.0],
            crop_shape: Ints | DataNode | None = None, input_shape: Ints | DataNode | None = None,
            shape_layout: str | None = '', bbox_layout: str | None = '', ltrb: bool | None = True,
            bbox_prune_threshold: float | None = None, output_bbox_indices: bool | None = False,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            quiet: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class RandomResizedCrop(operators.Operator):
    """Resizes a window of random size and place to a fixed size. At the window's edges the filter
    reads the pixels around it.

    `fn.random_resized_crop` explains the arguments.
    """
    def __init__(self, *, size: Ints | None = None, random_area: Floats | None = [0.08, 1.0],
            random_aspect_ratio: Floats | None = [0.75, 1.3333333333333333],
            num_attempts: int | None = 10,
            interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
            min_filter: DALIInterpType | None = None, mag_filter: DALIInterpType | None = None,
            antialias: bool | None = True, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, minibatch_size: object = None,
            temp_buffer_hint: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Reinterpret(operators.Operator):
    """As `reshape`, and also takes the same bytes for another type. By default the last axis makes
    up for that.

    `fn.reinterpret` explains the arguments.
    """
    def __init__(self, *, shape: Floats | DataNode | None = None,
            rel_shape: Floats | DataNode | None = None, layout: str | None = None,
            src_dims: Ints | None = None, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Reshape(operators.Operator):
    """Gives the same elements another shape or layout. A second input is the shape.

    `fn.reshape` explains the arguments.
    """
    def __init__(self, *, shape: Floats | DataNode | None = None,
            rel_shape: Floats | DataNode | None = None, layout: str | None = None,
            src_dims: Ints | None = None, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Resize(operators.Operator):
    """Resizes an image, each frame of a sequence, or a volume, whose sizes have the depth first. An
    extent of zero is left to `mode`, and a negative one flips.

    `fn.resize` explains the arguments.
    """
    def __init__(self, *, size: Floats | DataNode | None = None,
            resize_x: float | DataNode | None = None, resize_y: float | DataNode | None = None,
            resize_z: float | DataNode | None = None,
            resize_shorter: float | DataNode | None = None,
            resize_longer: float | DataNode | None = None, mode: str | None = 'default',
            max_size: Floats | None = None, subpixel_scale: bool | None = True,
            save_attrs: bool | None = False,
            interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
            min_filter: DALIInterpType | None = None, mag_filter: DALIInterpType | None = None,
            antialias: bool | None = True, dtype: DALIDataType | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            image_type: object = None, minibatch_size: object = None,
            temp_buffer_hint: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class ROIRandomCrop(operators.Operator):
    """Draws the corner (int64) of a window that holds as much as it can of a region. With an input
    or `in_shape`, the window stays inside that.

    `fn.roi_random_crop` explains the arguments.
    """
    def __init__(self, *, crop_shape: Ints | DataNode | None = None,
            roi_start: Ints | DataNode | None = None, roi_end: Ints | DataNode | None = None,
            roi_shape: Ints | DataNode | None = None, in_shape: Ints | DataNode | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Rotate(operators.Operator):
    """Turns an image, or each frame of a sequence, about its centre, by default onto a canvas that
    just holds it.

    `fn.rotate` explains the arguments.
    """
    def __init__(self, *, angle: float | DataNode | None = None,
            size: Floats | DataNode | None = None, keep_size: bool | None = False,
            fill_value: float | None = None,
            interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
            dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
            seed: int | None = None, output_dtype: DALIDataType | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Saturation(operators.Operator):
    """Changes the saturation of an RGB image, as `hsv` does.

    `fn.saturation` explains the arguments.
    """
    def __init__(self, *, saturation: float | DataNode | None = 1.0,
            dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
            seed: int | None = None, image_type: object = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Shapes(operators.Operator):
    """Gives each sample's shape.

    `fn.shapes` explains the arguments.
    """
    def __init__(self, *, dtype: DALIDataType | None = DALIDataType.INT64,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            type: DALIDataType | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Slice(operators.Operator):
    """Cuts a region out of a tensor. Give its anchor and shape as the second and third inputs, or
    use `start` with `end` or `shape`.

    `fn.slice` explains the arguments.
    """
    def __init__(self, *, axes: Ints | DataNode | None = None, axis_names: str | None = 'WH',
            start: Ints | DataNode | None = None, rel_start: Floats | DataNode | None = None,
            end: Ints | DataNode | None = None, rel_end: Floats | DataNode | None = None,
            shape: Ints | DataNode | None = None, rel_shape: Floats | DataNode | None = None,
            normalized_anchor: bool | None = True, normalized_shape: bool | None = True,
            out_of_bounds_policy: str | None = 'error', fill_values: Floats | None = [0.0],
            dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
            seed: int | None = None, output_dtype: DALIDataType | None = None,
            image_type: object = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Squeeze(operators.Operator):
    """Removes axes of extent 1.

    `fn.squeeze` explains the arguments.
    """
    def __init__(self, *, axes: Ints | None = None, axis_names: str | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class SSDRandomCrop(operators.Operator):
    """Takes an image, its boxes (left, top, right, bottom, in fractions) and their labels. Crops as
    the SSD paper does, and gives the three for the boxes whose centres are kept.

    `fn.ssd_random_crop` explains the arguments.
    """
    def __init__(self, *, num_attempts: int | None = 1, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Stack(operators.Operator):
    """Joins inputs of one shape along a new axis.

    `fn.stack` explains the arguments.
    """
    def __init__(self, *, axis: int | None = 0, axis_name: str | None = None,
            device: str | None = None, name: str | None = None, seed: int | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Transform(operators.Operator):
    """Applies a torchvision transform to a uint8 image, in Pillow's arithmetic. The result is CHW.
    To add it to a graph, call `feedline.compile(transform)` on a node.

    `fn.transform` explains the arguments.
    """
    def __init__(self, *, recipe: str | None = None, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class Transpose(operators.Operator):
    """Reorders the axes.

    `fn.transpose` explains the arguments.
    """
    def __init__(self, *, perm: Ints | None = None, transpose_layout: bool | None = True,
            output_layout: str | None = None, device: str | None = None, name: str | None = None,
            seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class WarpAffine(operators.Operator):
    """Moves an image, each frame of a sequence, or a volume by an affine map. The origin is the
    first pixel's corner. A second input takes the place of `matrix`.

    `fn.warp_affine` explains the arguments.
    """
    def __init__(self, *, matrix: Floats | DataNode | None = None, inverse_map: bool | None = True,
            size: Floats | DataNode | None = None, fill_value: float | None = None,
            interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
            dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
            seed: int | None = None, output_dtype: DALIDataType | None = None,
            bytes_per_sample_hint: object = None, preserve: object = None) -> None: ...

class Zeros(operators.Operator):
    """Gives an array of zeros.

    `fn.zeros` explains the arguments.
    """
    def __init__(self, *, shape: Ints | DataNode | None = None, layout: str | None = '',
            dtype: DALIDataType | None = DALIDataType.INT32, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

class ZerosLike(operators.Operator):
    """Gives zeros of the input's shape and layout.

    `fn.zeros_like` explains the arguments.
    """
    def __init__(self, *, dtype: DALIDataType | None = None, device: str | None = None,
            name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
            preserve: object = None) -> None: ...

Compose = operators.Compose
ImageDecoder = decoders.Image
HostDecoder = decoders.Image
nvJPEGDecoder = decoders.Image
ImageDecoderCrop = decoders.ImageCrop
ImageDecoderRandomCrop = decoders.ImageRandomCrop
HostDecoderRandomCrop = decoders.ImageRandomCrop
nvJPEGDecoderRandomCrop = decoders.ImageRandomCrop
ImageDecoderSlice = decoders.ImageSlice
HostDecoderSlice = decoders.ImageSlice
nvJPEGDecoderSlice = decoders.ImageSlice
CoinFlip = random.CoinFlip
NormalDistribution = random.Normal
Uniform = random.Uniform
COCOReader = readers.COCO
FileReader = readers.File
MXNetReader = readers.MXNet
NumpyReader = readers.Numpy
TFRecordReader = readers.TFRecord
TransformTranslation = transforms.Translation
