import os
import re
import subprocess
import sys

import numpy as np
import pytest
from image_files import KINDS, PICTURE, saved
from pipelines import flat, id_reader, pipeline

from feedline import fn


def write(root, *names):
    """Each file holds its own name."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


def read_all(**arguments):
    pipe = pipeline(fn.readers.file(name="Reader", **arguments), batch_size=1)
    batches = [pipe.run() for _ in range(pipe.epoch_size("Reader"))]
    return [(os.fsdecode(data.at(0).tobytes()), *flat(label)) for data, label in batches]


def test_folders_are_labelled_in_byte_order_counting_empty_ones(tmp_path):
    write(tmp_path, "b/2.JPG", "b/10.png", "B/x.jpg", "10/x.jpeg", "9/notes.txt", "top.jpg")
    write(tmp_path, "b/deep/x.jpg", "é/\udcff.jpg")
    assert read_all(file_root=tmp_path) == [
        ("10/x.jpeg", 0),
        ("B/x.jpg", 2),
        ("b/10.png", 3),
        ("b/2.JPG", 3),
        ("b/deep/x.jpg", 3),
        ("é/\udcff.jpg", 4),
    ]
    assert read_all(file_root=tmp_path, dir_filters="9", file_filters="*.txt") == [
        ("9/notes.txt", 0)
    ]
    assert read_all(file_root=tmp_path, file_filters=["*.JPG"], case_sensitive_filter=True) == [
        ("b/2.JPG", 3)
    ]


def test_subfolders_are_read_in_image_folders_order(tmp_path):
    write(tmp_path, "a/z.jpg", "a/b/c/1.jpg", "a/b c/1.jpg", "a/b/2.jpg", "a/d.jpg/1.png")
    write(tmp_path, "b/only/deep/1.jpg", ".elsewhere/1.jpg", "a/b/.hidden/1.jpg")
    (tmp_path / "b/linked").symlink_to("../.elsewhere")
    names = ["a/z.jpg", "a/b/2.jpg", "a/b c/1.jpg", "a/b/c/1.jpg", "a/d.jpg/1.png"]
    expected = [(name, 0) for name in names] + [(".elsewhere/1.jpg", 1), ("b/only/deep/1.jpg", 1)]
    assert read_all(file_root=tmp_path) == expected
    assert read_all(file_root=tmp_path, file_filters="*.png", dir_filters="a") == [expected[4]]


def test_a_link_round_a_loop_adds_nothing(tmp_path):
    write(tmp_path, "train/a/1.jpg", "train/a/in/2.jpg", "train/b/3.jpg", "val/a/4.jpg")
    links = {"here": ".", "in/up": "..", "root": "..", "above": "../..", "itself": "itself"}
    for name, target in links.items():
        (tmp_path / "train/a" / name).symlink_to(target)
    assert read_all(file_root=tmp_path / "train") == [
        ("train/a/1.jpg", 0),
        ("train/a/in/2.jpg", 0),
        ("train/b/3.jpg", 1),
    ]


def test_every_suffix_of_an_image_is_taken_even_if_it_will_be_refused(tmp_path):
    suffixes = ["GIF", "apng", "avif", "dib", "heic", "jfif", "jpe", "jxl", "mpo", "tga", "wav"]
    names = [f"a/1.{suffix}" for suffix in suffixes]
    write(tmp_path, *names, "a/1.xml", "a/1.jpe.json", "a/labels.txt", "a/README", "a/2.jp")
    assert read_all(file_root=tmp_path) == [(name, 0) for name in names]


def test_an_image_is_taken_whatever_its_name_and_other_files_are_not(tmp_path):
    images = {kind.lower(): saved(PICTURE, kind) for kind in KINDS}
    images |= {"photo.jpg?w=9": images["jpeg"], "photo.txt": images["png"], "v1.2": images["gif"]}
    images |= {"phone": b"\0\0\0\x18ftypheic", "cut": images["jpeg"][:50]}
    others = {"notes": b"P1 is first", "ids.txt": b"P1 3 4\nP2 5 6\n", "done": b"", "bm": b"BMW"}
    others |= {"weights.bin": b"\xff\x0a\x01"}
    (tmp_path / "a").mkdir()
    for name, content in (images | others).items():
        (tmp_path / "a" / name).write_bytes(content)
    os.mkfifo(tmp_path / "a/pipe")
    found = [os.fsencode(content) for content, _ in read_all(file_root=tmp_path)]
    assert found == [images[name] for name in sorted(images)]


def test_a_broken_link_that_may_stand_for_images_is_an_error(tmp_path):
    write(tmp_path, "b/1.jpg")
    (tmp_path / "b/labels.txt").symlink_to("unmounted")
    (tmp_path / "a").symlink_to("unmounted")
    with pytest.raises(RuntimeError, match="/a is a broken link"):
        read_all(file_root=tmp_path)
    assert read_all(file_root=tmp_path, dir_filters="b") == [("b/1.jpg", 0)]
    (tmp_path / "a").rename(tmp_path / "b/more")
    with pytest.raises(RuntimeError, match="b/more: No such file"):
        read_all(file_root=tmp_path)


LEASE_HOLDER = """
import fcntl, os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
file = os.open(sys.argv[1], os.O_RDWR)
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
print("held", flush=True)
signal.sigwait([signal.SIGIO])
"""


def test_a_file_under_a_lease_is_read_once_its_holder_lets_go(tmp_path):
    write(tmp_path, "a")
    command = [sys.executable, "-c", LEASE_HOLDER, tmp_path / "a"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline() == b"held\n"
            assert read_all(files=[tmp_path / "a"]) == [("a", 0)]
        finally:
            holder.kill()


def test_a_named_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(RuntimeError, match="pipe is not a regular file"):
        read_all(files=[tmp_path / "pipe"])


@pytest.mark.parametrize(
    "text",
    [
        "a b/café.jpg 7\nx.bin 0\n",
        "a b/café.jpg 7\r\nx.bin 0",
        "a b/café.jpg 7\rx.bin 0\r",
        "\ufeffa b/café.jpg\t7\nx.bin\t0\n",
        "\n  a b/café.jpg   7 \n \t\nx.bin 0\n\n",
    ],
    ids=["clean", "crlf", "cr", "bom-and-tabs", "blanks"],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text):
    write(tmp_path, "a b/café.jpg", "x.bin")
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert read_all(file_list=tmp_path / "list.txt") == [("a b/café.jpg", 7), ("x.bin", 0)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"path label\nx.jpg 0\n", "line 1: expected a path"),
        (b"x.jpg 0\r\n\r\ny.jpg cat\r\n", "line 3"),
        (b"x.jpg -1\n", "line 1"),
        (b"x.jpg 2147483648\n", "line 1"),
        (b"x.jpg,0\n", "line 1"),
        (b"\x1b[2J 1.5\n", r'got "\\x1b\[2J 1.5"'),
        ("x.jpg 0\n".encode("utf-16"), "save it as UTF-8"),
        (b"\n", "lists no files"),
    ],
)
def test_a_bad_list_is_named_with_its_line(tmp_path, content, words):
    (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises(RuntimeError, match=rf"list\.txt.*{words}"):
        read_all(file_list=tmp_path / "list.txt")


def test_files_and_labels_may_be_arrays_and_paths(tmp_path):
    write(tmp_path, "a", "b")
    expected = [("b", 5), ("a", 6)]
    assert read_all(files=[tmp_path / "b", tmp_path / "a"], labels=(5, 6)) == expected
    assert read_all(file_root=tmp_path, files=np.array(["b", "a"]), labels=np.r_[5, 6]) == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "give one of"),
        ({"file_root": "/no/such/folder"}, "/no/such/folder"),
        ({"file_list": "/no/such/list"}, "/no/such/list"),
        ({"files": []}, "`files` is empty"),
        ({"files": ["a"], "labels": [1, 2]}, "1 `files` but 2 `labels`"),
        ({"files": ["a"], "num_shards": 2}, "only 1 samples"),
        ({"files": ["a"], "shard_id": 1}, "shard_id"),
        ({"files": ["a"], "shuffle_after_epoch": True, "random_shuffle": True}, "combined"),
    ],
)
def test_bad_arguments_are_named_at_build(arguments, words):
    with pytest.raises(RuntimeError, match=rf"readers\.file.*{words}"):
        pipeline(fn.readers.file(**arguments)).build()


def test_a_missing_or_empty_file_is_named_in_order_and_can_be_mended(tmp_path):
    write(tmp_path, "a")
    pipe = pipeline(fn.readers.file(file_root=tmp_path, files=["a", "b"]), batch_size=1)
    pipe.run()
    with pytest.raises(RuntimeError, match=re.escape(f"{tmp_path}/b: No such file")):
        pipe.run()
    (tmp_path / "b").touch()
    with pytest.raises(RuntimeError, match=re.escape(f"{tmp_path}/b is empty")):
        pipe.run()
    write(tmp_path, "b")
    assert flat(pipe.run()[1]) == [1]


def test_reader_meta():
    pipe = pipeline(id_reader(10, num_shards=3, shard_id=1, pad_last_batch=True))
    assert pipe.epoch_size() == {"Reader": 12}
    assert pipe.reader_meta("Reader") == {
        "epoch_size": 10,
        "epoch_size_padded": 12,
        "number_of_shards": 3,
        "shard_id": 1,
        "pad_last_batch": 1,
        "stick_to_shard": 0,
    }
    with pytest.raises(RuntimeError, match='it has: "Reader"'):
        pipe.epoch_size("reader")


def test_two_readers_that_reshuffle_each_epoch_stay_paired():
    labels = [fn.readers.file(files=[__file__] * 30, shuffle_after_epoch=True)[1] for _ in "ab"]
    images, masks = map(flat, pipeline(labels, batch_size=30).run())
    assert images == masks != sorted(images)


def test_litter_is_no_sample_and_shifts_no_label(tmp_path):
    data = ["cats/1.jpg", "zebras/2.jpg"]
    litter = ["cats/._1.jpg", "cats/.DS_Store", "cats/THUMBS.DB", "cats/.ipynb_checkpoints/1.jpg"]
    litter += [".ipynb_checkpoints/a.jpg", "__MACOSX/._cats.jpg", "lost+found/b.jpg"]
    for name in data + litter:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    for filters in ({}, {"file_filters": ["*"]}):
        pipe = pipeline(fn.readers.file(file_root=tmp_path, name="Reader", **filters))
        files, labels = pipe.run()
        assert [bytes(files.at(i)).decode() for i in range(2)] == data
        assert (flat(labels), pipe.epoch_size("Reader")) == ([0, 1], 2)
