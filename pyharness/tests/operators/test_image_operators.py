"""Resizing against Pillow; cropping, flipping and normalising against NumPy."""

import numpy as np
import pytest
from one_batch import apply, difference, noise, run_batch
from PIL import Image

from feedline import fn, types

IMAGE = noise(60, 80)
# Each pixel holds the x and y of its centre, so a result tells where it was taken from.
RAMP = np.dstack(np.meshgrid(np.arange(500), np.arange(375))).astype(np.float32) + 0.5


@pytest.mark.parametrize("size", [(25, 37), (97, 131), (45, 160)])
@pytest.mark.parametrize(
    ("ours", "pillows"),
    [
        ("LINEAR", "BILINEAR"),
        ("TRIANGULAR", "BILINEAR"),
        ("CUBIC", "BICUBIC"),
        ("LANCZOS3", "LANCZOS"),
    ],
)
def test_resize_filters_as_pillow_does(ours, pillows, size):
    image = IMAGE // 2 + 64  # No overshoot to clip.
    got = apply(fn.resize, image, size=size, interp_type=getattr(types, f"INTERP_{ours}"))
    wanted = Image.fromarray(image).resize(size[::-1], Image.Resampling[pillows])
    # At the border Pillow shortens the filter, where DALI repeats the last pixel.
    inner = difference(got, wanted)[6:-6, 6:-6]
    assert inner.max() <= 2
    assert inner.mean() < 0.4


def test_each_direction_has_its_filter():
    nearest = types.INTERP_NN
    shrunk = apply(fn.resize, IMAGE, resize_y=20, mode="stretch", min_filter=nearest)
    np.testing.assert_array_equal(shrunk, IMAGE[1::3])
    grown = apply(fn.resize, IMAGE, size=[60, 160], mag_filter=nearest)
    np.testing.assert_array_equal(grown, IMAGE.repeat(2, axis=1))
    aliased = apply(fn.resize, IMAGE, size=[20, 80], antialias=False)
    np.testing.assert_array_equal(aliased, IMAGE[1::3])


@pytest.mark.parametrize(
    ("arguments", "shape", "first_centre"),
    [
        ({"resize_shorter": 256}, (256, 341), (0.977, 0.732)),
        ({"resize_shorter": 256, "subpixel_scale": False}, (256, 341), (0.733, 0.732)),
        ({"resize_shorter": 256, "max_size": 300}, (225, 300), (0.833, 0.833)),
        ({"resize_longer": 250.6}, (188, 251), (0.599, 0.948)),
        ({"resize_x": 101}, (76, 101), (2.475, 1.856)),
        ({"resize_x": -101}, (76, 101), (497.525, 1.856)),
        ({"resize_x": 101, "mode": "stretch"}, (375, 101), (2.475, 0.5)),
        ({"resize_x": 400, "max_size": 200}, (200, 200), (1.25, 0.938)),
        ({"size": 100.5}, (101, 101), (1.244, 0.933)),
        ({"size": [100, 0], "mode": "not_larger"}, (100, 133), (2.5, 1.875)),
        ({"size": [75, 200], "mode": "not_larger"}, (75, 100), (2.5, 2.5)),
        ({"size": [75, 200], "mode": "not_smaller"}, (150, 200), (1.25, 1.25)),
        ({"size": [0, 0]}, (375, 500), (0.5, 0.5)),
        ({"resize_x": 0.2}, (1, 1), (250, 187.5)),
    ],
)
def test_resize_has_dalis_geometry(arguments, shape, first_centre):
    got = apply(fn.resize, RAMP, antialias=False, **arguments)
    assert got.shape[:2] == shape
    np.testing.assert_allclose(got[0, 0], first_centre, atol=0.002)


def test_resize_to_float_keeps_fractions_and_reports_the_original_size():
    resized, original = run_batch(
        lambda data: fn.resize(data, size=[1, 1], dtype=types.FLOAT, save_attrs=True),
        [np.uint8([[[1], [2]]])],
    )
    assert np.array(resized[0]).tolist() == [[[1.5]]]
    assert np.array(original[0]).tolist() == [1, 2]


