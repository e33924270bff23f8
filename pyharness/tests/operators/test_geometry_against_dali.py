"""Matrices, warps and the operators on sequences and volumes give real DALI's results."""

import numpy as np
import pytest
from dali_oracle import assert_same, both

pytestmark = pytest.mark.peers
SIZES = {"F": (2, 1, 3), "D": (9, 1, 6), "H": (21, 1, 40), "W": (300, 1, 17), "C": (3, 3, 3)}


def samples(layout, dtype="u1", channels=3):
    sizes = SIZES | {"C": [channels] * 3}
    dice = np.random.default_rng(0)
    shapes = zip(*map(sizes.get, layout), strict=True)
    return {"x": [dice.uniform(0, 255, s).astype(dtype) for s in shapes], "layouts": {"x": layout}}


@pytest.mark.parametrize(
    "call",
    [
        "t.translation(offset=[1, -2.5])",
        "t.translation(m, offset=v, reverse_order=True)",
        "t.scale(scale=[2, 3, 4], center=[1, 2, 3])",
        "t.scale(m, scale=2)",
        "t.scale(scale=0.5, ndim=3)",
        "t.rotation(m, angle=v[0], center=v)",
        "t.rotation(angle=40, axis=[1, -2, 3], center=[4, 5, 6])",
        "t.shear(m, shear=v, center=[1, 2])",
        "t.shear(angles=[10, 20, 30, -10, -20, -30])",
        "t.crop(m, from_start=v, from_end=[9, -7], to_end=2)",
        "t.crop(from_start=[3, 1], from_end=[1, 5], to_start=[1, 2], to_end=[4, 0], absolute=True)",
        "t.combine(m, t.rotation(angle=20), t.translation(offset=v))",
        "t.combine(m, t.rotation(angle=20), t.translation(offset=v), reverse_order=True)",
        "fn.coord_transform(fn.transpose(m), MT=m)",
        "fn.coord_transform(m, M=[1, 2, 3, 4, 5, 6], T=v)",
        "fn.coord_transform(m, M=2, T=1, dtype=types.FLOAT)",
        "fn.coord_transform(fn.cast(m * 9, dtype=types.UINT8), M=[0.3, 9, 0.1], dtype=types.UINT8)",
        "fn.bbox_paste(b, ratio=2.5, paste_x=0.2, paste_y=1)",
        "fn.bbox_paste(b, ratio=1.5, ltrb=True)",
    ],
)
def test_matrices_and_points(call):
    dice = np.random.default_rng(0)
    shapes = {"m": (2, 3), "v": 2, "b": (5, 4)}
    inputs = {name: [dice.random(s, "f4") for _ in range(3)] for name, s in shapes.items()}
    assert_same(f"t = fn.transforms\n{call}", rtol=1e-5, atol=1e-5, **inputs)


MATRIX = "matrix=[0.93, 0.31, -2.2, -0.27, 1.13, 1.4]"


@pytest.mark.parametrize(("dtype", "atol"), [("u1", 1), ("i2", 1), ("i4", 1), ("f4", 0.25)])
@pytest.mark.parametrize(("layout", "channels"), [("HWC", 3), ("HWC", 1), ("HWC", 5), ("FHWC", 4)])
def test_images_are_warped(layout, channels, dtype, atol):
    ways = ["", "fill_value=99", "size=[9, 31], inverse_map=False, fill_value=-1"]
    calls = [f"fn.warp_affine(x, {MATRIX}, {way})" for way in ways]
    calls += ["fn.warp_affine(x, fn.transforms.scale(scale=[0.7, 2]), dtype=types.FLOAT)"]
    calls += ["fn.rotate(x, angle=33, fill_value=7)"]
    assert_same(f"[{', '.join(calls)}]", atol=atol, **samples(layout, dtype, channels))


@pytest.mark.parametrize(("dtype", "atol"), [("u1", 1), ("f4", 0.25)])
@pytest.mark.parametrize("way", ["", "fill_value=9, size=[4, 9, 8], inverse_map=False"])
def test_volumes_are_warped(way, dtype, atol):
    matrix = "fn.transforms.rotation(angle=20, axis=[1, 2, 3], center=[4, 4, 4])"
    assert_same(f"fn.warp_affine(x, {matrix}, {way})", atol=atol, **samples("DHWC", dtype))


