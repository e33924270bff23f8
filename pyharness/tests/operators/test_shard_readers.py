"""The readers of tar shards, TFRecord and RecordIO."""

import gzip
import os
import random
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from dali_oracle import PEERS, assert_same, ours
from pipelines import pipeline
from shard_files import RECORDIO_MAGIC, write_recordio, write_tar, write_tfrecord

from feedline import Order, fn, ops, tfrecord, types
from feedline.plugin.numpy import DALIGenericIterator

FORMATS = ["tar", "tfrecord", "recordio"]
LONG = "dossier à part/" + "x" * 150


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/feedline/shards"


def samples(outputs):
    pipe = pipeline(outputs, batch_size=1)
    (size,) = pipe.epoch_size().values()
    return [[np.array(batch.at(0)) for batch in pipe.run()] for _ in range(size)]


def tar_samples(paths, ext, **arguments):
    outputs = fn.readers.webdataset(paths=paths, ext=ext, name="Reader", **arguments)
    return [[each.tobytes() for each in sample] for sample in samples(outputs)]


def content(number):
    return b"%04d" % number * (number % 7 + 1) * (2000 if number == 40 else 1)


def write(kind, path, numbers):
    if kind == "tar":
        members = [((f"{n}.bin", content(n)), (f"{n}.id", np.int64(n).tobytes())) for n in numbers]
        return write_tar(path, [member for pair in members for member in pair])
    if kind == "tfrecord":
        return write_tfrecord(path, [{"data": content(n), "id": [n]} for n in numbers])
    return write_recordio(path, [(content(n), n) for n in numbers])


def reader(kind, paths, index=None, **arguments):
    """Its outputs are a sample's content and its number."""
    arguments["name"] = "Reader"
    if kind == "tar":
        how = {"ext": ["bin", "id"], "dtypes": [types.UINT8, types.INT64]}
        return fn.readers.webdataset(paths=paths, index_paths=index, **how, **arguments)
    if kind == "recordio":
        return fn.readers.mxnet(path=paths, index_path=index, **arguments)
    features = {
        "data": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "id": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
    }
    read = fn.readers.tfrecord(path=paths, index_path=index, features=features, **arguments)
    return [read["data"], read["id"]]


def numbers(kind, paths, index=None):
    read = samples(reader(kind, paths, index))
    assert [data.tobytes() for data, _ in read] == [content(int(n[0])) for _, n in read]
    return [int(number[0]) for _, number in read]


def index_of(kind, path):
    if kind == "tar":
        with tarfile.open(path) as tar:
            each = [f"{m.name.split('.')[1]} {m.offset_data} {m.size} {m.name}" for m in tar]
        lines = [f"{a} {b}\n" for a, b in zip(each[::2], each[1::2], strict=True)]
        Path(f"{path}.idx").write_text(f"v1.2 {len(lines)}\n" + "".join(lines))
    return Path(f"{path}.idx")


@pytest.mark.parametrize("kind", FORMATS)
def test_uneven_shards_are_shuffled_shared_out_and_resumed_exactly(kind, tmp_path):
    for number, part in enumerate([range(3), range(3, 30), range(30, 41)], 9):
        write(kind, tmp_path / f"é {number:02}", part)

    def loader(rank, state=None):
        order = Order(5, rank=rank, world_size=4)
        ids = reader(kind, tmp_path / "é {09..11}", order=order)[1]
        made = DALIGenericIterator(pipeline(ids, 3), ["id"])
        if state:
            made.load_state_dict(state)
        return made

    def ids(steps):
        return [int(each) for step in steps for each in step[0]["id"].ravel()]

    shares = [ids(loader(rank)) for rank in range(4)]
    assert sorted(number for share in shares for number in share) == list(range(41))
    assert shares[0] != sorted(shares[0])
    first = loader(0)
    assert ids([next(first)]) + ids(loader(0, first.state_dict())) == shares[0]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_shard_that_is_cut_off_is_named_and_never_shorter(kind, tmp_path):
    path = Path(write(kind, tmp_path / "shard", range(5)))
    whole, dice = path.read_bytes(), random.Random(0)
    # A file of records has no end mark, so only an index tells of a cut between two.
    between = {int(word) for word in index_of(kind, path).read_text().split() if word.isdigit()}
    ends = range(0, 10241, 256) if kind == "tar" else set(range(len(whole))) - between
    for end in dice.sample(sorted(ends), 40):
        path.write_bytes(whole[:end])
        for index in None, Path(f"{path}.idx") if kind != "tar" else None:
            with pytest.raises(RuntimeError, match=str(path)):
                numbers(kind, path, index)


