# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload
from feedline._engine import operators
from feedline._core import DALIDataType, DALIImageType, DALIInterpType
from feedline._engine.graph import DataNode
from feedline._engine.order import Order
from feedline._engine.typing import Floats, Input, Ints, Nodes, Numbers
from feedline.fn import decoders as decoders
from feedline.fn import experimental as experimental
from feedline.fn import io as io
from feedline.fn import noise as noise
from feedline.fn import random as random
from feedline.fn import readers as readers
from feedline.fn import reductions as reductions
from feedline.fn import segmentation as segmentation
from feedline.fn import transforms as transforms

@overload
def external_source(source: Any = None, num_outputs: None = None, *,
        cycle: bool | str | None = None, name: str | None = None, device: str | None = 'cpu',
        layout: str | Sequence[str | None] | None = None,
        dtype: DALIDataType | Sequence[DALIDataType | None] | None = None,
        ndim: int | Sequence[int | None] | None = None, batch: bool | None = None,
        batch_info: bool | None = False, parallel: bool | None = False,
        prefetch_queue_depth: int | None = None, drop_last: bool | None = None,
        order: Order | None = None, blocking: bool | None = False, no_copy: bool | None = None,
        cuda_stream: object = None, use_copy_kernel: bool | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None,
        seed: int | None = None) -> DataNode:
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
    """
@overload
def external_source(source: Any = None, num_outputs: int | None = None, *,
        cycle: bool | str | None = None, name: str | None = None, device: str | None = 'cpu',
        layout: str | Sequence[str | None] | None = None,
        dtype: DALIDataType | Sequence[DALIDataType | None] | None = None,
        ndim: int | Sequence[int | None] | None = None, batch: bool | None = None,
        batch_info: bool | None = False, parallel: bool | None = False,
        prefetch_queue_depth: int | None = None, drop_last: bool | None = None,
        order: Order | None = None, blocking: bool | None = False, no_copy: bool | None = None,
        cuda_stream: object = None, use_copy_kernel: bool | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None,
        seed: int | None = None) -> Any: ...

def python_function(*inputs: Any, function: Callable[..., Any], num_outputs: int = 1,
        batch_processing: bool = False, output_layouts: str | Sequence[str] | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Any:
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

def bb_flip(input: Nodes, /, *, horizontal: int | DataNode | None = 1,
        vertical: int | DataNode | None = 0, ltrb: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image.

    Args:
        horizontal (int or a node, default 1): Unless zero, swaps left and right.
        vertical (int or a node, default 0): Unless zero, swaps top and bottom.
        ltrb (bool, default False): Boxes are left, top, right, bottom, instead of x, y, width,
            height.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def bbox_paste(input: Nodes, /, *, ratio: float | DataNode,
        paste_x: float | DataNode | None = 0.5, paste_y: float | DataNode | None = 0.5,
        ltrb: bool | None = False, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Moves boxes, in fractions of their image, as `paste` moves the image.

    Args:
        ratio (float or a node, required): How many times larger the canvas's sides are.
        paste_x (float or a node, default 0.5): Where the image lies, from 0 at the left to 1 at
            the right.
        paste_y (float or a node, default 0.5): Where the image lies, from 0 at the top to 1 at
            the bottom.
        ltrb (bool, default False): Whether a box is left, top, right, bottom, instead of x, y,
            width, height.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def box_encoder(input: Input, /, *inputs: Input, anchors: Floats, criteria: float | None = 0.5,
        offset: bool | None = False, means: Floats | None = [0.0, 0.0, 0.0, 0.0],
        stds: Floats | None = [1.0, 1.0, 1.0, 1.0], scale: float | None = 1.0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> list[DataNode]:
    """Matches boxes (left, top, right, bottom) and their labels to anchors, as SSD does. Gives, for
    each anchor, its box as centre x, centre y, width, height, and its label. Each box also
    claims its best anchor, however poor. An anchor with no box keeps its own coordinates, and
    has the label 0.

    Args:
        anchors (list of float, required): The left, top, right and bottom of each anchor, in one
            flat list.
        criteria (float, default 0.5): An anchor takes its best box if their IoU is above this.
        offset (bool, default False): Give the centre's shift over the anchor's size, and the
            logarithm of the ratio of sizes; zeros for an anchor with no box.
        means (list of float, default [0.0, 0.0, 0.0, 0.0]): Subtracted from the four offsets.
        stds (list of float, default [1.0, 1.0, 1.0, 1.0]): What the four offsets are then
            divided by.
        scale (float, default 1.0): Multiplies boxes and anchors before the offsets are taken.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def brightness(input: Nodes, /, *, brightness: float | DataNode | None = 1.0,
        brightness_shift: float | DataNode | None = 0.0, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        image_type: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Computes `brightness * pixel + shift` for an image.

    Args:
        brightness (float or a node, default 1.0): Multiplies every channel: 0 gives black.
        brightness_shift (float or a node, default 0.0): Is added last, as a fraction of the
            result type's largest value, or of 1 for a float.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def brightness_contrast(input: Nodes, /, *, brightness: float | DataNode | None = 1.0,
        brightness_shift: float | DataNode | None = 0.0,
        contrast: float | DataNode | None = 1.0,
        contrast_center: float | DataNode | None = None, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        image_type: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Computes `brightness * (center + contrast * (pixel - center)) + shift` for an image.

    Args:
        brightness (float or a node, default 1.0): Multiplies every channel: 0 gives black.
        brightness_shift (float or a node, default 0.0): Is added last, as a fraction of the
            result type's largest value, or of 1 for a float.
        contrast (float or a node, default 1.0): Multiplies the distance from grey: 0 gives a
            flat image.
        contrast_center (float or a node): The level that contrast leaves alone. The default is
            half the input type's positive range: 128 for uint8, and 0.5 for a float.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def cast(input: Nodes, /, *, dtype: DALIDataType, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Converts to another type. Integers are rounded, halves away from zero, and clamped to the
    type's range.

    Args:
        dtype (DALIDataType, required): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def cast_like(input: Nodes, /, *inputs: Input, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Converts its first input to the type of its second, as `cast` does.

    Args:
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def cat(input: Nodes, /, *inputs: Input, axis: int | None = 0, axis_name: str | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Joins its inputs along an axis that they have.

    Args:
        axis (int, default 0): The axis to join along. Negative counts from the end.
        axis_name (str): The axis by its letter in the layout.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def color_space_conversion(input: Nodes, /, *, image_type: DALIImageType,
        output_type: DALIImageType, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Converts a uint8 image between RGB, BGR, GRAY and YCbCr (BT.601, studio range).

    Args:
        image_type (DALIImageType, required): The colour space of the input.
        output_type (DALIImageType, required): The colour space of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def color_twist(input: Nodes, /, *, hue: float | DataNode | None = 0.0,
        saturation: float | DataNode | None = 1.0, contrast: float | DataNode | None = 1.0,
        brightness: float | DataNode | None = 1.0, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        image_type: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Changes the hue and saturation of an RGB image as `hsv` does, then its contrast and
    brightness as `brightness_contrast` does, and rounds once.

    Args:
        hue (float or a node, default 0.0): Turns the hue, in degrees.
        saturation (float or a node, default 1.0): Multiplies the saturation: 0 gives grey.
        contrast (float or a node, default 1.0): Multiplies the distance from grey: 0 gives a
            flat image.
        brightness (float or a node, default 1.0): Multiplies every channel: 0 gives black.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def constant(*, value: Numbers | None = None, fdata: Floats | None = None,
        idata: Ints | None = None, shape: Ints | None = None, dtype: DALIDataType | None = None,
        layout: str | None = '', device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Gives the same array for every sample.

    Args:
        value (array): The array, as it is.
        fdata (list of float): The elements as floats, or one for all; float32 by default.
        idata (list of int): The elements as integers, or one for all; int32 by default.
        shape (list of int): The shape to give the elements; by default a flat list.
        dtype (DALIDataType): The type to convert the elements to.
        layout (str, default ''): The layout of the result, such as "HWC".
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def contrast(input: Nodes, /, *, contrast: float | DataNode | None = 1.0,
        contrast_center: float | DataNode | None = None, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        image_type: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Computes `center + contrast * (pixel - center)` for an image.

    Args:
        contrast (float or a node, default 1.0): Multiplies the distance from grey: 0 gives a
            flat image.
        contrast_center (float or a node): The level that contrast leaves alone. The default is
            half the input type's positive range: 128 for uint8, and 0.5 for a float.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def coord_transform(input: Nodes, /, *, M: Floats | DataNode | None = None,
        T: Floats | DataNode | None = None, MT: Floats | DataNode | None = None,
        dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Computes `M * point + T` for each point, whose coordinates are the last axis.

    Args:
        M (list of float or a node): A row for each coordinate of the result, or one number to
            scale by.
        T (list of float or a node): What to add to each coordinate, or to all.
        MT (list of float or a node): `M` with `T` as its last column, as `transforms` gives it.
        dtype (DALIDataType, default FLOAT): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def copy(input: Nodes, /, *, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Copies its input.

    Args:
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def crop(input: Nodes, /, *, crop: Floats | DataNode | None = None,
        crop_h: float | DataNode | None = None, crop_w: float | DataNode | None = None,
        crop_d: float | DataNode | None = None, crop_pos_x: float | DataNode | None = 0.5,
        crop_pos_y: float | DataNode | None = 0.5, crop_pos_z: float | DataNode | None = 0.5,
        rounding: str | None = 'round', out_of_bounds_policy: str | None = 'error',
        fill_values: Floats | None = [0.0], dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        output_dtype: DALIDataType | None = None, image_type: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Cuts a window out of an image, each frame of a sequence, or a volume, by default from its
    centre.

    Args:
        crop (list of float or a node): The window's [height, width] or [depth, height, width].
            Zero, or no size at all, means the image's own.
        crop_h (float or a node): The window's height. Give it with `crop_w`, in place of `crop`.
        crop_w (float or a node): The window's width. Give it with `crop_h`, in place of `crop`.
        crop_d (float or a node): The window's depth in a volume. Give it with `crop_h` and
            `crop_w`.
        crop_pos_x (float or a node, default 0.5): Where the window lies, from 0 at the left edge
            to 1 at the right.
        crop_pos_y (float or a node, default 0.5): Where the window lies, from 0 at the top edge
            to 1 at the bottom.
        crop_pos_z (float or a node, default 0.5): Where the window lies in a volume, from 0 at
            the front to 1 at the back.
        rounding (str, default 'round'): How the window's corner becomes a whole pixel: "round"
            or "truncate".
        out_of_bounds_policy (str, default 'error'): For a region that leaves the input: "error",
            "pad" or "trim_to_shape".
        fill_values (list of float, default [0.0]): What padding holds: one value, or one for
            each channel of the result.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        output_dtype: An older name of `dtype`.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def crop_mirror_normalize(input: Nodes, /, *, crop: Floats | DataNode | None = None,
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
        preserve: object = None) -> Nodes:
    """Crops an image, a sequence or a volume, mirrors it, and computes `scale * (pixel - mean) /
    std + shift`.

    Args:
        crop (list of float or a node): The window's [height, width] or [depth, height, width].
            Zero, or no size at all, means the image's own.
        crop_h (float or a node): The window's height. Give it with `crop_w`, in place of `crop`.
        crop_w (float or a node): The window's width. Give it with `crop_h`, in place of `crop`.
        crop_d (float or a node): The window's depth in a volume. Give it with `crop_h` and
            `crop_w`.
        crop_pos_x (float or a node, default 0.5): Where the window lies, from 0 at the left edge
            to 1 at the right.
        crop_pos_y (float or a node, default 0.5): Where the window lies, from 0 at the top edge
            to 1 at the bottom.
        crop_pos_z (float or a node, default 0.5): Where the window lies in a volume, from 0 at
            the front to 1 at the back.
        rounding (str, default 'round'): How the window's corner becomes a whole pixel: "round"
            or "truncate".
        out_of_bounds_policy (str, default 'error'): For a region that leaves the input: "error",
            "pad" or "trim_to_shape".
        fill_values (list of float, default [0.0]): What padding holds: one value, or one for
            each channel of the result.
        mirror (int or a node, default 0): Unless zero, swaps left and right, after cropping.
        mean (list of float or a node, default [0.0]): What to subtract, in the input's units:
            one value, or one for each channel.
        std (list of float or a node, default [1.0]): What to divide by, in the input's units:
            one value, or one for each channel.
        scale (float, default 1.0): Multiplies the normalised value, as to fill an integer type's
            range.
        shift (float, default 0.0): Is added last, as to centre the result in an unsigned type.
        dtype (DALIDataType, default FLOAT): The type of the result.
        output_layout (str, default 'CHW'): An order of the input's axes, such as "HWC" or
            "CDHW", or "" for its own.
        pad_output (bool, default False): Whether to add channels of `fill_values` up to a power
            of two: 3 become 4.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        output_dtype: An older name of `dtype`.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def equalize(input: Nodes, /, *, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Flattens the histogram of each channel of a uint8 image, as OpenCV does.

    Args:
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def erase(input: Nodes, /, *, anchor: Floats | DataNode | None = [],
        shape: Floats | DataNode | None = [], fill_value: Floats | DataNode | None = [0.0],
        centered_anchor: bool | None = False, normalized_anchor: bool | None = False,
        normalized_shape: bool | None = False, normalized: bool | None = False,
        axes: Ints | DataNode | None = None, axis_names: str | None = 'HW',
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Fills regions of a tensor. What reaches outside it is left out.

    Args:
        anchor (list of float or a node, default []): Where each region starts along each of the
            axes, one region after another.
        shape (list of float or a node, default []): The regions' extents, in the same order.
        fill_value (list of float or a node, default [0.0]): What the regions hold: one value, or
            one for each channel.
        centered_anchor (bool, default False): Whether an anchor is its region's centre.
        normalized_anchor (bool, default False): Whether `anchor` is in fractions of the input's
            extents.
        normalized_shape (bool, default False): Whether `shape` is in fractions of the input's
            extents.
        normalized (bool, default False): Sets both `normalized_anchor` and `normalized_shape`.
        axes (list of int or a node): The axes that the coordinates refer to, by index; negative
            ones count from the last.
        axis_names (str, default 'HW'): The axes by their letters in the layout, in place of
            `axes`. If the input has no layout, the default's H and W are its first two axes.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def expand_dims(input: Nodes, /, *, axes: Ints, new_axis_names: str | None = '',
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Adds axes of extent 1.

    Args:
        axes (list of int, required): Their places in the result.
        new_axis_names (str, default ''): Their letters. Without them, the result has no layout.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def flip(input: Nodes, /, *, horizontal: int | DataNode | None = 1,
        vertical: int | DataNode | None = 0, depthwise: int | DataNode | None = 0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Mirrors an image, each frame of a sequence, or a volume.

    Args:
        horizontal (int or a node, default 1): Unless zero, swaps left and right.
        vertical (int or a node, default 0): Unless zero, swaps top and bottom.
        depthwise (int or a node, default 0): Unless zero, swaps the front and the back of a
            volume.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def full(input: Nodes, /, *, shape: Ints | DataNode | None = None, layout: str | None = '',
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Broadcasts its input to a shape.

    Args:
        shape (list of int or a node): The shape of the result. The default is a scalar's.
        layout (str, default ''): The layout of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def full_like(input: Nodes, /, *inputs: Input, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Broadcasts its second input to the shape, layout and type of its first.

    Args:
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def gaussian_blur(input: Nodes, /, *, sigma: Floats | DataNode | None = [0.0],
        window_size: Ints | DataNode | None = [0], dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Blurs an image, each frame of a sequence, or a volume, reflecting it at its edges. Give
    `sigma`, `window_size` or both. A volume's have the depth first.

    Args:
        sigma (list of float or a node, default [0.0]): The standard deviation in pixels:
            [vertical, horizontal], or one for both. Zero means 0.3 times the window's radius,
            plus 0.5.
        window_size (list of int or a node, default [0]): The kernel's odd [height, width], or
            one for both. Zero means a radius of 3 sigma, rounded up.
        dtype (DALIDataType): The type of the result: the input's, which is the default, or
            FLOAT.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def grid_mask(input: Nodes, /, *, tile: int | DataNode | None = 100,
        ratio: float | DataNode | None = 0.5, angle: float | DataNode | None = 0.0,
        shift_x: float | DataNode | None = 0.0, shift_y: float | DataNode | None = 0.0,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Blacks out a grid of squares.

    Args:
        tile (int or a node, default 100): The pixels from one square to the next.
        ratio (float or a node, default 0.5): A square's side, as a share of that.
        angle (float or a node, default 0.0): Turns the grid about the origin, in radians.
        shift_x (float or a node, default 0.0): Then moves it across, in pixels.
        shift_y (float or a node, default 0.0): Then moves it down, in pixels.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def hsv(input: Nodes, /, *, hue: float | DataNode | None = 0.0,
        saturation: float | DataNode | None = 1.0, value: float | DataNode | None = 1.0,
        dtype: DALIDataType | None = DALIDataType.UINT8, device: str | None = None,
        name: str | None = None, seed: int | None = None, image_type: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Changes the hue, saturation and value of an RGB image, by a linear map in YIQ.

    Args:
        hue (float or a node, default 0.0): Turns the hue, in degrees.
        saturation (float or a node, default 1.0): Multiplies the saturation: 0 gives grey.
        value (float or a node, default 1.0): Multiplies every channel.
        dtype (DALIDataType, default UINT8): The type of the result, whatever the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def hue(input: Nodes, /, *, hue: float | DataNode | None = 0.0,
        dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
        seed: int | None = None, image_type: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Changes the hue of an RGB image, as `hsv` does.

    Args:
        hue (float or a node, default 0.0): Turns the hue, in degrees.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def jpeg_compression_distortion(input: Nodes, /, *, quality: int | DataNode | None = 50,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives an RGB image as it would be after saving it as a JPEG.

    Args:
        quality (int or a node, default 50): From 1 to 100.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def lookup_table(input: Nodes, /, *, keys: Ints | None = [], values: Floats | None = [],
        default_value: float | None = 0.0, dtype: DALIDataType | None = DALIDataType.FLOAT,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        output_dtype: DALIDataType | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Replaces each integer by its entry in a table.

    Args:
        keys (list of int, default []): The integers that have an entry, from 0 to 65535.
        values (list of float, default []): The entry of each key.
        default_value (float, default 0.0): What any other integer becomes.
        dtype (DALIDataType, default FLOAT): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        output_dtype: An older name of `dtype`.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def normalize(input: Nodes, /, *, mean: Numbers | DataNode | None = None,
        stddev: Numbers | DataNode | None = None, axes: Ints | None = None,
        axis_names: str | None = None, batch: bool | None = False, scale: float | None = 1.0,
        shift: float | None = 0.0, epsilon: float | None = 0.0, ddof: float | None = 0.0,
        dtype: DALIDataType | None = DALIDataType.FLOAT, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives scale * (x - mean) / sqrt(stddev² + epsilon) + shift. A mean or stddev that is not
    given is measured; where there is no spread the result is `shift`.

    Args:
        mean (array or a node): What to subtract: a number, or an array that broadcasts to the
            input.
        stddev (array or a node): What to divide by: a number, or an array that broadcasts to the
            input.
        axes (list of int): The axes to measure over: by default all on which `mean` and `stddev`
            do not vary.
        axis_names (str): `axes` by their letters in the layout.
        batch (bool, default False): Whether to measure over the whole batch.
        scale (float, default 1.0): Multiplies the result.
        shift (float, default 0.0): Is added last.
        epsilon (float, default 0.0): Is added to the variance.
        ddof (float, default 0.0): The variance's divisor is the count less this.
        dtype (DALIDataType, default FLOAT): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def one_hot(input: Nodes, /, *, num_classes: int, axis: int | None = -1,
        axis_name: str | None = '', dtype: DALIDataType | None = DALIDataType.FLOAT,
        on_value: float | None = 1.0, off_value: float | None = 0.0, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Turns each label into a vector with one element on. A label out of range gives none. Samples
    of a single label become [num_classes], whatever their rank.

    Args:
        num_classes (int, required): The vector's length.
        axis (int, default -1): The new axis's place in the result.
        axis_name (str, default ''): The new axis's letter. Without one the result has no layout.
        dtype (DALIDataType, default FLOAT): The type of the result.
        on_value (float, default 1.0): The value for the label's class.
        off_value (float, default 0.0): The value for the other classes.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def ones(*, shape: Ints | DataNode | None = None, layout: str | None = '',
        dtype: DALIDataType | None = DALIDataType.INT32, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Gives an array of ones.

    Args:
        shape (list of int or a node): The shape of the result. The default is a scalar's.
        layout (str, default ''): The layout of the result.
        dtype (DALIDataType, default INT32): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def ones_like(input: Nodes, /, *, dtype: DALIDataType | None = None, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives ones of the input's shape and layout.

    Args:
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def pad(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        shape: Ints | DataNode | None = [-1], align: Ints | DataNode | None = [1],
        fill_value: float | DataNode | None = 0.0, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Pads samples at the end of each axis, by default to the largest in the batch.

    Args:
        axes (list of int): The axes to pad; by default all.
        axis_names (str): `axes` by their letters in the layout.
        shape (list of int or a node, default [-1]): Each padded axis's least extent; -1 is the
            batch's largest. Nothing is cut.
        align (list of int or a node, default [1]): Rounds each padded axis's extent up to a
            multiple of this.
        fill_value (float or a node, default 0.0): What to pad with.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def paste(input: Nodes, /, *, ratio: float | DataNode, paste_x: float | DataNode | None = 0.5,
        paste_y: float | DataNode | None = 0.5, min_canvas_size: float | DataNode | None = 0.0,
        fill_value: Floats, device: str | None = None, name: str | None = None,
        seed: int | None = None, n_channels: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Places an image on a larger canvas of one colour.

    Args:
        ratio (float or a node, required): The canvas's sides over the image's: at least 1.
        paste_x (float or a node, default 0.5): Where the image lies, from 0 at the left edge to
            1 at the right.
        paste_y (float or a node, default 0.5): Where the image lies, from 0 at the top edge to 1
            at the bottom.
        min_canvas_size (float or a node, default 0.0): The least height and width of the canvas.
        fill_value (list of float, required): The canvas's colour: one value, or one for each
            channel.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: n_channels, bytes_per_sample_hint, preserve.
    """

def peek_image_shape(input: Nodes, /, *, image_type: DALIImageType | None = DALIImageType.RGB,
        adjust_orientation: bool | None = True, dtype: DALIDataType | None = DALIDataType.INT64,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Gives the height, width and channels that `decoders.image` would, from the file's header.

    Args:
        image_type (DALIImageType, default RGB): The decoder's `output_type`.
        adjust_orientation (bool, default True): As for the decoder.
        dtype (DALIDataType, default INT64): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def random_bbox_crop(input: Input, /, *inputs: Input, thresholds: Floats | None = [0.0],
        threshold_type: str | None = 'iou', all_boxes_above_threshold: bool | None = True,
        allow_no_crop: bool | None = True, num_attempts: int | None = 1,
        total_num_attempts: int | None = -1, scaling: Floats | None = [1.0, 1.0],
        aspect_ratio: Floats | None = [1.0, 1.0], crop_shape: Ints | DataNode | None = None,
        input_shape: Ints | DataNode | None = None, shape_layout: str | None = '',
        bbox_layout: str | None = '', ltrb: bool | None = True,
        bbox_prune_threshold: float | None = None, output_bbox_indices: bool | None = False,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        quiet: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> list[DataNode]:
    """Draws a window that overlaps an image's boxes, as SSD does. Takes boxes with coordinates from
    0 to 1 and, optionally, labels. Gives the window's anchor (x, y) and shape (width, height)
    for `slice`, the boxes that it keeps, cut and relative to it, and their labels.

    Args:
        thresholds (list of float, default [0.0]): The least overlap of window and boxes. One is
            drawn for each round of attempts.
        threshold_type (str, default 'iou'): "iou", or "overlap" for the share of a box that is
            inside the window.
        all_boxes_above_threshold (bool, default True): Whether every box must reach the
            threshold, or just one.
        allow_no_crop (bool, default True): Make the whole image one more choice beside the
            thresholds, unless there is a `crop_shape`.
        num_attempts (int, default 1): How many windows to try before drawing another threshold.
        total_num_attempts (int, default -1): If positive, settle for the best window once the
            rounds have tried this many.
        scaling (list of float, default [1.0, 1.0]): The least and the greatest share of the
            image's side that the window's takes.
        aspect_ratio (list of float, default [1.0, 1.0]): The least and the greatest ratio of the
            window's width to its height: in pixels with `input_shape`, and otherwise relative to
            the image's own.
        crop_shape (list of int or a node): A fixed shape for the window. Its anchor and shape
            are then given in pixels.
        input_shape (list of int or a node): The image's shape in pixels.
        shape_layout (str, default ''): The order of `crop_shape` and `input_shape`: "WH", the
            default, or "HW".
        bbox_layout (str, default ''): "xyXY" (corners), the default, or "xyWH" (corner and
            size), in any order.
        ltrb (bool, default True): The older way to choose `bbox_layout`: "xyXY" if true, "xyWH"
            if false.
        bbox_prune_threshold (float): Keep the boxes with at least this share inside the window,
            instead of those whose centre is inside.
        output_bbox_indices (bool, default False): Give the kept boxes' positions in the input as
            a last output.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: quiet, bytes_per_sample_hint, preserve.
    """

def random_resized_crop(input: Nodes, /, *, size: Ints, random_area: Floats | None = [0.08,
        1.0], random_aspect_ratio: Floats | None = [0.75, 1.3333333333333333],
        num_attempts: int | None = 10,
        interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
        min_filter: DALIInterpType | None = None, mag_filter: DALIInterpType | None = None,
        antialias: bool | None = True, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        image_type: object = None, minibatch_size: object = None,
        temp_buffer_hint: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Resizes a window of random size and place to a fixed size. At the window's edges the filter
    reads the pixels around it.

    Args:
        size (list of int, required): The result's [height, width], or one number for a square.
        random_area (list of float, default [0.08, 1.0]): The least and the greatest share of the
            image's area that the window covers.
        random_aspect_ratio (list of float, default [0.75, 1.3333333333333333]): The least and
            the greatest ratio of the window's width to its height.
        num_attempts (int, default 10): How many windows to draw in search of one that fits. If
            none does, the largest that the two ranges allow is taken.
        interp_type (DALIInterpType, default INTERP_LINEAR): The filter, unless `min_filter` or
            `mag_filter` names another.
        min_filter (DALIInterpType): The filter for an axis that shrinks.
        mag_filter (DALIInterpType): The filter for an axis that grows.
        antialias (bool, default True): Whether to widen the filter when shrinking, so that every
            input pixel counts. INTERP_NN is never widened.
        dtype (DALIDataType): The type of the result: the input's, which is the default, or
            FLOAT.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, minibatch_size, temp_buffer_hint, bytes_per_sample_hint,
    preserve.
    """

def reinterpret(input: Nodes, /, *inputs: Input, shape: Floats | DataNode | None = None,
        rel_shape: Floats | DataNode | None = None, layout: str | None = None,
        src_dims: Ints | None = None, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """As `reshape`, and also takes the same bytes for another type. By default the last axis makes
    up for that.

    Args:
        shape (list of float or a node): The new shape. One extent may be -1, to take what
            remains.
        rel_shape (list of float or a node): `shape` as multiples of the input's extents.
        layout (str): The new layout. By default it is kept if the rank is.
        src_dims (list of int): For each axis of the result, the input's whose extent it takes,
            or -1 for 1.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def reshape(input: Nodes, /, *inputs: Input, shape: Floats | DataNode | None = None,
        rel_shape: Floats | DataNode | None = None, layout: str | None = None,
        src_dims: Ints | None = None, device: str | None = None, name: str | None = None,
        seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives the same elements another shape or layout. A second input is the shape.

    Args:
        shape (list of float or a node): The new shape. One extent may be -1, to take what
            remains.
        rel_shape (list of float or a node): `shape` as multiples of the input's extents.
        layout (str): The new layout. By default it is kept if the rank is.
        src_dims (list of int): For each axis of the result, the input's whose extent it takes,
            or -1 for 1.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

@overload
def resize(input: Nodes, /, *, size: Floats | DataNode | None = None,
        resize_x: float | DataNode | None = None, resize_y: float | DataNode | None = None,
        resize_z: float | DataNode | None = None,
        resize_shorter: float | DataNode | None = None,
        resize_longer: float | DataNode | None = None, mode: str | None = 'default',
        max_size: Floats | None = None, subpixel_scale: bool | None = True,
        save_attrs: Literal[False] | None = False,
        interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
        min_filter: DALIInterpType | None = None, mag_filter: DALIInterpType | None = None,
        antialias: bool | None = True, dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        image_type: object = None, minibatch_size: object = None,
        temp_buffer_hint: object = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Resizes an image, each frame of a sequence, or a volume, whose sizes have the depth first. An
    extent of zero is left to `mode`, and a negative one flips.

    Args:
        size (list of float or a node): The result's [height, width], or one number for both.
        resize_x (float or a node): The result's width.
        resize_y (float or a node): The result's height.
        resize_z (float or a node): The depth of a volume's result.
        resize_shorter (float or a node): The length of the shorter side. The aspect ratio is
            kept.
        resize_longer (float or a node): The length of the longer side. The aspect ratio is kept.
        mode (str, default 'default'): "default" scales a missing extent as the other; "stretch"
            leaves it as it is. "not_larger" and "not_smaller" keep the aspect ratio, and fit the
            image inside or around the size.
        max_size (list of float): A limit on [height, width], or one on both, which overrides the
            size asked for.
        subpixel_scale (bool, default True): Where a size has to be rounded: whether to keep the
            exact scale, by showing a fraction of a pixel more or less, or to show exactly the
            whole image.
        save_attrs (bool, default False): Whether to add a second output: the input's [height,
            width] as int32.
        interp_type (DALIInterpType, default INTERP_LINEAR): The filter, unless `min_filter` or
            `mag_filter` names another.
        min_filter (DALIInterpType): The filter for an axis that shrinks.
        mag_filter (DALIInterpType): The filter for an axis that grows.
        antialias (bool, default True): Whether to widen the filter when shrinking, so that every
            input pixel counts. INTERP_NN is never widened.
        dtype (DALIDataType): The type of the result: the input's, which is the default, or
            FLOAT.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, minibatch_size, temp_buffer_hint, bytes_per_sample_hint,
    preserve.
    """
@overload
def resize(input: Input, /, *, size: Floats | DataNode | None = None,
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
        preserve: object = None) -> Any: ...

def roi_random_crop(*inputs: Input, crop_shape: Ints | DataNode, roi_start: Ints | DataNode,
        roi_end: Ints | DataNode | None = None, roi_shape: Ints | DataNode | None = None,
        in_shape: Ints | DataNode | None = None, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Draws the corner (int64) of a window that holds as much as it can of a region. With an input
    or `in_shape`, the window stays inside that.

    Args:
        crop_shape (list of int or a node, required): The window's shape.
        roi_start (list of int or a node, required): The region's first index along each axis.
        roi_end (list of int or a node): The indices past its last.
        roi_shape (list of int or a node): Its shape, in place of `roi_end`.
        in_shape (list of int or a node): The shape of the data.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def rotate(input: Nodes, /, *, angle: float | DataNode, size: Floats | DataNode | None = None,
        keep_size: bool | None = False, fill_value: float | None = None,
        interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
        dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
        seed: int | None = None, output_dtype: DALIDataType | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Turns an image, or each frame of a sequence, about its centre, by default onto a canvas that
    just holds it.

    Args:
        angle (float or a node, required): How far to turn, in degrees anticlockwise.
        size (list of float or a node): The canvas's [height, width].
        keep_size (bool, default False): Whether the canvas has the input's size.
        fill_value (float): What surrounds the image. Without it, the image's edge is repeated.
        interp_type (DALIInterpType, default INTERP_LINEAR): INTERP_LINEAR or INTERP_NN.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        output_dtype: An older name of `dtype`.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def saturation(input: Nodes, /, *, saturation: float | DataNode | None = 1.0,
        dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
        seed: int | None = None, image_type: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Changes the saturation of an RGB image, as `hsv` does.

    Args:
        saturation (float or a node, default 1.0): Multiplies the saturation: 0 gives grey.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def shapes(input: Nodes, /, *, dtype: DALIDataType | None = DALIDataType.INT64,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        type: DALIDataType | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives each sample's shape.

    Args:
        dtype (DALIDataType, default INT64): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        type: An older name of `dtype`.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def slice(input: Nodes, /, *inputs: Input, axes: Ints | DataNode | None = None,
        axis_names: str | None = 'WH', start: Ints | DataNode | None = None,
        rel_start: Floats | DataNode | None = None, end: Ints | DataNode | None = None,
        rel_end: Floats | DataNode | None = None, shape: Ints | DataNode | None = None,
        rel_shape: Floats | DataNode | None = None, normalized_anchor: bool | None = True,
        normalized_shape: bool | None = True, out_of_bounds_policy: str | None = 'error',
        fill_values: Floats | None = [0.0], dtype: DALIDataType | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        output_dtype: DALIDataType | None = None, image_type: object = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Cuts a region out of a tensor. Give its anchor and shape as the second and third inputs, or
    use `start` with `end` or `shape`.

    Args:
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
        out_of_bounds_policy (str, default 'error'): For a region that leaves the input: "error",
            "pad" or "trim_to_shape".
        fill_values (list of float, default [0.0]): What padding holds: one value, or one for
            each channel of the result.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        output_dtype: An older name of `dtype`.

    Accepted and ignored: image_type, bytes_per_sample_hint, preserve.
    """

def squeeze(input: Nodes, /, *, axes: Ints | None = None, axis_names: str | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Removes axes of extent 1.

    Args:
        axes (list of int): The axes to remove.
        axis_names (str): Their letters in the layout, in place of `axes`.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def ssd_random_crop(input: Input, /, *inputs: Input, num_attempts: int | None = 1,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> list[DataNode]:
    """Takes an image, its boxes (left, top, right, bottom, in fractions) and their labels. Crops as
    the SSD paper does, and gives the three for the boxes whose centres are kept.

    Args:
        num_attempts (int, default 1): How many windows to try before another least overlap is
            drawn.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def stack(input: Nodes, /, *inputs: Input, axis: int | None = 0, axis_name: str | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Joins inputs of one shape along a new axis.

    Args:
        axis (int, default 0): The new axis's place in the result.
        axis_name (str): The new axis's letter. Without one the result has no layout.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def transform(input: Nodes, /, *, recipe: str, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Applies a torchvision transform to a uint8 image, in Pillow's arithmetic. The result is CHW.
    To add it to a graph, call `feedline.compile(transform)` on a node.

    Args:
        recipe (str, required): What `feedline.compile` has made of the transform.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def transpose(input: Nodes, /, *, perm: Ints | None = None,
        transpose_layout: bool | None = True, output_layout: str | None = None,
        device: str | None = None, name: str | None = None, seed: int | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Reorders the axes.

    Args:
        perm (list of int): For each axis of the result, the input's. By default they are
            reversed.
        transpose_layout (bool, default True): Whether the layout's letters move with their axes.
        output_layout (str): The layout of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def warp_affine(input: Nodes, /, *inputs: Input, matrix: Floats | DataNode | None = None,
        inverse_map: bool | None = True, size: Floats | DataNode | None = None,
        fill_value: float | None = None,
        interp_type: DALIInterpType | None = DALIInterpType.INTERP_LINEAR,
        dtype: DALIDataType | None = None, device: str | None = None, name: str | None = None,
        seed: int | None = None, output_dtype: DALIDataType | None = None,
        bytes_per_sample_hint: object = None, preserve: object = None) -> Nodes:
    """Moves an image, each frame of a sequence, or a volume by an affine map. The origin is the
    first pixel's corner. A second input takes the place of `matrix`.

    Args:
        matrix (list of float or a node): 2 x 3 numbers, or 3 x 4 for a volume, with x first.
        inverse_map (bool, default True): Whether the matrix takes the result's points to the
            input's, and not the other way.
        size (list of float or a node): The result's [height, width] or [depth, height, width].
            The default is the input's.
        fill_value (float): What surrounds the image. Without it, the image's edge is repeated.
        interp_type (DALIInterpType, default INTERP_LINEAR): INTERP_LINEAR or INTERP_NN.
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.
        output_dtype: An older name of `dtype`.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def zeros(*, shape: Ints | DataNode | None = None, layout: str | None = '',
        dtype: DALIDataType | None = DALIDataType.INT32, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> DataNode:
    """Gives an array of zeros.

    Args:
        shape (list of int or a node): The shape of the result. The default is a scalar's.
        layout (str, default ''): The layout of the result.
        dtype (DALIDataType, default INT32): The type of the result.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

def zeros_like(input: Nodes, /, *, dtype: DALIDataType | None = None, device: str | None = None,
        name: str | None = None, seed: int | None = None, bytes_per_sample_hint: object = None,
        preserve: object = None) -> Nodes:
    """Gives zeros of the input's shape and layout.

    Args:
        dtype (DALIDataType): The type of the result. The default is the input's.
        device (str): "cpu", "gpu" or "mixed". By default, "gpu" if an input is there.
        name (str): Names the operator in messages, and a reader for `reader_name`.
        seed (int): Fixes any random draws, whatever the pipeline's seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """

image_decoder = decoders.image
host_decoder = decoders.image
nvjpeg_decoder = decoders.image
image_decoder_crop = decoders.image_crop
image_decoder_random_crop = decoders.image_random_crop
host_decoder_random_crop = decoders.image_random_crop
nvjpeg_decoder_random_crop = decoders.image_random_crop
image_decoder_slice = decoders.image_slice
host_decoder_slice = decoders.image_slice
nvjpeg_decoder_slice = decoders.image_slice
coin_flip = random.coin_flip
normal_distribution = random.normal
uniform = random.uniform
coco_reader = readers.coco
file_reader = readers.file
mxnet_reader = readers.mxnet
numpy_reader = readers.numpy
tfrecord_reader = readers.tfrecord
transform_translation = transforms.translation