@pytest.mark.parametrize(
    ("layout", "call"),
    [
        ("HWC", f"fn.warp_affine(x, {MATRIX}, interp_type=types.INTERP_NN, fill_value=3)"),
        ("DHWC", "fn.warp_affine(x, fn.transforms.scale(scale=0.73, ndim=3), interp_type=NN)"),
        ("CDHW", "fn.resize(x, size=[7, 13, 31], interp_type=NN)"),
        ("HWC", "fn.grid_mask(x, tile=7, ratio=0.6, angle=0.4, shift_x=2.3, shift_y=-30.1)"),
        ("HWC", "fn.grid_mask(x, tile=16)"),
    ],
)
def test_choices_of_pixels_differ_only_at_ties(layout, call):
    (got,), (wanted,) = both(f"NN = types.INTERP_NN\n{call}", **samples(layout))
    assert got.layout == wanted.layout
    pairs = zip(got.samples, wanted.samples, strict=True)
    assert np.concatenate([(a != b).ravel() for a, b in pairs]).mean() < 0.005


STACKS = ["DHWC", "CDHW", "FHWC", "FCHW", "FDHWC"]


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("layout", STACKS[:-1])
def test_stacks_are_cut_flipped_and_padded_exactly(layout, dtype):
    depth = "crop_d=7, crop_pos_z=0.3," * ("D" in layout)
    window = f"crop_h=8, crop_w=20, crop_pos_x=0.9, {depth} out_of_bounds_policy"
    calls = f"""
        fn.flip(x, horizontal=1, vertical=1), fn.flip(x, horizontal=0, depthwise=1),
        fn.crop(x, {window}='pad', fill_values=5), fn.crop(x, {window}='trim_to_shape'),
        fn.crop(x, crop=[1, 1], dtype=types.FLOAT), fn.pad(x, align=8, axis_names='HW'),
    """
    assert_same(f"[{' '.join(calls.split())}]", **samples(layout, dtype))


@pytest.mark.parametrize(("dtype", "atol"), [("u1", 1), ("f4", 0.01)])
@pytest.mark.parametrize("layout", STACKS)
def test_stacks_are_resized_and_blurred(layout, dtype, atol):
    three = "D" in layout
    calls = f"""
        fn.resize(x, size={[5, 30, 41][1 - three :]}), fn.resize(x, resize_x=10, resize_y=-20),
        fn.resize(x, resize_longer=60), *fn.resize(x, size=9, save_attrs=True, max_size=8),
        fn.gaussian_blur(x, sigma={[0.6, 1.5, 1][1 - three :]}), fn.gaussian_blur(x, window_size=3),
    """
    assert_same(f"[{' '.join(calls.split())}]", atol=atol, **samples(layout, dtype))


@pytest.mark.parametrize("layout", STACKS)
def test_stacks_are_normalised(layout):
    others = layout.replace("C", "")
    moved = others.replace("D", "CD") if "D" in layout else others.replace("H", "CH")
    calls = f"""
        fn.crop_mirror_normalize(x, mean=[1, 2, 3], std=[50, 60, 70], mirror=1, crop=[9, 9],
            out_of_bounds_policy='pad', pad_output=True, output_layout='{moved}'),
        fn.crop_mirror_normalize(x, std=9, output_layout='{others}C'),
        fn.normalize(x, axis_names='{others}', epsilon=1),
    """
    assert_same(f"[{' '.join(calls.split())}]", atol=1e-4, **samples(layout))


@pytest.mark.parametrize("layout", ["HW", "HWC", "CHW", "FHWC", "FCHW"])
def test_histograms_are_equalised(layout):
    text = "[fn.equalize(x), fn.equalize(x // types.Constant(9, types.UINT8))]"
    assert_same(text, atol=1, **samples(layout))


@pytest.mark.parametrize("layout", ["HWC", "FHWC"])
def test_colours_and_jpeg_artefacts(layout):
    calls = [f"fn.jpeg_compression_distortion(x, quality={q})" for q in (-5, 50, 100)]
    assert_same(f"[{', '.join(calls)}]", **samples(layout))
    assert_same("[fn.brightness(x, brightness=1.3), fn.hsv(x, hue=9)]", atol=1, **samples(layout))
