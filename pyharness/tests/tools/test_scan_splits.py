"""`feedline scan` on several splits, and on folders without classes."""

import json
from pathlib import Path

import numpy as np
import pytest
from image_files import saved
from PIL import Image, ImageDraw, ImageOps
from test_scan import in_a_new_folder, pixel, read_back, scan, write  # noqa: F401

from feedline._tools.common.errors import CommandError

SAMPLE = Path(__file__).parents[3] / "fixtures/reports/scan-splits-v1.json"


def photograph(seed, size=(320, 240)):
    """Random, with less contrast at finer scales, as a photograph has."""
    dice = np.random.default_rng(seed)
    pixels = 128.0
    for cells, contrast in [(4, 0.5), (12, 0.3), (48, 0.15)]:
        layer = Image.fromarray(dice.integers(0, 256, (cells, cells, 3), np.uint8))
        pixels += (np.asarray(layer.resize(size)) - 128.0) * contrast
    return Image.fromarray(pixels.astype(np.uint8))


def leaks(*arguments):
    status = scan(*arguments, "--json=report.json").exit_code
    report = json.loads(Path("report.json").read_text())
    found = [
        (
            each["problem"],
            f"{each['split']}/{each['name']}",
            f"{each['same_as_split']}/{each['same_as']}",
        )
        for each in report["findings"]
        if "leak" in each["problem"]
    ]
    assert (status, report["verdict"]) == ((1, "fail") if found else (0, "pass"))
    return found


@pytest.fixture
def splits():
    write(
        {
            "train/cats/a b é.PGM": pixel(1),
            "train/cats/own.pgm": pixel(2),
            "train/dogs/1.pgm": pixel(3),
            "train/dogs/2.pgm": pixel(3),
            "train/dogs/slope.pgm": b"P5 2 2 255\n\0\x40\x80\xff",
            "val/cats/other name.pgm": pixel(3),
            "val/dogs/own.pgm": pixel(4),
            "val/dogs/tested.pgm": pixel(5),
            "test/1.pgm": pixel(1),
            "test/2.pgm": pixel(1),
            "test/3.pgm": pixel(5),
            "test/slope.pgm": b"P5\n# Saved again.\n2 2 255\n\0\x40\x80\xff",
        }
    )


def test_every_copy_in_every_pair_of_splits_is_named(splits):
    assert leaks("train", "val", "test") == [
        ("leak", "train/dogs/1.pgm", "val/cats/other name.pgm"),
        ("leak", "train/dogs/2.pgm", "val/cats/other name.pgm"),
        ("leak", "train/cats/a b é.PGM", "test/1.pgm"),
        ("leak", "train/cats/a b é.PGM", "test/2.pgm"),
        ("resaved-leak", "train/dogs/slope.pgm", "test/slope.pgm"),
        ("leak", "val/dogs/tested.pgm", "test/3.pgm"),
    ]
    got, wanted = (json.loads(path.read_text()) for path in (Path("report.json"), SAMPLE))
    assert got | {"feedline": ""} == wanted | {"feedline": ""}


def test_the_terminal_shows_each_split_and_how_much_has_leaked(splits):
    Path("test").rename("[b]\x1b\udce9")
    shown = scan("train", "val", "[b]\x1b\udce9").stdout
    assert "train: 5 samples, 5 errors, 1 warning." in shown
    assert r"[b]\x1b\xe9: 4 unlabelled samples, 0 errors, 1 warning." in shown
    assert "the same bytes as cats/other name.pgm in val" in shown
    assert "train has a copy of 1 of the 3 samples in val." in shown


def test_a_leak_stays_only_in_the_clean_list_of_its_last_split(splits):
    scan("train", "val", "test", "--clean-list=train.txt", "--clean-list=val.txt")
    assert read_back("train.txt") == [(pixel(2), 0)]
    assert read_back("val.txt") == [(pixel(3), 0), (pixel(4), 1)]
    assert leaks("train.txt", "val.txt", "test") == []
    assert "No leak was found" in scan("train.txt", "val.txt").stdout


def test_lists_and_coco_files_take_one_root_or_one_each(splits):
    coco = {"images": [{"id": 1, "file_name": "2.pgm"}], "annotations": [], "categories": []}
    write({"a.txt": b"dogs/1.pgm 0", "b.txt": b"dogs/1.pgm 7", "c.txt": b"cats/a b \xc3\xa9.PGM 0"})
    write({"c.json": json.dumps(coco).encode()})
    assert len(leaks("a.txt", "val", "b.txt", "--root=train")) == 3
    assert leaks("c.txt", "val", "c.json", "--root=train", "--root=test") == [
        ("leak", "c.txt/cats/a b é.PGM", "c.json/2.pgm")
    ]


