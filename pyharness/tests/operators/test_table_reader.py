"""`readers.table`, on the tables of pyarrow, pandas and polars."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pipelines import pipeline

from feedline import Order, fn, ops
from feedline.plugin import jax, numpy, pytorch

COLUMNS = {
    "label": [3, -1, 2**40],
    "score": [0.5, 1e-300, 2.0],
    "flag": [True, False, True],
    "caption": ["é\0 " * 9, "", "猫"],
    "tags": [[1, 2], [], [3]],
    "boxes": [[], [[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0]]],
    "blob": [b"\xff\0", b"", b"a"],
}


def read(table, **arguments):
    nodes = fn.readers.table(table, name="Reader", **arguments)
    pipe = pipeline(list(nodes.values()), 1)
    rows = [[batch.at(0) for batch in pipe.run()] for _ in range(pipe.epoch_size("Reader"))]
    return dict(zip(nodes, zip(*rows, strict=True), strict=True))


def values(table, **arguments):
    return {
        name: [cell.tobytes() if cell.dtype == np.uint8 else cell.tolist() for cell in cells]
        for name, cells in read(table, **arguments).items()
    }


def in_slices(columns):
    doubled = pa.table({name: cells * 2 for name, cells in columns.items()})
    return pa.concat_tables([doubled.slice(3, 1), doubled.slice(1, 2)])


@pytest.mark.parametrize(
    "make",
    [pa.table, pl.DataFrame, in_slices, lambda columns: pd.DataFrame(columns, index=[7, 2, 5])],
)
def test_each_library_gives_the_same_cells(make):
    assert values(make(COLUMNS)) == COLUMNS | {"caption": [t.encode() for t in COLUMNS["caption"]]}
    assert [cell.shape for cell in read(make(COLUMNS))["boxes"]] == [(0, 2), (2, 2), (1, 2)]


@pytest.mark.parametrize("dtype", ["u1", "u8", "i1", "i4", "f2", "f4"])
def test_numbers_keep_their_types(dtype):
    numbers = np.array([[1, 2], [3, 100]], dtype)
    pairs = pa.FixedSizeListArray.from_arrays(numbers.ravel(), 2)
    cells = read(pa.table({"one": numbers[:, 1], "pair": pairs}))
    np.testing.assert_array_equal(np.stack(cells["one"]), numbers[:, 1], strict=True)
    np.testing.assert_array_equal(np.stack(cells["pair"]), numbers, strict=True)


def test_categories_and_structs_are_opened():
    images = [{"bytes": b"ab", "path": None}, {"bytes": b"c", "path": None}]
    table = pd.DataFrame({"image": images, "kind": pd.Categorical(["z", "a"])})
    assert values(table, columns=["kind", "image.bytes"]) == {
        "kind": [b"z", b"a"],
        "image.bytes": [b"ab", b"c"],
    }


def test_files_are_read_and_a_missing_one_names_its_row(tmp_path):
    for name in "é a", "b", "mask":
        (tmp_path / name).write_text(name)
    table = pa.table({"image": ["é a", "b"], "label": [0, 1], "mask": [f"{tmp_path}/mask"] * 2})
    files = {"file_columns": ["image", "mask"], "file_root": tmp_path}
    assert values(table, **files) == {
        "image": ["é a".encode(), b"b"],
        "label": [0, 1],
        "mask": [b"mask"] * 2,
    }
    (tmp_path / "b").unlink()
    pipe = pipeline(ops.readers.Table(table=table, **files)()["label"], on_error="skip")
    with pytest.warns(match=f"row 1 of the table, {tmp_path}/b"):
        pipe.run()


@pytest.mark.parametrize("plugin", [numpy, pytorch, jax])
def test_text_stays_with_its_row_through_ranks_and_a_resume(plugin):
    def loader(rank, captions=tuple("é" * n for n in range(21))):
        table = pl.DataFrame({"id": np.arange(21, dtype="i4"), "caption": captions})
        row = fn.readers.table(table, order=Order(rank=rank, world_size=2))
        return plugin.DALIGenericIterator(pipeline(list(row.values()), 4), list(row))

    def pairs(steps):
        batches = [step if plugin is jax else step[0] for step in steps]
        assert {type(batch["caption"]) for batch in batches} == {list}
        return [row for b in batches for row in zip(b["id"].tolist(), b["caption"], strict=True)]

    first, resumed = loader(0), loader(0)
    seen = pairs([next(first)])
    resumed.load_state_dict(first.state_dict())
    assert sorted(seen + pairs(resumed) + pairs(loader(1))) == [(n, "é" * n) for n in range(21)]
    with pytest.raises(RuntimeError, match="other data"):
        loader(0, ["other"] * 21).load_state_dict(first.state_dict())


def test_writing_to_a_batch_leaves_the_table_alone():
    pipe = pipeline(fn.readers.table(pa.table({"x": [[1, 2]]}))["x"], 1, prefetch_queue_depth=1)
    for _ in range(3):
        cell = pipe.run()[0].at(0)
        assert cell.tolist() == [1, 2]
        cell[:] = 0


@pytest.mark.parametrize(
    ("table", "arguments", "words"),
    [
        ("train.csv", {}, "read a file with one of them first"),
        (pl.Series([1]), {}, "not one column"),
        (pd.DataFrame({"y": [1.0, np.nan]}), {}, "`y` has no value in row 1"),
        (pa.table({"y": [[[1.0]], [[None]]]}), {}, "`y` has no value in row 1"),
        (pa.table({"y": [[[1]], [[1, 2]]]}), {}, "`y` differ in length, as in row 1"),
        (pa.table({"day": [datetime.date.min]}), {}, "`day` holds date32"),
        (pa.table([[1], [2]], ["y", "y"]), {}, "two columns are named `y`"),
        (pa.table({"label": [1]}), {"columns": ["lable"]}, "no column `lable`.*label"),
        (pa.table({"label": [1]}), {"file_columns": "label"}, "`label` is not text"),
        (pa.table({"path": ["a"]}), {"file_columns": "pth"}, "no column `pth`.*path"),
        (pa.table({"y": [1]}).slice(0, 0), {}, "no rows"),
    ],
)
def test_what_cannot_be_read_is_named(table, arguments, words):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=words):
        read(table, **arguments)


def test_a_frame_may_hold_paths_and_unwanted_objects(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    frame = pd.DataFrame({"file": [tmp_path / "a"] * 2, "mixed": [1, "a"], "n": [1, 2]})
    got = read(frame, columns=["file", "n"], file_columns=["file"])
    assert [each.tobytes() for each in got["file"]] == [b"abc"] * 2
    wide = pl.DataFrame({"n": [1], "wide": pl.Series([1], dtype=pl.Int128)})
    assert read(wide, columns="n") == {"n": (1,)}
