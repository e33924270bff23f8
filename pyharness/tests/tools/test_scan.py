"""`feedline scan` on small data sets with one of everything wrong."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import failing_storage
import numpy as np
import pytest
from image_files import PICTURE, saved
from one_batch import noise
from PIL import Image
from typer.testing import CliRunner

import feedline as dali
from feedline import fn
from feedline._tools.cli import app
from feedline._tools.common.errors import CommandError

SAMPLE = Path(__file__).parents[3] / "fixtures/reports/scan-v1.json"
PIXEL_GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


def pixel(level):
    """Its bytes depend on no library's version."""
    return b"P5 1 1 255\n" + bytes([level])


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def scan(*arguments):
    return CliRunner().invoke(app, ["scan", *arguments], catch_exceptions=False)


def findings(*arguments, status):
    assert scan(*arguments, "--json=report.json").exit_code == status
    report = json.loads(Path("report.json").read_text())
    return [(each["problem"], each["name"], each["detail"]) for each in report["findings"]]


def read_back(file_list):
    pipe = dali.Pipeline(1, 1, None)
    pipe.set_outputs(*fn.readers.file(file_list=file_list, name="reader"))
    pipe.build()
    batches = [pipe.run() for _ in range(pipe.epoch_size("reader"))]
    return [(np.array(file[0]).tobytes(), np.array(label[0]).item()) for file, label in batches]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")


@pytest.fixture
def pets():
    write(
        {
            "pets/cats/a b é.pgm": pixel(1),
            "pets/cats/copy.pgm": pixel(1),
            "pets/cats/either.pgm": pixel(2),
            "pets/cats/half.pgm": b"P5 2 2 255\nab",
            "pets/cats/more/deep.pgm": pixel(3),
            "pets/cats/._litter.jpg": b"litter",
            "pets/cats/half.xml": saved(PICTURE, "PNG"),
            "pets/cats/notes.txt": b"P1 is the first priority",
            "pets/dogs/404.jpg": b"<html>",
            "pets/dogs/either.pgm": pixel(2),
            "pets/dogs/empty.jpg": b"",
            "pets/dogs/wagging.gif": PIXEL_GIF,
            "pets/fish/grey.JPG": pixel(4),
            "pets/stray": saved(PICTURE, "PNG"),
        }
    )
    Path("pets/eels").mkdir()
    Path("pets/fish/link.jpg").symlink_to("nowhere")
    Path("pets/fish/loop").symlink_to("..")


def test_the_json_is_that_of_the_sample(pets):
    assert scan("pets", "--json=report.json", "--threads=3").exit_code == 1
    got, wanted = (json.loads(path.read_text()) for path in (Path("report.json"), SAMPLE))
    assert got | {"feedline": ""} == wanted | {"feedline": ""}


@pytest.mark.parametrize("name", ["clean.txt", "pets/clean.txt"])
def test_a_clean_list_reads_back_with_the_same_labels(pets, name):
    assert f"Wrote {name}: 4 samples." in scan("pets", "--clean-list", name).output
    assert read_back(name) == [(pixel(1), 0), (pixel(3), 0), (PIXEL_GIF, 1), (pixel(4), 3)]
    assert Path(name).read_text().startswith("cats/" if "pets" in name else "/")
    assert [each[0] for each in findings(name, status=0)] == ["wrong-suffix", "empty-class"]


def test_a_list_is_told_by_content_and_may_have_a_root(pets):
    lines = "\ufeff{x}.pgm 0\r\n\r\ncats/copy.pgm\t1\r\ncats/copy.pgm 1\r\nfish/grey.JPG 5"
    write({"list.json": lines.encode()})
    assert findings("list.json", "--root=pets", status=1) == [
        ("missing", "{x}.pgm", "there is no such file"),
        ("duplicate", "cats/copy.pgm", "the same bytes as cats/copy.pgm"),
        ("wrong-suffix", "fish/grey.JPG", "it is PNM"),
        ("empty-class", "label 0", "none of its files decodes"),
        ("empty-class", "label 2", "no file has it; the next label in use is 5"),
    ]
    with pytest.raises(CommandError, match=r"none of the files in list\.json.*--root"):
        scan("list.json")


