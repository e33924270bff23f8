"""Every deterministic image operator against real DALI. A tolerance is in levels of 255."""

import io

import numpy as np
import pytest
from dali_oracle import assert_same, both, ours, theirs
from one_batch import noise
from PIL import Image

pytestmark = pytest.mark.peers

IMAGES = [noise(37, 50), noise(64, 41)]


def check(graph, atol=0, x=IMAGES, layout="HWC", **inputs):
    assert_same(graph, atol, layouts={"x": layout}, x=x, **inputs)


def floats(*samples):
    return [np.array(sample, np.float32) for sample in samples]


@pytest.mark.parametrize(
    "arguments",
    [
        "a, s",
        "a, s, axis_names='HW', dtype=types.FLOAT",
        "a, [9.5, 20.2], normalized_shape=False",
        "[2.5, 3.4], s, normalized_anchor=False",
        "[2, 3], [10, 20], axes=[0, 1]",
        "[-0.3, 0.5], [1.5, 0.9], out_of_bounds_policy='pad', fill_values=[1, 2, 3]",
        "[-0.3, 0.5], [1.5, 0.9], out_of_bounds_policy='trim_to_shape'",
        "start=[60, 70], shape=[4, 5], out_of_bounds_policy='pad'",
        "start=[60, 2], shape=[4, 5], out_of_bounds_policy='trim_to_shape'",
        "start=[3, 4], end=[20, 30]",
        "start=[1], axes=[-1]",
        "end=[4], axis_names='C', out_of_bounds_policy='pad', fill_values=[1, 2, 3, 4]",
        "rel_start=a, rel_shape=s",
        "rel_start=a, shape=[7, 9]",
        "start=[3, 4], rel_end=[0.75, 0.5]",
    ],
)
def test_slice(arguments):
    regions = {"a": floats([0.11, 0.2], [0.5, 0.01]), "s": floats([0.45, 0.5], [0.5, 0.77])}
    check(f"fn.slice(x, {arguments})", **regions)


@pytest.mark.parametrize(
    "region",
    ["a, s", "a, s, normalized_anchor=False", "rel_start=a, rel_shape=s", "rel_end=s"],
)
def test_slice_rounds_many_regions_alike(region):
    anchors, shapes = np.random.default_rng(0).integers(3, 50, (2, 300, 2)).astype(np.float32) / 100
    check(f"fn.slice(x, {region})", x=IMAGES * 150, a=list(anchors), s=list(shapes))


def test_slice_without_a_layout():
    check("fn.slice(x, [0.1, 0.2], [0.5, 0.5])", layout="")


@pytest.mark.parametrize("shape", [(9,), (9, 4), (9, 2, 3, 4)])
@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_slice_of_any_rank(shape, dtype):
    x = [np.arange(np.prod(shape), dtype=dtype).reshape(shape)]
    graph = "[fn.slice(x, 2, 9, axes=[a], out_of_bounds_policy='pad') for a in (0, -1)]"
    check(graph, x=x, layout="")


@pytest.mark.parametrize(
    "graph",
    [
        "fn.hsv(x, hue=p, saturation=p, value=0.8)",
        "fn.hsv(fn.cast(x, dtype=types.FLOAT), hue=-400, saturation=0)",
        "fn.color_twist(x, hue=30, saturation=p, contrast=p, brightness=1.1)",
        "fn.hue(x, hue=p), fn.saturation(x, saturation=p)",
        "fn.brightness_contrast(x, brightness=p, contrast=0.7, brightness_shift=0.1)",
        "fn.brightness_contrast(x, contrast=p, contrast_center=100, dtype=types.INT16)",
        "fn.brightness(x, brightness=p, brightness_shift=-0.2), fn.contrast(x, contrast=p)",
        "fn.contrast(fn.hsv(x, hue=9, dtype=types.FLOAT), contrast=p, dtype=types.UINT8)",
    ],
)
def test_colors(graph):
    check(graph, 1, p=floats(0.6, 1.45))


