"""`readers.numpy` and `io.file.read`."""

import numpy as np
import pytest
from dali_oracle import assert_same, ours
from pipelines import pipeline

from feedline import fn

TYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]


def arrays(**arguments):
    pipe = pipeline(fn.readers.numpy(name="Reader", **arguments), batch_size=1)
    return [np.array(pipe.run()[0].at(0)) for _ in range(pipe.epoch_size("Reader"))]


@pytest.mark.parametrize("dtype", TYPES)
def test_every_shape_order_and_version_gives_what_numpy_loads(dtype, tmp_path):
    path = tmp_path / "a.npy"
    for shape, order, version in [
        ((), "C", (1, 0)),
        ((5,), "C", (2, 0)),
        ((3, 0), "F", (1, 0)),
        ((2, 3, 4), "C", (1, 0)),
        ((2, 3, 1, 4), "F", (3, 0)),
    ]:
        array = np.array(np.random.default_rng(0).integers(0, 3, shape), dtype, order=order)
        with path.open("wb") as file:
            np.lib.format.write_array(file, array, version)
        np.testing.assert_array_equal(*arrays(files=path), array, strict=True)


def test_a_folder_and_a_list_name_the_files(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    names = ["y é.npy", "z.NPY", "a/1.npy", "a/b/0.npy"]
    for number, name in enumerate([*names, "._z.npy"]):
        with (tmp_path / name).open("wb") as file:
            np.save(file, number)
    (tmp_path / "list.txt").write_bytes(("\ufeff" + " \r\n\r\n".join(names[::-1])).encode())
    assert arrays(file_root=tmp_path) == [0, 1, 2, 3]
    assert arrays(file_list=tmp_path / "list.txt") == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("array", "change", "words"),
    [
        (np.zeros(4), lambda data: data[:-1], "31 bytes of data where its header calls for 32"),
        (np.zeros(4), lambda data: data * 2, "where its header calls for 32"),
        (np.zeros(4), lambda data: data[:40], "cut off"),
        (np.zeros(4), lambda data: b"PK" + data, "no .npy file"),
        (np.zeros(4, ">f4"), bytes, "little-endian"),
        (np.array([None]), bytes, "its type is"),
    ],
)
def test_a_bad_file_is_named(array, change, words, tmp_path):
    np.save(path := tmp_path / "a.npy", array)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(RuntimeError, match=f"(?=.*{path}).*{words}"):
        arrays(files=path)


def test_a_path_is_read_with_or_without_padding(tmp_path):
    (path := tmp_path / "é a").write_bytes(b"abc")
    paths = [np.frombuffer(bytes(path) + bytes(padding), np.uint8) for padding in (0, 3)]
    (read,) = ours("fn.io.file.read(x)", x=paths)
    assert [each.tobytes() for each in read.samples] == [b"abc"] * 2
    path.unlink()
    with pytest.raises(RuntimeError, match=f"cannot open {path}"):
        ours("fn.io.file.read(x)", x=paths)


@pytest.mark.peers
def test_they_agree_with_dali(tmp_path):
    (tmp_path / "a").mkdir()
    for size, name in enumerate(["b.npy", "a/2.npy", "a/10.npy"], 2):
        np.save(tmp_path / name, np.arange(size * 3, dtype="f4").reshape(size, 3).T)
    assert_same(f"fn.readers.numpy(file_root='{tmp_path}')", batch_size=4)
    for region in [
        "roi_start=[1, 0], roi_end=[2, 2]",
        "rel_roi_start=[0.5], rel_roi_shape=[0.5], roi_axes=[1]",
        "roi_start=fn.constant(idata=[-1, 1]), roi_shape=[3, 3], out_of_bounds_policy='pad', "
        "fill_value=7",
        "roi_end=[9, 3], out_of_bounds_policy='trim_to_shape'",
    ]:
        assert_same(f"fn.readers.numpy(file_root='{tmp_path}', {region})", batch_size=3)
    assert_same("fn.io.file.read(x)", x=[np.frombuffer(bytes(tmp_path / "b.npy"), np.uint8)])
