"""AVIF, JPEG 2000, the rarer kinds of BMP, depths beyond 8 bits, and masks."""

import io
import json
import re
import struct

import numpy as np
import pytest
from dali_oracle import assert_same, ours
from image_files import PICTURE, png, saved
from PIL import Image, ImageOps
from pycocotools import mask as coco_masks


def encoded(*files):
    return [np.frombuffer(file, "u1") for file in files]


def decoded(file, call="image(x)"):
    return ours(f"fn.decoders.{call}", x=encoded(file))[0].samples[0]


def by_pillow(file, mode="RGB"):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert(mode), int)


@pytest.mark.parametrize(
    ("kind", "mode", "options", "bound"),
    [
        ("JPEG2000", "RGB", {}, 0),
        ("JPEG2000", "L", {"no_jp2": True}, 0),
        ("JPEG2000", "RGBA", {"irreversible": True, "tile_size": (32, 32)}, 1),
        ("JPEG2000", "YCbCr", {}, 1),
        ("AVIF", "RGB", {"subsampling": "4:4:4"}, 2),
        ("AVIF", "RGBA", {"subsampling": "4:4:4"}, 2),
        ("AVIF", "L", {"subsampling": "4:0:0"}, 1),
    ],
)
def test_the_newer_formats_are_pillows_and_are_never_cut_short(kind, mode, options, bound):
    file = saved(PICTURE.convert(mode), kind, **options)
    assert np.abs(decoded(file) - by_pillow(file)).max() <= bound
    part = decoded(file, "image_slice(x, start=[3, 5], shape=[9, 8])")
    np.testing.assert_array_equal(part, decoded(file)[5:13, 3:12])
    for end in range(16, len(file) - 2, len(file) // 40):
        with pytest.raises(RuntimeError, match="cannot decode"):
            decoded(file[:end])


def test_a_jpeg_2000_with_a_part_missing_is_refused():
    file = saved(PICTURE, "JPEG2000", tile_size=(32, 32), no_jp2=True)
    tiles = [match.start() for match in re.finditer(b"\xff\x90\0\x0a", file)]
    for damaged, words in [
        (file[:-40] + bytes(40), "cut off"),
        (file[: tiles[1]] + file[tiles[2] :], "a tile is missing"),
        (file[: tiles[3]] + file[-2:], "a tile is missing"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            decoded(damaged)


def test_a_jpeg_2000_may_have_a_palette():
    def box(kind, data):
        return struct.pack(">I", len(data) + 8) + kind + data

    indices, colours = np.uint8([[0, 1], [2, 1]]), np.uint8([[0, 0, 0], [128, 0, 0], [0, 200, 9]])
    header = box(b"ihdr", struct.pack(">IIHBBBB", 2, 2, 1, 7, 7, 0, 0))
    header += box(b"colr", b"\1\0\0\0\0\0\x10") + box(b"pclr", b"\0\3\3\7\7\7" + colours.tobytes())
    header += box(b"cmap", b"\0\0\1\0\0\0\1\1\0\0\1\2")
    file = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ") + box(b"jp2h", header)
    file += box(b"jp2c", saved(Image.fromarray(indices), "JPEG2000", no_jp2=True))
    for call in "image(x)", "image(x, output_type=types.ANY_DATA)":
        np.testing.assert_array_equal(decoded(file, call), colours[indices])
    np.testing.assert_array_equal(decoded(file, "mask(x)"), indices[..., None])


def test_a_grey_avif_has_one_channel():
    file = saved(PICTURE.convert("L"), "AVIF", subsampling="4:0:0")
    np.testing.assert_array_equal(decoded(file, "mask(x)"), decoded(file)[..., :1])


@pytest.mark.parametrize("code", range(1, 9))
def test_an_avif_is_turned_upright(code):
    (exif := Image.Exif())[0x112] = code
    file = saved(PICTURE, "AVIF", exif=exif, subsampling="4:4:4")
    assert np.abs(decoded(file) - by_pillow(file)).max() <= 2


def bmp(pixels, bits, coding=0, header=40, extra=b"", size=(4, 3)):
    info = struct.pack("<IiiHHI", header, *size, 1, bits, coding).ljust(min(header, 40), b"\0")
    if header == 12:
        info = struct.pack("<IHHHH", 12, *size, 1, bits)
    info = (info[:header] + extra).ljust(header, b"\0")
    return b"BM" + struct.pack("<III", 0, 0, 14 + len(info)) + info + pixels


GREYS = [bytes([level, level + 1, level + 2]) for level in range(0, 160, 10)]
PALETTE, NOISE = b"\0".join(GREYS) + b"\0", np.random.default_rng(0).bytes(48)
INDICES = bytes(value % 16 for value in NOISE)


@pytest.mark.parametrize(
    "file",
    [
        bmp(b"\4\1\0\0\0\3\2\3\4\0\1\5\0\0\2\6\2\7\0\1", 8, 1, extra=PALETTE),
        bmp(b"\4\x12\0\0\0\4\x34\x56\0\0\3\x78\1\x90\0\1", 4, 2, extra=PALETTE),
        bmp(INDICES, 8, header=12, extra=b"".join(GREYS)),
        bmp(NOISE, 4, header=64, extra=bytes(24) + PALETTE),
        bmp(NOISE, 24, extra=PALETTE, size=(4, -3)),
        bmp(NOISE, 16),
        bmp(NOISE, 16, 3, extra=struct.pack("<III", 0xF800, 0x7E0, 0x1F)),
        bmp(NOISE, 32, 3, 56, struct.pack("<IIII", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
    ],
    ids=range(8),
)
def test_each_kind_of_bmp_is_pillows(file):
    np.testing.assert_array_equal(decoded(file), by_pillow(file))
    with pytest.raises(RuntimeError, match="cut off"):
        decoded(file[: struct.unpack_from("<I", file, 10)[0] + 7])


def test_a_bmps_runs_may_jump():
    file = bmp(b"\1\5\0\2\2\1\1\6\0\1", 8, 1, extra=PALETTE)
    assert decoded(file, "mask(x)")[..., 0].tolist() == [[0] * 4, [0, 0, 0, 6], [5, 0, 0, 0]]


LEVELS = np.array([[0, 1, 2, 255], [256, 300, 40000, 65535]], "u2")


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM", "JPEG2000"])
def test_sixteen_bits_are_kept(kind):
    file = saved(Image.fromarray(LEVELS), kind)
    np.testing.assert_array_equal(
        decoded(file, "mask(x)"), LEVELS[..., None].astype("i4"), strict=True
    )
    np.testing.assert_array_equal(decoded(file, "image(x, dtype=types.UINT16)")[..., 2], LEVELS)
    with pytest.raises(RuntimeError, match="the value 256, which no uint8 holds"):
        decoded(file, "mask(x, dtype=types.UINT8)")


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "GIF"])
def test_a_mask_is_its_palettes_indices(kind):
    mask = Image.fromarray(indices := np.array([[0, 1, 2], [3, 2, 255]], "u1"), "P")
    mask.putpalette(np.random.default_rng(0).bytes(768))
    np.testing.assert_array_equal(
        decoded(saved(mask, kind, optimize=False), "mask(x)")[..., 0], indices
    )


def test_a_masks_few_bits_are_not_scaled():
    levels = np.array([[[0], [1], [3]]])
    np.testing.assert_array_equal(decoded(png(levels, 0, 2), "mask(x)"), levels)


@pytest.mark.peers
@pytest.mark.parametrize("space", ["RGB", "BGR", "GRAY", "YCbCr", "ANY_DATA"])
@pytest.mark.parametrize(("dtype", "level"), [("UINT16", 257), ("INT16", 129), ("FLOAT", 1 / 255)])
def test_other_types_are_dalis(dtype, level, space):
    deep = png(np.random.default_rng(0).integers(0, 65536, (5, 7, 3)), 2, 16)
    files = encoded(deep, saved(PICTURE, "PNG"), saved(PICTURE, "JPEG2000"), saved(PICTURE, "JPEG"))
    text = f"fn.decoders.image(x, dtype=types.{dtype}, output_type=types.{space})"
    assert_same(text, atol=level * (1.01 if space in ("GRAY", "YCbCr") else 0.01), x=files)


@pytest.mark.peers
def test_shapes_and_central_crops_are_dalis():
    files = encoded(*(saved(PICTURE.convert(m), k) for m, k in [("L", "JPEG"), ("RGBA", "PNG")]))
    calls = [f"fn.peek_image_shape(x, image_type=types.{s})" for s in ("RGB", "GRAY", "ANY_DATA")]
    calls += ["fn.decoders.image_crop(x, crop=[9, 20], crop_pos_x=0.9, use_fast_idct=False)"]
    assert_same(f"[{', '.join(calls)}]", x=files)


@pytest.fixture
def coco(tmp_path):
    """A graph, and for each image the annotations' labels and pycocotools' masks."""
    dice, images, annotations, wanted = np.random.default_rng(0), [], [], []
    for image in range(12):
        (tmp_path / f"{image}.png").write_bytes(saved(PICTURE, "PNG"))
        images.append({"id": image, "file_name": f"{image}.png", "height": 45, "width": 61})
        wanted.append(np.zeros((45, 61), "i4"))
        for number in range(1 + image % 3 + 2 * (image > 8)):
            outline = [
                (dice.integers(-40, 280, 2 * n) / 4).tolist() for n in (3, 6)[: 1 + image % 2]
            ]
            runs = coco_masks.merge(coco_masks.frPyObjects(outline, 45, 61))
            pixels, label = coco_masks.decode(runs), (image + 2 * number) % 3 + 1
            ends = np.flatnonzero(np.diff([0, *pixels.T.ravel(), 2]))
            forms = outline, runs | {"counts": runs["counts"].decode()}
            forms += (runs | {"counts": np.diff([0, *ends]).tolist()},)
            entry = {"image_id": image, "category_id": label, "bbox": [1, 1, 5, 5], "iscrowd": 0}
            annotations.append(entry | {"segmentation": forms[(image // 4 + number) % 3]})
            wanted[-1] = np.maximum(wanted[-1], pixels * label)
    whole = {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": n} for n in (1, 2, 3)],
    }
    (tmp_path / "a.json").write_text(json.dumps(whole))
    place = f"file_root='{tmp_path}', annotations_file='{tmp_path}/a.json'"
    return f"fn.readers.coco({place}, pixelwise_masks=True, image_ids=True)", wanted


def test_cocos_masks_are_pycocotools(coco):
    text, wanted = coco
    np.testing.assert_array_equal(np.array(ours(text, batch_size=12)[3].samples)[..., 0], wanted)


@pytest.mark.peers
def test_cocos_masks_are_dalis(coco):
    # In the later images two objects share a label, and DALI loses one that is given as runs.
    assert_same(coco[0], batch_size=9)