def test_a_random_resized_crop_that_cannot_fit_takes_the_largest_window_allowed():
    ranges = {"random_area": [0.9, 1.0], "random_aspect_ratio": [0.5, 0.6]}
    got = apply(fn.random_resized_crop, RAMP, size=[375, 225], **ranges)
    left = int(got[0, 0, 0])
    np.testing.assert_allclose(got, RAMP[:, left : left + 225], atol=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_crop_and_flip_keep_type_and_layout(layout, dtype):
    axes = ["HWC".index(axis) for axis in layout]
    (batch,) = run_batch(
        lambda data: fn.flip(fn.crop(data, crop=[21, 33], crop_pos_x=0.25), vertical=1),
        [IMAGE.astype(dtype).transpose(axes).copy()],
        layout,
    )
    wanted = IMAGE[20:41, 12:45][::-1, ::-1].astype(dtype).transpose(axes)
    np.testing.assert_array_equal(np.array(batch[0]), wanted, strict=True)
    assert batch.layout() == layout


def test_crop_rounds_its_corner_and_converts():
    got = apply(fn.crop, IMAGE, crop_h=21, crop_w=33, rounding="truncate", dtype=types.FLOAT)
    np.testing.assert_array_equal(got, IMAGE[19:40, 23:56].astype(np.float32), strict=True)


@pytest.mark.parametrize("source", [np.uint8, np.float32])
@pytest.mark.parametrize("pad_output", [False, True])
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("FLOAT", 1e-4), ("FLOAT16", 0.07), ("UINT8", 0.501)]
)
def test_crop_mirror_normalize(dtype, tolerance, layout, pad_output, source):
    mean, std = [120.0, 110.0, 100.0], [60.0, 55.0, 50.0]
    arguments = {"mean": mean, "std": std, "scale": 30.0, "shift": 128.0, "pad_output": pad_output}
    arguments |= {"crop": [40, 50], "mirror": 1, "dtype": getattr(types, dtype)}
    got = apply(fn.crop_mirror_normalize, IMAGE.astype(source), output_layout=layout, **arguments)
    wanted = (IMAGE[10:50, 15:65][:, ::-1] - mean) / std * 30 + 128
    wanted = np.pad(wanted, [(0, 0), (0, 0), (0, int(pad_output))])
    assert got.dtype == types.to_numpy_type(arguments["dtype"])
    assert (
        difference(got, wanted.transpose(["HWC".index(axis) for axis in layout])).max() < tolerance
    )


def test_a_window_larger_than_the_image_is_padded_or_trimmed():
    def normalized(policy):
        arguments = {"crop": [58, 83], "mirror": 1, "mean": 1.0, "fill_values": 7.0}
        return apply(fn.crop_mirror_normalize, IMAGE, out_of_bounds_policy=policy, **arguments)

    inside = IMAGE[1:59, ::-1].transpose(2, 0, 1) - 1.0
    np.testing.assert_array_equal(normalized("trim_to_shape"), inside)
    padded = np.pad(inside, [(0, 0), (0, 0), (1, 2)], constant_values=7)
    np.testing.assert_array_equal(normalized("pad"), padded)


def test_arguments_may_differ_by_sample():
    def graph(data):
        coin, side = fn.random.coin_flip(), fn.random.uniform(values=[30.0, 120.0])
        resized = fn.resize(data, resize_shorter=side)
        return coin, side, fn.crop_mirror_normalize(resized, mirror=coin, output_layout="HWC")

    seen = set()
    for samples in zip(*run_batch(graph, [IMAGE] * 24), strict=True):
        coin, side, got = map(np.array, samples)
        wanted = apply(fn.resize, IMAGE, resize_shorter=float(side))
        np.testing.assert_array_equal(got, wanted[:, ::-1] if coin else wanted)
        seen.add((int(coin), int(side)))
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        ("resize", {}, "exactly one way"),
        ("resize", {"size": 5, "resize_x": 5}, "exactly one way"),
        ("resize", {"size": [1, 2, 3]}, r"`size` must be \[height, width\]"),
        ("resize", {"size": 1e6}, "the limit is"),
        ("resize", {"size": [5, float("nan")]}, "finite"),
        ("resize", {"size": 5, "mode": "fit"}, "not_smaller"),
        ("resize", {"size": 5, "dtype": types.INT32}, "uint8 or float32"),
        ("resize", {"size": 5, "roi_start": [0, 0]}, "roi_start"),
        ("random_resized_crop", {"size": 0}, "positive"),
        ("random_resized_crop", {"size": 5, "random_area": [1.0, 0.5]}, "random_area"),
        ("crop", {"crop": [61, 10]}, "10x61 does not fit in an image of 80x60"),
        ("crop", {"crop_h": 5}, "crop_w"),
        ("crop", {"crop": [5, 5], "crop_pos_x": 1.5}, "from 0 to 1"),
        ("crop_mirror_normalize", {"mean": [1.0, 2.0]}, "`mean`.*3 channels"),
        ("crop_mirror_normalize", {"std": 0.0}, "must not be 0"),
    ],
)
def test_a_bad_argument_is_an_error_that_names_it(operator, arguments, message):
    with pytest.raises(Exception, match=f"(?s){operator}.*{message}"):
        apply(getattr(fn, operator), IMAGE, **arguments)


@pytest.mark.parametrize(("shape", "message"), [((9,), "decode it first"), ((0, 4, 3), "empty")])
def test_resize_refuses_what_is_no_image(shape, message):
    with pytest.raises(RuntimeError, match=message):
        apply(fn.resize, np.zeros(shape, np.uint8), size=5)
