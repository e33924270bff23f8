"""Turns Arrow's columns into the engine's, for `readers.table`."""

import array
import difflib
import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from feedline import _core
from feedline._engine import graph

_TEXT = {"STRING", "LARGE_STRING", "STRING_VIEW"}
_BYTES = {"BINARY", "LARGE_BINARY", "BINARY_VIEW", "FIXED_SIZE_BINARY"}
_LISTS = {"LIST", "LARGE_LIST", "FIXED_SIZE_LIST"}
_NUMBERS = {"BOOL": "bool", "HALF_FLOAT": "float16", "FLOAT": "float32", "DOUBLE": "float64"} | {
    f"{sign}INT{bits}": f"{sign.lower()}int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)
}


class _Leaf(NamedTuple):
    """A column, or a member of one that is a struct."""

    column: int
    members: tuple[str, ...]
    schema: Any


def call(name: str, inputs: Sequence[Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    table, *others = inputs or [arguments.get("table")]
    try:
        columns = _columns_of(table, arguments.get("columns"))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    native = _core.Table(list(columns.values()))
    nodes = graph.call(name, others, {**arguments, "table": native, "columns": None})
    return dict(zip(columns, nodes if len(columns) > 1 else [nodes], strict=True))


def _columns_of(table: object, names: str | Iterable[str] | None) -> dict[str, _core.TableColumn]:
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(
            f"`table` must be a table of pyarrow, pandas or polars, not {type(table).__name__}; "
            "read a file with one of them first"
        )
    import nanoarrow  # Most programs need no table, and it is slow to load.

    if names is not None:
        names = [names] if isinstance(names, str) else list(names)
    if type(table).__name__ == "DataFrame":
        table = _fit_for_arrow(table, names)
    rows = nanoarrow.Array(table)
    if rows.schema.type.name != "STRUCT":
        raise TypeError("`table` must be a whole table, not one column")
    leaves: dict[str, _Leaf] = {}
    for place, field in enumerate(rows.schema.fields):
        for name, leaf in _leaves_of(field.name, _Leaf(place, (), field)):
            if leaves.setdefault(name, leaf) is not leaf:
                raise ValueError(f"two columns are named `{name}`; rename one")
    if names is None:
        # This is how pandas hands over an index that has no name.
        names = [name for name in leaves if not name.startswith("__index_level_")]
    columns = {}
    for name in names:
        if name not in leaves:
            near = difflib.get_close_matches(str(name), leaves, cutoff=0)
            raise ValueError(f"the table has no column `{name}`; it has {near}, among any others")
        columns[name] = _column(name, leaves[name].schema, _cells(name, rows, leaves[name]))
    return columns


def _fit_for_arrow(frame: Any, names: Iterable[str] | None) -> Any:
    """A frame converts all its columns, though some may have no Arrow type. Nor has a Path."""
    if names is not None:
        owners = [
            [each for each in frame.columns if f"{name}.".startswith(f"{each}.")] for name in names
        ]
        if owners and all(owners):
            frame = frame[list(dict.fromkeys(each for found in owners for each in found))]
    if hasattr(frame, "select_dtypes") and len(frame):
        for name, cells in frame.select_dtypes(exclude="number").items():
            if isinstance(cells.iloc[0], os.PathLike):
                frame = frame.assign(**{name: cells.map(os.fspath, na_action="ignore")})
    return frame


def _leaves_of(name: str, leaf: _Leaf) -> Iterator[tuple[str, _Leaf]]:
    if leaf.schema.type.name != "STRUCT":
        yield name, leaf
        return
    for field in leaf.schema.fields:
        member = _Leaf(leaf.column, (*leaf.members, field.name), field)
        yield from _leaves_of(f"{name}.{field.name}", member)


def _cells(name: str, rows: Any, leaf: _Leaf) -> Iterator[Any]:
    for row, whole in enumerate(rows.child(leaf.column).iter_py()):
        cell = functools.reduce(lambda struct, key: struct and struct[key], leaf.members, whole)
        if _has_null(cell):
            raise ValueError(
                f"the column `{name}` has no value in row {row}; fill it, drop the row, or leave "
                "the column out of `columns`"
            )
        yield cell


def _has_null(cell: object) -> bool:
    if not isinstance(cell, list):
        return cell is None
    return None in cell or (bool(cell) and isinstance(cell[0], list) and any(map(_has_null, cell)))


def _column(name: str, schema: Any, cells: Iterator[Any]) -> _core.TableColumn:
    depth = 0
    while (kind := schema.type.name) in _LISTS | {"DICTIONARY"}:
        schema, depth = schema.value_type, depth + (kind in _LISTS)
    if kind in _NUMBERS and depth == 0:
        return _core.TableColumn(name, _core.TensorCPU(np.fromiter(cells, _NUMBERS[kind])), None)
    if kind in _NUMBERS:
        return _column_of_lists(name, cells, np.dtype(_NUMBERS[kind]), depth)
    if kind not in _TEXT | _BYTES or depth > 0:
        raise TypeError(
            f"the column `{name}` holds {'lists of ' * depth}{kind.lower()}; convert it to numbers "
            "or text, or leave it out of `columns`"
        )
    data, offsets = bytearray(), array.array("q", [0])
    for cell in map(str.encode, cells) if kind in _TEXT else cells:
        data += cell
        offsets.append(len(data))
    values = _core.TensorCPU(np.frombuffer(data, np.uint8), _core.TEXT_LAYOUT * (kind in _TEXT))
    return _core.TableColumn(name, values, _core.TensorCPU(np.asarray(offsets)))


def _column_of_lists(
    name: str, cells: Iterator[list[Any]], dtype: np.dtype[Any], depth: int
) -> _core.TableColumn:
    data, offsets = bytearray(), array.array("q", [0])
    inner: tuple[int, ...] | None = None
    for row, cell in enumerate(cells):
        offsets.append(offsets[-1] + len(cell))
        if not cell:
            continue
        try:
            values = np.array(cell, dtype)
            inner = values.shape[1:] if inner is None else inner
            data += values.reshape(len(cell), *inner).tobytes()
        except ValueError:
            raise ValueError(
                f"the inner lists of the column `{name}` differ in length, as in row {row}; only "
                "the outermost may"
            ) from None
    whole = np.frombuffer(data, dtype).reshape(offsets[-1], *(inner or [0] * (depth - 1)))
    return _core.TableColumn(name, _core.TensorCPU(whole), _core.TensorCPU(np.asarray(offsets)))