@pytest.mark.parametrize("kind", FORMATS)
def test_an_index_is_read_however_it_is_saved_and_refused_if_stale(kind, tmp_path):
    path = write(kind, tmp_path / "shard", range(4))
    index = index_of(kind, path)
    text = index.read_text()
    index.write_bytes(("\ufeff" + text.replace(" ", " \t").replace("\n", "\r\n\r\n")).encode())
    assert numbers(kind, path, index) == [0, 1, 2, 3]
    index.write_text("".join(text.splitlines(keepends=True)[:-1]))
    with pytest.raises(RuntimeError, match="leave the index out"):
        numbers(kind, path, index)
    for now in [3, 2, 1, 0], range(5):
        write(kind, tmp_path / "shard", now)
        index.write_text(text)
        with pytest.raises(RuntimeError, match=f"(?s)(?=.*{path}).*index"):
            numbers(kind, path, index)


@pytest.mark.parametrize("kind", FORMATS)
def test_the_cache_is_used_but_never_trusted(kind, tmp_path, cache, monkeypatch):
    path = write(kind, tmp_path / "shard", range(4))
    assert numbers(kind, path) == [0, 1, 2, 3]
    (kept,) = cache.iterdir()
    whole, inode = kept.read_bytes(), kept.stat().st_ino
    assert (numbers(kind, path), kept.stat().st_ino) == ([0, 1, 2, 3], inode)
    for at in range(0, len(whole), 7):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            kept.write_bytes(damaged)
            assert (numbers(kind, path), kept.read_bytes()) == ([0, 1, 2, 3], whole)
    write(kind, tmp_path / "shard", [3, 2, 1, 0])
    assert numbers(kind, path) == [3, 2, 1, 0]
    monkeypatch.setenv("XDG_CACHE_HOME", path)  # No folder can be made there.
    assert numbers(kind, path) == [3, 2, 1, 0]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_compressed_shard_is_refused_with_the_command_that_mends_it(kind, tmp_path):
    path = Path(write(kind, tmp_path / "shard", range(4)))
    path.write_bytes(gzip.compress(path.read_bytes()))
    with pytest.raises(RuntimeError, match=f"{path} is compressed.*`gzip -dc"):
        numbers(kind, path)


@pytest.mark.parametrize("change", [os.remove, lambda path: os.utime(path, (1, 1))])
def test_a_shard_that_changes_in_a_run_is_never_skipped(change, tmp_path):
    path = write("tar", tmp_path / "shard", range(50))
    pipe = pipeline(reader("tar", path), on_error="skip")
    pipe.run()
    change(path)
    with pytest.raises(RuntimeError, match=path):
        [pipe.run() for _ in range(20)]
    assert pipe.skipped() == []


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_members_are_found_under_long_names_and_among_others(format, tmp_path):
    members = {
        "README": b"no extension",
        f"{LONG}.cls": b"1",
        "dossier à part/._x.jpg": b"hidden",
        f"{LONG}.video": bytes(200_000),
        f"{LONG}.left.png": b"one",
        "v1.0/b.jpg": b"two",
        "v1.0/b.cls": b"",
    }
    path = write_tar(tmp_path / "a.tar", members, format)
    assert tar_samples(path, ["jpg;left.png", "cls"]) == [[b"one", b"1"], [b"two", b""]]
    with pytest.raises(RuntimeError, match=f'a.tar: sample {LONG} has no "png", only "cls;video;'):
        tar_samples(path, "png")


def test_a_missing_member_is_an_error_unless_another_way_is_named(tmp_path):
    path = write_tar(tmp_path / "a.tar", {"a.jpg": b"a", "b.JPG": b"b", "c.jpg": b"c"})
    with pytest.raises(RuntimeError, match=r'a\.tar: sample b has no "jpg", only "JPG"'):
        tar_samples(path, "jpg")
    assert tar_samples(path, "jpg", missing_component_behavior="skip") == [[b"a"], [b"c"]]
    assert tar_samples(path, "jpg", missing_component_behavior="empty") == [[b"a"], [b""], [b"c"]]
    assert tar_samples(path, "jPg", case_sensitive_extensions=False) == [[b"a"], [b"b"], [b"c"]]


