"""`feedline scan` on shards and URLs."""

import gzip
import json
from pathlib import Path

import file_server
import pytest
from image_files import saved
from one_batch import noise
from PIL import Image
from shard_files import write_recordio, write_tar, write_tfrecord
from typer.testing import CliRunner

from feedline._tools.cli import app

GOOD, OTHER = (saved(Image.fromarray(noise(40, width)), "JPEG") for width in (40, 48))
WRITERS = {
    "tar": lambda path, files: write_tar(path, {f"{n}.JPG": f for n, f in enumerate(files)}),
    "tfrecord": lambda path, files: write_tfrecord(path, [{"image/encoded": f} for f in files]),
    "recordio": lambda path, files: write_recordio(path, [(file, 0) for file in files]),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")


def scan(*arguments):
    return CliRunner().invoke(app, ["scan", *arguments], catch_exceptions=False)


def findings(*arguments):
    assert scan(*arguments, "--json", "report.json").exit_code == 1
    found = json.loads(Path("report.json").read_text())["findings"]
    return {(each["problem"], each["name"]) for each in found}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_shards_bad_and_leaked_samples_are_named(kind):
    for name, files in ("a0", [GOOD, GOOD[:-200]]), ("a1", [OTHER, GOOD]), ("val", [OTHER]):
        WRITERS[kind](Path(name), files)
    assert findings("a{0..1}", "val") == {
        ("cut-off", "a0, sample 1"),
        ("duplicate", "a1, sample 1"),
        ("leak", "a1, sample 0"),
    }
    with pytest.raises(Exception, match="leave out its --clean-list"):
        scan("val", "--clean-list", "list.txt")


def test_the_image_may_have_another_name():
    write_tfrecord(Path("a"), [{"jpeg": GOOD}])
    assert findings("a") == {("unreadable", "a, sample 0")}
    assert scan("a", "--image", "jpeg").exit_code == 0


def test_a_compressed_shard_is_refused_with_the_command():
    Path("a.tgz").write_bytes(gzip.compress(Path(WRITERS["tar"]("a", [GOOD])).read_bytes()))
    with pytest.raises(Exception, match="gzip -dc"):
        scan("a.tgz")


def test_a_servers_list_and_shards_are_scanned_and_its_signature_is_kept_out(tmp_path):
    Path("é 1.jpg").write_bytes(GOOD)
    Path("2.jpg").write_bytes(b"text")
    Path("list.txt").write_text("é 1.jpg 0\n2.jpg 0\n3.jpg 0\n")
    WRITERS["tar"]("val.tar", [GOOD])
    with file_server.serving(tmp_path) as server:
        splits = [f"{server.url}/{name}?key=secret" for name in ("list.txt", "val.tar")]
        wanted = {("leak", "é 1.jpg"), ("unreadable", "2.jpg"), ("missing", "3.jpg")}
        assert findings(*splits) == wanted
        printed = scan(splits[0], "--clean-list", "clean.txt").output + scan(*splits).output
    assert "secret" not in printed + Path("report.json").read_text()
    assert Path("clean.txt").read_text() == f"{server.url}/%C3%A9%201.jpg 0\n"
