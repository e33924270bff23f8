"""Slicing, colour and the other augmentations against NumPy, and fused against unfused."""

import io
import itertools

import numpy as np
import pytest
from one_batch import apply, difference, noise, run_batch
from PIL import Image

from feedline import fn, ops, types

IMAGE = noise(40, 60)


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG")
    return np.frombuffer(file.getvalue(), np.uint8)


def test_slice_cuts_and_pads_any_rank():
    tensor = np.arange(720, dtype=np.int64).reshape(2, 3, 4, 5, 6) + 2**60
    region = {"start": [-1, 1, 2], "end": [2, 3, 7], "axes": [0, 1, -1]}
    got = apply(fn.slice, tensor, out_of_bounds_policy="pad", fill_values=9, **region)
    padding = [(1, 0), (0, 0), (0, 0), (0, 0), (0, 1)]
    np.testing.assert_array_equal(got, np.pad(tensor[:, 1:, ..., 2:], padding, constant_values=9))


def test_every_way_to_decode_a_region_gives_the_same_pixels():
    def graph(files):
        region = [0.25, 0.5], [0.5, 0.25]
        return (
            fn.decoders.image(files),
            fn.decoders.image_slice(files, *region),
            ops.ImageDecoderSlice()(files, *region),
            fn.slice(fn.decoders.image(files), *region),
            fn.slice(fn.decoders.image(files), *region, dtype=types.FLOAT),
        )

    whole, *regions = (np.array(batch[0]) for batch in run_batch(graph, [jpeg(IMAGE)]))
    for region in regions:
        np.testing.assert_array_equal(region, whole[20:30, 15:45])


STEPS = {
    "slice": lambda x: fn.slice(x, [0.1, 0.25], [0.7, 0.5]),
    "flip": lambda x: fn.flip(x, vertical=1),
    "resize": lambda x: fn.resize(x, size=[70, 50]),
    "color": lambda x: fn.contrast(
        fn.hsv(x, hue=20, saturation=1.5, dtype=types.FLOAT),
        contrast=1.5,
        contrast_center=128,
        dtype=types.UINT8,
    ),
}