@pytest.mark.parametrize(
    "graph",
    [
        "fn.hsv(x, hue=70, saturation=1.4, dtype=types.FLOAT)",
        "fn.color_twist(fn.cast(x, dtype=types.FLOAT), contrast=0.5, hue=200)",
        "fn.brightness_contrast(x, contrast=2, brightness_shift=0.5, dtype=types.FLOAT)",
    ],
)
def test_colors_as_floats(graph):
    check(graph, 1e-3)


def encoded(mode, kind, **options):
    file = io.BytesIO()
    picture = Image.fromarray(noise(9, 12)).resize((90, 70), Image.Resampling.BICUBIC)
    picture.convert(mode).save(file, kind, **options)
    return np.frombuffer(file.getvalue(), np.uint8)


FILES = [encoded("RGB", "JPEG", subsampling=s) for s in (0, 1, 2)]
FILES += [encoded("L", "JPEG"), encoded("RGB", "JPEG", progressive=True)]
FILES += [encoded(mode, "PNG") for mode in ("RGB", "L", "P", "RGBA")]


@pytest.mark.parametrize(("space", "atol"), [("RGB", 0), ("BGR", 0), ("GRAY", 1), ("YCbCr", 1)])
def test_decoder(space, atol):
    check(f"fn.decoders.image(x, output_type=types.{space})", atol, FILES, "")


@pytest.mark.parametrize(
    "arguments",
    [
        "[0.21, 0.3], [0.5, 0.45]",
        "[17.0, 9.0], [30.0, 41.0], normalized_anchor=False, normalized_shape=False",
        "start=[17, 33], end=[60, 70], axis_names='HW', output_type=types.BGR",
    ],
)
def test_region_decoder(arguments):
    check(f"fn.decoders.image_slice(x, {arguments})", 0, FILES, "")