def test_coco():
    exif = Image.Exif()
    exif[0x0112] = 6
    write({"a.png": saved(PICTURE, "PNG"), "turned.jpg": saved(PICTURE, "JPEG", exif=exif)})
    boxes = [[0, 0, 61.01, 45], [60, 0, 2, 2], [1, -1, 2, 2]]
    coco = {
        "images": [
            {"id": number, "file_name": name, "width": 61, "height": 45}
            for number, name in [(9, "a.png"), (2, "turned.jpg"), (5, "gone.jpg")]
        ],
        "annotations": [{"image_id": 9, "category_id": 1, "bbox": box} for box in boxes],
        "categories": [{"id": 1}, {"id": 7}],
    }
    write({"coco.txt": json.dumps(coco, indent=1).encode()})
    assert findings("coco.txt", status=1) == [
        ("missing", "gone.jpg", "there is no such file"),
        ("wrong-size", "turned.jpg", "it is 45x61, but annotated as 61x45; was its EXIF "
         "orientation ignored?"),
        ("box-outside", "a.png", '"annotations"[1] is [60, 0, 2, 2], in an image of 61x45'),
        ("box-outside", "a.png", '"annotations"[2] is [1, -1, 2, 2], in an image of 61x45'),
        ("empty-class", "category 7", "no box has it"),
    ]  # fmt: skip
    with pytest.raises(CommandError, match="no label to list"):
        scan("coco.txt", "--clean-list=clean.txt")


def test_each_annotation_that_the_reader_refuses_is_an_error():
    good = {"image_id": 1, "category_id": 1, "bbox": [9, 9, 2, 2]}
    faults = [{}, {"image_id": 2, "id": 7}, {"bbox": [9, 9, -2, 2]}, {"category_id": 3}]
    coco = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1}]}
    coco["annotations"] = [good | fault for fault in faults]
    write({"a.png": saved(PICTURE, "PNG"), "coco.json": json.dumps(coco).encode()})
    assert [(*each[:2], each[2].split(";")[0]) for each in findings("coco.json", status=1)] == [
        ("bad-annotation", '"annotations"[1], id 7', "no image has the id 2"),
        ("bad-annotation", '"annotations"[2]', "its size is -2x2"),
        ("bad-annotation", '"annotations"[3]', "no category has the id 3"),
    ]


def test_a_failure_of_the_storage_ends_the_scan_and_blames_no_file(tmp_path):
    write({"set/a/1.pgm": pixel(1), "set/a/lost.pgm": pixel(2)})
    command = [sys.executable, "-m", "feedline", "scan", "set", "--clean-list=clean.txt"]
    environment = failing_storage.environment(tmp_path)
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 2
    assert "lost.pgm: Input/output error" in result.stderr
    assert not Path("clean.txt").exists()


def test_the_whole_image_is_decoded_within_the_limit():
    jpeg = saved(PICTURE, "JPEG")
    write({"set/a/hole.jpg": jpeg[:-60] + jpeg[-2:], "set/a/whole.jpg": jpeg})
    assert [each[:2] for each in findings("set", status=1)] == [("unreadable", "a/hole.jpg")]
    assert "61x45" in findings("set", "--max-pixels=9", status=1)[1][2]


def test_the_table_is_bounded_and_names_stay_text():
    write({f"set/[red]\x1b[2J\n\udce9/{number}.jpg": b"" for number in range(500)})
    result = scan("set")
    assert r"[red]\x1b[2J\n\xe9/0.jpg" in result.stdout
    assert "and 490 more" in result.stdout
    assert "500 errors, 1 warning." in result.stdout
    assert len(result.stdout.splitlines()) < 20
    assert not result.stderr


@pytest.mark.parametrize("name", ["a/line\nbreak.pgm", " a/space.pgm", "\ufeffa/mark.pgm"])
def test_a_name_that_no_list_can_hold_leaves_the_old_list(name):
    write({name: pixel(1), "clean.txt": b"old"})
    with pytest.raises(CommandError, match="cannot hold the name"):
        scan(".", "--clean-list=clean.txt")
    assert Path("clean.txt").read_bytes() == b"old"
    assert len(os.listdir()) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nothing", "cannot open nothing"),
        ("pets/eels", "a folder of images for each class"),
        ("pets/stray", "is one image"),
        ("pets/cats/notes.txt", "line 1"),
        ("pets --root=pets", "its own root"),
        ("list.txt --clean-list=./list.txt", "it is the input list.txt"),
        ("list.txt --json=pets/../list.txt", "it is the input list.txt"),
        ("pets --clean-list=pets/cats/copy.pgm", "it is an image"),
        ("pets --clean-list=no/clean.txt", "cannot write no/clean.txt"),
        ("pets --clean-list=out --json=out", "two reports would go there"),
    ],
)
def test_a_mistake_is_one_sentence(pets, arguments, words):
    write({"list.txt": b"pets/cats/copy.pgm 0"})
    with pytest.raises(CommandError, match=words):
        scan(*arguments.split())


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_ends_the_scan():
    write({"a.png": saved(Image.fromarray(noise(1000, 1000)), "PNG")})
    write({"hours.txt": b"a.png 0\n" * 1_000_000})
    screen, terminal = pty.openpty()
    command = ["env", "--default-signal=INT"]  # A shell's background job ignores it.
    command += [sys.executable, "-m", "feedline", "scan", "hours.txt", "--threads=1"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"/1000000" not in shown:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
            os.close(screen)
