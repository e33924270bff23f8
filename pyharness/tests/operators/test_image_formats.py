"""Files as they are: every variety of every format, whole and damaged."""

import io
import struct

import numpy as np
import pytest
from image_files import KINDS, PICTURE, png, png_chunk, saved, tiled_tiff
from one_batch import apply, difference, noise
from PIL import Image, ImageOps

import feedline as dali
from feedline import fn, types

TRANSLUCENT = Image.merge("RGBA", [*PICTURE.split(), PICTURE.convert("L")])
INKS = Image.merge("CMYK", TRANSLUCENT.split())
ANIMATED = {"save_all": True, "append_images": [PICTURE.rotate(90), PICTURE.rotate(180)]}


@pytest.fixture(autouse=True)
def no_library_prints(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def decoded(file, **arguments):
    return apply(fn.decoders.image, np.frombuffer(file, np.uint8), **arguments)


def own_channels(file):
    return decoded(file, output_type=types.ANY_DATA)


def assert_as_in_pillow(file, tolerance=0):
    wanted = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGBA")
    assert difference(decoded(file), np.array(wanted)[..., :3]).max() <= tolerance
    if wanted.getextrema()[3][0] < 255:
        np.testing.assert_array_equal(own_channels(file)[..., -1], wanted.getchannel("A"))


def random_levels(channels, depth):
    levels = np.random.default_rng(0).integers(0, 2**depth, (21, 37, channels))
    return levels.astype(np.uint16 if depth == 16 else np.uint8)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [("BMP", mode, {}) for mode in ["1", "L", "P", "RGB"]]
    + [("PPM", mode, {}) for mode in ["1", "L", "RGB"]]
    + [("TIFF", mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]]
    + [("TIFF", "RGB", {"compression": name}) for name in ["tiff_lzw", "packbits", "jpeg"]]
    + [("TIFF", "RGB", {"compression": "tiff_adobe_deflate", "strip_size": 2000})]
    + [("TIFF", "1", {"compression": "group4"}), ("TIFF", "RGB", ANIMATED)]
    + [("WEBP", mode, {"lossless": flag}) for mode in ["RGB", "RGBA"] for flag in [False, True]]
    + [("WEBP", "RGB", ANIMATED), ("GIF", "RGB", ANIMATED), ("GIF", "L", {"interlace": False})]
    + [("GIF", "P", {"transparency": 100, "comment": "hello"}), ("PNG", "RGB", ANIMATED)]
    + [("JPEG", "RGB", {"restart_marker_blocks": 2}), ("JPEG", "RGB", {"keep_rgb": True})],
)
def test_a_file_decodes_as_in_pillow(kind, mode, options):
    file = saved(TRANSLUCENT.convert(mode), kind, **options)
    assert_as_in_pillow(file)
    np.testing.assert_array_equal(decoded(file + b"trailing" * 9), decoded(file))


@pytest.mark.parametrize("kind", KINDS)
def test_one_pixel(kind):
    assert_as_in_pillow(saved(PICTURE.resize((1, 1)), kind))


@pytest.mark.parametrize("kind", KINDS)
def test_a_fused_crop_and_resize_is_that_of_the_whole(kind):
    def corner(image):
        return fn.resize(fn.crop(image, crop=[20, 30], crop_pos_x=1.0), size=[9, 14])

    file = saved(PICTURE, kind)
    fused = apply(lambda data: corner(fn.decoders.image(data)), np.frombuffer(file, np.uint8))
    assert difference(fused, apply(corner, decoded(file), "HWC")).max() <= 1


@pytest.mark.parametrize(
    ("written", "factors"), [("4:2:2", 0x12), ("4:2:0", 0x41), ("4:2:0", 0x14)]
)
def test_jpeg_subsamplings_that_pillow_only_reads(written, factors):
    """With as many blocks to a unit the stream stays valid, though the picture is scrambled."""
    file = bytearray(saved(PICTURE.resize((64, 64)), "JPEG", subsampling=written))
    file[file.index(b"\xff\xc0") + 11] = factors
    assert_as_in_pillow(file)


def test_inks():
    cmyk = saved(INKS, "JPEG")
    transform = cmyk.index(b"Adobe") + 11
    ycck = cmyk[:transform] + b"\2" + cmyk[transform + 1 :]
    for file in [cmyk, ycck, cmyk.replace(b"Adobe", b"Other"), saved(INKS, "TIFF")]:
        assert_as_in_pillow(file, tolerance=1)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("color_type", "channels", "depth"),
    [(0, 1, depth) for depth in [1, 2, 4, 8, 16]]
    + [(*kind, depth) for kind in [(2, 3), (4, 2), (6, 4)] for depth in [8, 16]],
)
def test_png_of_every_colour_type_and_depth(color_type, channels, depth, interlaced):
    levels = random_levels(channels, depth)
    wanted = levels >> 8 if depth == 16 else levels * (255 // (2**depth - 1))
    np.testing.assert_array_equal(own_channels(png(levels, color_type, depth, interlaced)), wanted)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_png_with_a_palette(depth, interlaced):
    colors = png_chunk(b"PLTE", noise(1, 2**depth).tobytes()) + png_chunk(b"tRNS", b"\x80")
    assert_as_in_pillow(png(random_levels(1, depth), 3, depth, interlaced, colors))


def test_png_with_one_transparent_colour():
    assert_as_in_pillow(saved(PICTURE, "PNG", transparency=PICTURE.getpixel((3, 4))))


@pytest.mark.parametrize(("order", "planar"), [("<", False), (">", False), ("<", True)])
@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_tiff_in_tiles(channels, depth, order, planar):
    levels = random_levels(channels, depth)
    got = own_channels(tiled_tiff(levels, order, planar))
    np.testing.assert_array_equal(got, levels >> (depth - 8))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [("WEBP", "RGB", {"lossless": True}), ("TIFF", "P", {}), ("TIFF", "RGB", {"big_tiff": True})],
)
def test_orientation(kind, mode, options, orientation):
    image = PICTURE.convert(mode)
    image.getexif()[0x0112] = orientation
    file = saved(image, kind, exif=image.getexif(), **options)
    np.testing.assert_array_equal(decoded(file), ImageOps.exif_transpose(image).convert("RGB"))
    np.testing.assert_array_equal(decoded(file, adjust_orientation=False), image.convert("RGB"))