def test_a_picture_saved_again_is_found_among_others():
    ways = [
        lambda image: saved(image, "PNG"),
        lambda image: saved(image, "JPEG", quality=30),
        lambda image: saved(image, "WEBP"),
        lambda image: saved(image.convert("L"), "JPEG"),
        lambda image: saved(image.convert("RGBA"), "TIFF"),
        lambda image: saved(image.resize((160, 120)), "JPEG"),
        lambda image: saved(image.resize((224, 224)), "JPEG"),
        lambda image: saved(image.resize((640, 480)), "JPEG"),
    ]
    # More than a look-up sees in one table, so that the keys have to be right.
    write({f"train/{n}": saved(photograph(n, (16, 16)), "BMP") for n in range(100, 1100)})
    write({f"val/{n}": saved(photograph(n, (16, 16)), "BMP") for n in range(1100, 2100)})
    for n, way in enumerate(ways):
        write(
            {f"train/{n}": saved(photograph(n), "JPEG", quality=90), f"val/{n}": way(photograph(n))}
        )
    assert leaks("train", "val") == [("resaved-leak", f"train/{n}", f"val/{n}") for n in range(8)]
    assert leaks("train", "val", "--exact") == []


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_copy_is_found_with_its_orientation_applied_or_lost(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    write({"a/turned.jpg": saved(photograph(0), "JPEG", exif=exif)})
    with Image.open("a/turned.jpg") as turned:
        write({"b/applied.png": saved(ImageOps.exif_transpose(turned), "PNG")})
    write({"b/lost.jpg": saved(photograph(0), "JPEG")})
    assert [each[2] for each in leaks("a", "b")] == ["b/applied.png", "b/lost.jpg"]


def frame(number):
    """Of a fixed camera, past which something small moves."""
    image = photograph(0)
    ImageDraw.Draw(image).circle((30 + 40 * number, 100), 4, "white")
    return image


def texture(number):
    """Faint, on the same background."""
    grain = np.random.default_rng(number).integers(0, 20, (60, 80, 1)).repeat(4, 0).repeat(4, 1)
    return Image.fromarray((np.asarray(photograph(0)) // 2 + grain).astype(np.uint8))


def tinted(number):
    """All have the same grey levels."""
    tint = np.array([30, -15, 0]) * (2 * number - 1)
    return Image.fromarray((np.asarray(photograph(0)) // 2 + 64 + tint).astype(np.uint8))


def stroke(number):
    image = Image.new("L", (224, 224))
    ImageDraw.Draw(image).line([(100, 30), (120 + 2 * number, 190)], 255, 24)
    return image.resize((28, 28))


def blank(number):
    return Image.new("L", (64, 64), 100 + number)


@pytest.mark.parametrize("draw", [frame, texture, tinted, stroke, blank])
def test_pictures_that_are_only_alike_are_no_leak(draw):
    write({f"{split}/1.png": saved(draw(number), "PNG") for number, split in enumerate("ab")})
    assert leaks("a", "b") == []


def test_a_flat_folder_has_samples_and_no_classes():
    write({"flat/a é.PGM": pixel(1), "flat/b": pixel(1), "flat/c.jpg": b"", "flat/d.pgm": pixel(2)})
    write(
        {
            "flat/.e.pgm": pixel(3),
            "flat/d.txt": pixel(4),
            "flat/README": b"-",
            "flat/boxes/d.txt": b"0",
        }
    )
    assert scan("flat", "--json=report.json", "--clean-list=flat/clean.txt").exit_code == 1
    report = json.loads(Path("report.json").read_text())
    assert (report["kind"], report["samples"]) == ("flat-folder", 4)
    assert [(each["problem"], each["name"]) for each in report["findings"]] == [
        ("unreadable", "c.jpg"),
        ("duplicate", "b"),
        ("left-out", "d.txt"),
    ]
    assert read_back("flat/clean.txt") == [(pixel(1), 0), (pixel(2), 0)]


def test_a_split_with_nothing_that_decodes_is_still_reported(splits):
    write({"broken/1.jpg": b"<html>"})
    assert "broken: 1 unlabelled sample, 1 error" in scan("train", "broken").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train val train/", "train and train are the same folder"),
        ("train link", "train and link are the same folder"),
        ("a.txt val/../a.txt", "are the same file"),
        ("train train/cats", "train/cats is inside train"),
        ("link/cats train", "link/cats is inside train"),
        ("val val/outside", "val/outside is inside val"),
        ("train nothing", "cannot open nothing"),
        ("train val --root=train", "its own root"),
        ("a.txt val --root=train --root=val", "once for each list"),
        ("train --clean-list=1 --clean-list=2", "at most once for each split"),
        ("train val --clean-list=1 --clean-list=1", "two reports would go there"),
        ("val a.txt --clean-list=a.txt", "it is the input a.txt"),
    ],
)
def test_a_mistake_is_one_sentence(splits, arguments, words):
    write({"a.txt": b"train/cats/own.pgm 0"})
    Path("link").symlink_to("train")
    Path("val/outside").symlink_to("../test")
    with pytest.raises(CommandError, match=words):
        scan(*arguments.split())
