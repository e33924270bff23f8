"""The decoders against Pillow, on generated files."""

import io

import numpy as np
import pytest
from image_files import PICTURE, saved
from one_batch import apply, difference, noise, run_batch
from PIL import Image, ImageOps

from feedline import fn, types


def encoded(image, kind, **options):
    return np.frombuffer(saved(image, kind, **options), np.uint8)


def opened(file):
    return Image.open(io.BytesIO(file))


def decoded(file, **arguments):
    return apply(fn.decoders.image, file, **arguments)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    ("mode", "subsampling"), [("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0), ("CMYK", 0)]
)
def test_jpeg_decodes_as_in_pillow(mode, subsampling, progressive):
    image = PICTURE.convert(mode)
    if mode == "CMYK":  # Pillow's conversion leaves black unused.
        image = Image.merge(mode, [*image.split()[:3], PICTURE.convert("L")])
    file = encoded(image, "JPEG", subsampling=subsampling, progressive=progressive)
    assert difference(decoded(file), opened(file).convert("RGB")).max() <= (mode == "CMYK")


@pytest.mark.parametrize(
    ("mode", "options"),
    [(mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]]
    + [("P", {"bits": 2}), ("P", {"transparency": 0})],
)
def test_png_decodes_as_in_pillow(mode, options):
    file = encoded(PICTURE.convert(mode), "PNG", **options)
    assert difference(decoded(file), opened(file).convert("RGB")).max() == 0


def test_sixteen_bits_are_scaled_to_eight():
    levels = noise(5, 7, 1)
    file = encoded(Image.fromarray(levels[..., 0].astype(np.uint16) * 257), "PNG")
    np.testing.assert_array_equal(decoded(file, output_type=types.GRAY), levels)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_colour_spaces(kind):
    file = encoded(PICTURE, kind, quality=95, subsampling=0)
    rgb = opened(file)
    np.testing.assert_array_equal(decoded(file, output_type=types.BGR), np.array(rgb)[..., ::-1])
    assert difference(decoded(file, output_type=types.GRAY)[..., 0], rgb.convert("L")).mean() < 0.2
    full_range = np.array(rgb.convert("YCbCr"), float)
    studio = (full_range - [0, 128, 128]) * [219, 224, 224] / 255 + [16, 128, 128]
    assert difference(decoded(file, output_type=types.YCbCr), studio).max() < 2


def test_any_data_keeps_alpha():
    pixels = noise(5, 7, 4)
    file = encoded(Image.fromarray(pixels), "PNG")
    np.testing.assert_array_equal(decoded(file, output_type=types.ANY_DATA), pixels)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_also_to_a_fused_crop(orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encoded(PICTURE, kind, exif=exif)
    upright = np.array(ImageOps.exif_transpose(opened(file)))

    def corner(data):
        return fn.crop(fn.decoders.image(data), crop=[20, 30], crop_pos_x=0.0, crop_pos_y=1.0)

    np.testing.assert_array_equal(decoded(file), upright)
    np.testing.assert_array_equal(apply(corner, file), upright[-20:, :30])
    np.testing.assert_array_equal(decoded(file, adjust_orientation=False), opened(file))


@pytest.mark.parametrize("color", ["RGB", "BGR", "GRAY"])
@pytest.mark.parametrize(("mode", "kind"), [("L", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG")])
def test_a_fused_resize_reads_any_arrangement_of_channels(mode, kind, color):
    file = encoded(PICTURE.convert(mode), kind)
    output_type = getattr(types, color)

    def fused(data):
        return fn.resize(fn.decoders.image(data, output_type=output_type), size=[30, 40])

    wanted = apply(fn.resize, decoded(file, output_type=output_type), size=[30, 40])
    np.testing.assert_array_equal(apply(fused, file), wanted)


def test_a_random_crop_is_a_window_of_the_image():
    x, y = np.meshgrid(np.arange(200, dtype=np.uint8), np.arange(150, dtype=np.uint8))
    pixels = np.dstack([x, y, x ^ y])
    ranges = {"random_area": [0.1, 0.3], "random_aspect_ratio": [0.5, 2.0]}
    (batch,) = run_batch(
        lambda data: fn.decoders.image_random_crop(data, **ranges),
        [encoded(Image.fromarray(pixels), "PNG")] * 300,
    )
    windows = []
    for window in map(np.array, batch):
        (left, top), (height, width) = window[0, 0, :2].tolist(), window.shape[:2]
        np.testing.assert_array_equal(window, pixels[top : top + height, left : left + width])
        windows.append((width * height / 30000, np.log2(width / height), left / (200 - width)))
    np.testing.assert_allclose(np.min(windows, 0), [0.1, -1, 0], atol=0.04)
    np.testing.assert_allclose(np.max(windows, 0), [0.3, 1, 1], atol=0.04)
    np.testing.assert_allclose(np.mean(windows, 0), [0.2, 0, 0.5], atol=0.07)


@pytest.mark.parametrize(
    ("file", "arguments", "message"),
    [
        (encoded(PICTURE, "JPEG")[:-100], {}, "JPEG: it is cut off"),
        (encoded(PICTURE, "PNG")[:-100], {}, "PNG: it is cut off"),
        (encoded(PICTURE, "PCX"), {}, "not as a JPEG, PNG"),
        (encoded(PICTURE, "PNG"), {"max_pixels": 1000}, "61x45.*max_pixels"),
        (np.array(PICTURE), {}, "1-D uint8"),
    ],
)
def test_a_bad_file_is_an_error(file, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        decoded(file, **arguments)


def test_a_bad_index_setting_is_not_blamed_on_a_sample(monkeypatch):
    monkeypatch.setenv("FEEDLINE_JPEG_INDEX_MB", "1GB")
    with pytest.raises(
        RuntimeError, match="FEEDLINE_JPEG_INDEX_MB must be a whole number"
    ) as error:
        decoded(encoded(Image.new("RGB", (8, 8)), "PNG"))
    assert "sample" not in str(error.value)