@pytest.mark.parametrize("missing", ["error", "skip", "empty"])
@pytest.mark.parametrize(
    ("names", "words"),
    [("a.x b.x a.y b.y", "sample a lie apart"), ("a.x a.y a.x a.y", r"a\.x is there twice")],
)
def test_members_apart_or_twice_are_refused(names, words, missing, tmp_path):
    path = write_tar(tmp_path / "a.tar", [(name, b"1") for name in names.split()])
    with pytest.raises(RuntimeError, match=rf"a\.tar: .*{words}"):
        tar_samples(path, ["x", "y"], missing_component_behavior=missing)


def test_what_gnu_tar_and_cat_make_loses_no_sample(tmp_path):
    for name in "a", "c":
        (tmp_path / f"{name}.txt").write_text(name)
    (tmp_path / "b.txt").hardlink_to(tmp_path / "a.txt")
    (tmp_path / "d.txt").symlink_to("a.txt")
    script = "tar cf 1 a.txt b.txt && tar cf 2 c.txt && cat 1 2 > both && tar cf link d.txt"
    subprocess.run(["sh", "-c", script], cwd=tmp_path, check=True)
    assert tar_samples(tmp_path / "both", "txt") == [[b"a"], [b"a"], [b"c"]]
    with pytest.raises(RuntimeError, match=r"d\.txt is a link.*--dereference"):
        tar_samples(tmp_path / "link", "txt")


@pytest.mark.parametrize("zeroed", [slice(2048, 5120), slice(30_000, None), slice(0, 512)])
def test_zeros_in_place_of_members_are_refused(zeroed, tmp_path):
    path = Path(write_tar(tmp_path / "a.tar", {f"{n}.x": b"x" for n in range(100)}))
    data = np.fromfile(path, np.uint8)
    data[zeroed] = 0
    data.tofile(path)
    with pytest.raises(RuntimeError, match=r"a\.tar: .*zeros follow"):
        tar_samples(path, "x")


def test_an_end_mark_may_have_any_padding_of_a_record(tmp_path):
    for count in range(1, 23):
        path = write_tar(tmp_path / "a.tar", {f"{n}.x": b"" for n in range(count)})
        assert len(tar_samples(path, "x")) == count


def test_the_classes_have_dalis_names():
    assert (ops.MXNetReader.__doc__, ops.TFRecordReader.__doc__) == (
        ops.readers.MXNet.__doc__,
        ops.readers.TFRecord.__doc__,
    )


def test_brace_patterns(tmp_path):
    for name in "a8", "a9", "a10", "b8", "{x}":
        write_tar(tmp_path / name, {"s.txt": name.encode()})
    paths = [tmp_path / pattern for pattern in ("a{10..8}", "{a,b}{8..8}", "{x}")]
    assert b" ".join(each for (each,) in tar_samples(paths, "txt")) == b"a10 a9 a8 a8 b8 {x}"
    with pytest.raises(RuntimeError, match="more than 1000000 files"):
        tar_samples("{0..9999}{0..9999}", "txt")


def test_a_bad_checksum_names_its_sample_and_may_be_skipped(tmp_path):
    path = Path(write("tfrecord", tmp_path / "shard", range(4)))
    path.write_bytes(path.read_bytes().replace(content(2), content(9)))
    with pytest.raises(RuntimeError, match=f"(?=.*{path}, sample 2).*checksum"):
        numbers("tfrecord", path)
    pipe = pipeline(reader("tfrecord", path), 4, on_error="skip")
    with pytest.warns(match="checksum"):
        pipe.run()
    assert [each.file for each in pipe.skipped()] == [f"{path}, sample 2"]


@pytest.mark.parametrize(
    ("name", "feature", "words"),
    [
        ("ids", tfrecord.FixedLenFeature([1], tfrecord.int64, 0), "no feature ids"),
        ("id", tfrecord.FixedLenFeature([2], tfrecord.int64, 0), r"1 value\(s\), where 2"),
        ("id", tfrecord.VarLenFeature([4], tfrecord.int64, 0), "groups of 4"),
        ("id", tfrecord.VarLenFeature(tfrecord.float32, 0.0), "holds int64"),
    ],
)
def test_a_feature_that_is_not_as_asked_is_an_error(name, feature, words, tmp_path):
    path = write("tfrecord", tmp_path / "shard", [1])
    with pytest.raises(RuntimeError, match=f"(?=.*shard, sample 0).*{words}"):
        samples(fn.readers.tfrecord(path=path, features={name: feature}, name="Reader")[name])


def test_features_that_vary_come_in_groups_and_may_be_absent(tmp_path):
    path = write_tfrecord(tmp_path / "shard", [{"boxes": [0.5] * 8}, {"other": b""}])
    features = {"boxes": tfrecord.VarLenFeature([4], tfrecord.float32, 0.0)}
    read = samples(fn.readers.tfrecord(path=path, features=features, name="Reader")["boxes"])
    assert [(boxes.shape, boxes.sum()) for (boxes,) in read] == [((2, 4), 4), ((0, 4), 0)]