@pytest.mark.parametrize(
    "arguments",
    [
        "size=[20, 30]",
        "resize_x=77, resize_y=90",
        "resize_x=p",
        "resize_shorter=30",
        "resize_shorter=30, subpixel_scale=False",
        "resize_shorter=60, max_size=70",
        "resize_longer=45",
        "size=[30, 30], mode='not_smaller'",
        "size=[30, 30], mode='not_larger'",
        "resize_y=20, mode='stretch'",
        "size=[-20, 30]",
        "size=[20, 30], antialias=False",
        "size=[20, 30], min_filter=types.INTERP_TRIANGULAR",
        "size=[20, 30], dtype=types.FLOAT",
        "size=[32, 128], interp_type=types.INTERP_NN",  # Exact steps: a tie may fall either way.
        *(
            f"size={size}, interp_type=types.INTERP_{name}"
            for name in ("CUBIC", "LANCZOS3", "GAUSSIAN")
            for size in ([20, 30], [90, 77])
        ),
    ],
)
def test_resize(arguments):
    mild = [image // 2 + 64 for image in IMAGES]  # No overshoot, which we clip after each axis.
    atol = 2 if "GAUSSIAN" in arguments else 1
    check(f"fn.resize(x, {arguments})", atol, mild, p=floats(25, 70))


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
@pytest.mark.parametrize(
    "graph",
    [
        "fn.crop(x, crop=[20, 31])",
        "fn.crop(x, crop_h=20, crop_w=30, crop_pos_x=p, crop_pos_y=0.3, dtype=types.FLOAT)",
        "fn.crop(x, crop=[20, 30], crop_pos_x=p, rounding='truncate')",
        "fn.crop(x, crop=[50, 46], out_of_bounds_policy='pad', fill_values=[1, 2, 3])",
        "fn.crop(x, crop=[50, 46], out_of_bounds_policy='trim_to_shape')",
        "fn.flip(x), fn.flip(x, horizontal=0, vertical=1), fn.flip(x, vertical=1)",
    ],
)
def test_crop_and_flip(graph, layout):
    images = [np.ascontiguousarray(image.transpose(2, 0, 1)) for image in IMAGES]
    check(graph, 0, IMAGES if layout == "HWC" else images, layout, p=floats(0.15, 1))


@pytest.mark.parametrize(
    ("arguments", "atol"),
    [
        ("crop=[20, 30], mirror=1, mean=[120, 110, 100], std=[50, 60, 70]", 1e-5),
        ("mean=128.0, std=64.0, pad_output=True, output_layout='HWC', dtype=types.FLOAT16", 2e-3),
        ("mean=128.0, std=60.0, scale=40, shift=100, dtype=types.UINT8", 1),
        ("crop=[50, 46], mirror=1, std=2.0, out_of_bounds_policy='pad', fill_values=7", 0),
    ],
)
def test_crop_mirror_normalize(arguments, atol):
    check(f"fn.crop_mirror_normalize(x, {arguments})", atol)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_cast(dtype):
    x = [np.array([-40000, -129, -2.5, -0.5, 0, 0.4, 0.5, 1.5, 2.5, 255.5, 60000]).astype(dtype)]
    names = ["UINT8", "INT8", "UINT16", "INT16", "INT32", "INT64", "FLOAT16", "FLOAT"]
    check(", ".join(f"fn.cast(x, dtype=types.{name})" for name in names), 0, x, "")


def test_cast_to_bool_differs_only_in_not_rounding_first():
    got, dalis = both("fn.cast(x, dtype=types.BOOL)", x=floats([-2, -0.5, 0, 0.4, 0.5, 9]))
    assert got[0].samples[0].tolist() == [True, True, False, True, True, True]
    assert dalis[0].samples[0].tolist() == [True, True, False, False, True, True]


def test_paste():
    # DALI has it only for the GPU, so this compares with the padding that it stands for.
    pasted = ours(
        "fn.paste(x, ratio=2, paste_x=0.2, paste_y=1, fill_value=[1, 2, 3])", x=IMAGES[:1]
    )
    padded = theirs(
        "fn.slice(x, [-10, -37], [100, 74], out_of_bounds_policy='pad', fill_values=[1, 2, 3])",
        layouts={"x": "HWC"},
        x=IMAGES[:1],
    )
    np.testing.assert_array_equal(pasted[0].samples, padded[0].samples)


@pytest.mark.parametrize("source", ["RGB", "BGR", "GRAY", "YCbCr"])
def test_color_space_conversion(source):
    targets = sorted({"RGB", "BGR", "GRAY", "YCbCr"} - {source})
    call = "fn.color_space_conversion(x, image_type=types.{}, output_type=types.{})"
    images = [noise(30, 40, 1 if source == "GRAY" else 3)]
    check(", ".join(call.format(source, target) for target in targets), 1, images)


@pytest.mark.parametrize(
    "arguments",
    [
        "anchor=[3, 5], shape=[10, 20]",
        "anchor=[3, 5], shape=[10, 20], axis_names='WH', fill_value=[1, 2, 3]",
        "anchor=[3.7, 5.2, -4.5, 30], shape=[10.6, 8.5, 9, 99], axes=[0, 1], fill_value=p",
        "anchor=p, shape=[0.33], axis_names='W', normalized=True",
        "anchor=p, shape=[9], axis_names='H', normalized_anchor=True, centered_anchor=True",
        "anchor=[4, 1], shape=[0.5, 0.4], axis_names='HC', normalized_shape=True",
    ],
)
def test_erase(arguments):
    check(f"fn.erase(x, {arguments})", p=floats([0.05], [0.41]))


@pytest.mark.parametrize(
    ("arguments", "atol"),
    [
        ("sigma=p", 1),
        ("window_size=7", 1),
        ("sigma=[1, 2.5], window_size=[3, 23]", 1),
        ("sigma=20", 1),
        ("sigma=p, dtype=types.FLOAT", 1e-3),
    ],
)
def test_gaussian_blur(arguments, atol):
    check(f"fn.gaussian_blur(x, {arguments})", atol, p=floats(0.1, 1.7))


@pytest.mark.parametrize(
    ("arguments", "atol"),
    [
        ("angle=p", 1),
        ("angle=p, fill_value=128, keep_size=True", 1),
        ("angle=p, fill_value=0, size=[30.4, 70.6]", 1),
        ("angle=p, dtype=types.FLOAT", 0.05),
        ("angle=90, interp_type=types.INTERP_NN", 0),
    ],
)
def test_rotate(arguments, atol):
    angles = floats(0, 3, -30, 44, 60, 90, 135.5, 200, 271, -400)
    check(f"fn.rotate(x, {arguments})", atol, IMAGES * 5, p=angles)