@pytest.mark.parametrize("order", list(itertools.permutations(STEPS)), ids="-".join)
def test_a_detection_chain_fuses_exactly_in_any_order(order):
    def chain(files):
        nodes = [fn.decoders.image(files)]
        for step in order:
            nodes.append(STEPS[step](nodes[-1]))
        return [fn.crop_mirror_normalize(nodes[-1], mean=100.0), *nodes]

    file = jpeg(noise(200, 90))
    unfused = run_batch(chain, [file])[0]  # Every edge is an output as well.
    (fused,) = run_batch(lambda files: chain(files)[0], [file])
    np.testing.assert_array_equal(np.array(fused[0]), np.array(unfused[0]))

    # The limit has room for the file and the result, but not for the decoded image.
    run_batch(lambda files: chain(files)[0], [file], max_sample_bytes=50_000)
    with pytest.raises(RuntimeError, match="over the limit"):
        run_batch(chain, [file], max_sample_bytes=50_000)
    with pytest.raises(RuntimeError, match="premature end"):
        run_batch(lambda files: chain(files)[0], [np.delete(file, slice(-len(file) // 10, -2))])


@pytest.mark.parametrize("image", [IMAGE, IMAGE[:2, :3].copy(), noise(9, 50, 1)])
def test_brightness_and_contrast_follow_their_formula(image):
    got = apply(fn.brightness_contrast, image, brightness=1.25, contrast=0.5, brightness_shift=0.2)
    wanted = np.clip(51 + 1.25 * (128 + 0.5 * (image - 128.0)), 0, 255)
    assert difference(got, wanted).max() <= 0.5


@pytest.mark.parametrize(
    ("operator", "arguments", "chroma"),
    [
        (fn.hsv, {"hue": 90, "saturation": 2}, [[0, 2], [-2, 0]]),
        (fn.color_twist, {"saturation": 0.5}, [[0.5, 0], [0, 0.5]]),
        (fn.saturation, {"saturation": 0}, [[0, 0], [0, 0]]),
        (fn.hue, {"hue": 180}, [[-1, 0], [0, -1]]),
    ],
)
def test_hue_and_saturation_turn_and_scale_the_chroma(operator, arguments, chroma):
    to_yiq = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]])
    yiq = IMAGE @ to_yiq.T
    yiq[..., 1:] = yiq[..., 1:] @ np.transpose(chroma)
    wanted = np.clip(yiq @ np.linalg.inv(to_yiq).T, 0, 255)
    assert difference(apply(operator, IMAGE, **arguments), wanted).max() < 0.501


def test_paste_places_the_image_on_a_canvas():
    place = {"ratio": 1.51, "paste_x": 0.25, "paste_y": 1, "min_canvas_size": 70}
    wanted = np.full((70, 90, 3), [1, 2, 3], np.uint8)
    wanted[30:, 7:67] = IMAGE
    np.testing.assert_array_equal(apply(fn.paste, IMAGE, fill_value=[1, 2, 3], **place), wanted)


def test_paste_has_room_for_a_side_that_single_precision_rounds_down():
    strip = np.full((1, 2**24 + 1, 1), 255, np.uint8)
    assert np.array_equal(apply(fn.paste, strip, ratio=1.0, fill_value=0), strip)


def test_erase_fills_each_region():
    got = apply(fn.erase, IMAGE, "HWC", anchor=[1, 2, 30, -5], shape=[3, 4, 99, 9], fill_value=7)
    wanted = IMAGE.copy()
    wanted[1:4, 2:6] = wanted[30:, :4] = 7
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("image", [IMAGE, IMAGE[:1, :3].copy()])
def test_gaussian_blur_convolves_with_reflection(image):
    kernel = np.exp(-(np.arange(-6, 7) ** 2) / 8)
    kernel /= kernel.sum()
    padded = np.pad(image, [(6, 6), (6, 6), (0, 0)], "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (13, 13), (0, 1))
    assert difference(apply(fn.gaussian_blur, image, sigma=2), windows @ kernel @ kernel).max() <= 1


@pytest.mark.parametrize("turns", [0, 1, 2, -1])
def test_rotate_by_right_angles_moves_pixels(turns):
    np.testing.assert_array_equal(apply(fn.rotate, IMAGE, angle=90 * turns), np.rot90(IMAGE, turns))


def test_color_spaces_convert_there_and_back():
    there = apply(fn.color_space_conversion, IMAGE, image_type=types.RGB, output_type=types.YCbCr)
    back = apply(fn.color_space_conversion, there, image_type=types.YCbCr, output_type=types.BGR)
    assert difference(back, IMAGE[..., ::-1]).max() <= 2


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (fn.slice, {"start": [50, 0], "shape": [20, 5]}, "set `out_of_bounds_policy`"),
        (fn.slice, {"start": [1]}, "a number for each of 2 axes"),
        (fn.slice, {"start": [5, 5], "end": [1, 9]}, "before its start"),
        (fn.slice, {"end": [1], "axes": [3]}, "only 3 axes"),
        (fn.slice, {"end": [1], "axis_names": "D"}, "lacks an axis"),
        (fn.slice, {"rel_end": [np.nan, 1]}, "a coordinate must be"),
        (fn.slice, {"rel_end": [9e3, 9e3], "out_of_bounds_policy": "pad"}, "cannot pad"),
        (fn.paste, {"ratio": 0.5, "fill_value": 0}, "at least 1"),
        (fn.erase, {"anchor": [1, 2], "shape": [3]}, "2 numbers for every region"),
        (fn.gaussian_blur, {}, "give a positive `sigma`"),
        (fn.gaussian_blur, {"window_size": 4}, "must be odd"),
        (fn.rotate, {"angle": np.inf}, "must be finite"),
        (fn.color_space_conversion, {"image_type": types.GRAY, "output_type": types.RGB}, "1 chan"),
    ],
)
def test_a_bad_argument_is_named(operator, arguments, message):
    with pytest.raises((ValueError, RuntimeError), match=message):
        apply(operator, IMAGE, "HWC", **arguments)