RECORDS = [(b"abc", 1.5), (b"1234" + RECORDIO_MAGIC * 2 + b"5", 2), (b"xy", [1.0, 2.0, 3.0])]


def test_recordio_joins_pieces_and_gives_every_label(tmp_path):
    path = write_recordio(tmp_path / "a.rec", RECORDS)
    read = samples(fn.readers.mxnet(path=path, name="Reader"))
    assert [(data.tobytes(), labels.tolist()) for data, labels in read] == [
        (data, np.ravel(label).tolist()) for data, label in RECORDS
    ]


@pytest.mark.peers
@pytest.mark.parametrize("has_index", [False, True])
def test_webdataset_agrees_with_dali(has_index, tmp_path):
    script = (
        "import sys, webdataset as w\nwith w.TarWriter(sys.argv[1]) as t:\n for i in range(5):"
        " t.write({'__key__': f'd/{i}', 'cls': i, 'x.bin': bytes([i]) * 4 * (i + 1)})"
    )
    path = tmp_path / "a.tar"
    subprocess.run([PEERS, "-c", script, path], check=True)
    subprocess.run([PEERS, PEERS.parent / "wds2idx", path, f"{path}.idx"], check=True)
    index = f"index_paths='{path}.idx', " * has_index
    how = "ext=['x.bin', 'no;cls'], dtypes=[types.INT32, types.UINT8]"
    assert_same(f"fn.readers.webdataset(paths='{path}', {index}{how})", batch_size=4, batches=3)


@pytest.mark.peers
def test_records_agree_with_dali(tmp_path):
    path = write_recordio(tmp_path / "a.rec", RECORDS)
    assert_same(f"fn.readers.mxnet(path='{path}', index_path='{path}.idx')", batch_size=4)
    examples = [
        {"s": b"x" * n, "i": [-n], "f": [0.5] * 4 * n, "g": [1] * 6, "v": [n] * n}
        for n in (1, 2, 300)
    ]
    path = write_tfrecord(tmp_path / "a.tfrecord", examples)
    text = f"""
        import importlib; t = importlib.import_module(dali.__name__ + ".tfrecord")
        features = dict(s=t.FixedLenFeature((), t.string, ""), i=t.FixedLenFeature((), t.int64, 0))
        features.update(f=t.VarLenFeature([4], t.float32, 0.), v=t.VarLenFeature(t.int64, 0))
        features.update(g=t.FixedLenFeature([2, 3], t.int64, 0))
        read = fn.readers.tfrecord(path='{path}', index_path='{path}.idx', features=features)
        [read[name] for name in features]
    """
    assert_same(text, batch_size=4)


WRITTEN_BY_THEIR_MAKERS = Path(__file__).parents[3] / "fixtures/records"
WRITTEN_BY_THEIR_MAKERS = f"""
    import importlib
    tfrecord = importlib.import_module(dali.__name__ + ".tfrecord")
    features = dict(
        data=tfrecord.FixedLenFeature((), tfrecord.string, ""),
        id=tfrecord.FixedLenFeature([1], tfrecord.int64, 0),
        scores=tfrecord.VarLenFeature(tfrecord.float32, 0.0),
    )
    path = "{WRITTEN_BY_THEIR_MAKERS}/tensorflow"
    read = fn.readers.tfrecord(path=path + ".tfrecord", index_path=path + ".idx", features=features)
    path = "{WRITTEN_BY_THEIR_MAKERS}/mxnet"
    [*map(read.get, features), *fn.readers.mxnet(path=path + ".rec", index_path=path + ".idx")]
"""


def test_tensorflows_and_mxnets_own_files_are_read():
    outputs = ours(WRITTEN_BY_THEIR_MAKERS, batch_size=3)
    data, ids, scores, records, labels = ([s.tolist() for s in each.samples] for each in outputs)
    assert data == records
    assert list(map(bytes, data)) == [b"first", bytes(4) + RECORDIO_MAGIC + b"rest", b"x" * 300]
    assert (ids, scores) == ([[0], [-1], [-2]], [[], [0.5], [0.5, 0.5]])
    assert labels == [[0], [1], [1, 2.5]]


@pytest.mark.peers
def test_dali_reads_them_alike():
    assert_same(WRITTEN_BY_THEIR_MAKERS, batch_size=3)