@pytest.mark.parametrize(
    ("file", "wanted"),
    [
        (b"P1\n# a comment\n2 1\n0 1\n", [255, 0]),
        (b"P2\r\n2 1\r\n15\r\n1 15\r\n", [17, 255]),
        (b"P3 1 1 255 1 2 3\n", [1, 2, 3]),
        (b"P4 2 2\n\x80\x7f", [0, 255, 255, 0]),
        (b"P5 2 1 65535\n\x80\x80\x01\x00", [128, 1]),
        (b"P6 1 1 3\n\0\1\3", [0, 85, 255]),
    ],
)
def test_pnm_in_text_and_with_any_maximum(file, wanted):
    assert own_channels(file).ravel().tolist() == wanted


def test_bmp_with_the_top_row_first():
    file = saved(PICTURE, "BMP")
    assert_as_in_pillow(file[:22] + struct.pack("<i", -PICTURE.height) + file[26:])


def test_a_first_frame_that_covers_part_of_the_canvas():
    gif = saved(PICTURE, "GIF")
    assert_as_in_pillow(gif[:6] + struct.pack("<HH", 70, 50) + gif[10:])
    frames = [Image.new("RGBA", (80, 60)) for _ in range(2)]
    frames[0].paste(PICTURE, (10, 6))
    assert_as_in_pillow(saved(frames[0], "WEBP", save_all=True, append_images=frames[1:]))


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [(kind, "RGB", {}) for kind in KINDS]
    + [("GIF", "RGB", ANIMATED), ("WEBP", "RGB", ANIMATED), ("WEBP", "RGB", {"lossless": True})]
    + [("TIFF", "P", {}), ("TIFF", "P", {"compression": "tiff_lzw"}), ("PPM", "1", {})]
    + [("BMP", "1", {}), ("JPEG", "RGB", {"comment": saved(PICTURE.resize((8, 8)), "JPEG")})],
)
def test_a_file_cut_anywhere_is_an_error_whatever_the_region(kind, mode, options):
    file = saved(PICTURE.convert(mode), kind, **options)
    for size in np.linspace(24, len(file) - 24, 12, dtype=int):
        with pytest.raises(RuntimeError, match=f"cut off after {size} bytes"):
            apply(fn.decoders.image_slice, np.frombuffer(file[:size], "u1"), end=[1, 1])


def with_too_few_rows(file):
    height = file.index(b"\xff\xc0") + 5
    return file[:height] + b"\0\x08" + file[height + 2 :]


def with_a_hole(file):
    return file[:100] + b"\xff\xd9" * 100 + file[300:]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html><title>404</title>", "<!DOCTYPE html>"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "it is HEIC, which is not supported"),
        (b"\0\0\0\x1cftypavif\0\0\0\0", "AVIF: it is cut off"),
        (b"\0\0\0\x0cjP  \r\n\x87\n", "JPEG 2000: it is cut off"),
        (b"\xff\x0a\xfa\x7f", "it is JPEG XL"),
        (b"P2 2 1 255 1 x\n", "PNM.*where a number belongs"),
        (b"P2 2 1 255 1 25", "cut off"),
        (b"P1 2 1 02", "neither 0 nor 1"),
        (b"P5 1 1 3\n\4", "above its maximum"),
        (b"P5 1 1 0\n\0", "maximum is not from 1"),
        (b"P5 0 1 255\n", "no pixels"),
        (b"P5 99999999999 1 255\n", "too large"),
        (b"P2 2 2 255 100 200 ", "cut off"),
        (saved(PICTURE.convert("F"), "TIFF"), "not unsigned integers"),
        (tiled_tiff(noise(5, 5, 7)), "7 channels"),
        (with_a_hole(saved(PICTURE, "PNG")), "PNG"),
        (with_a_hole(saved(PICTURE, "TIFF", compression="tiff_adobe_deflate")), "TIFF"),
        (with_a_hole(saved(PICTURE, "TIFF", compression="jpeg")), "TIFF"),
        (with_too_few_rows(saved(PICTURE, "TIFF", compression="jpeg")), "Improper JPEG strip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_the_file_and_the_cause(tmp_path, file, words):
    (tmp_path / "cat.jpg").write_bytes(file)
    pipe = dali.Pipeline(1, 1, None)
    pipe.set_outputs(fn.decoders.image(fn.readers.file(files=[str(tmp_path / "cat.jpg")])[0]))
    with pytest.raises(RuntimeError, match=rf"cat\.jpg.*{words}"):
        pipe.run()
