import os
import re

import numpy as np
import pytest
from pipelines import flat, id_reader, pipeline

from feedline import fn


def write(root, *names):
    """Each file holds its own name."""
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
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
        ("é/\udcff.jpg", 4),
    ]
    assert read_all(file_root=tmp_path, dir_filters="9", file_filters="*.txt") == [
        ("9/notes.txt", 0)
    ]
    assert read_all(file_root=tmp_path, file_filters=["*.JPG"], case_sensitive_filter=True) == [
        ("b/2.JPG", 3)
    ]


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
