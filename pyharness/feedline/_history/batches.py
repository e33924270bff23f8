"""Reads ids, masks and hashes out of batches of any shape, without importing their libraries."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

#: An index, a key, or a path of them such as "0.label". "." is the batch itself.
Field = int | str

_SCALARS = (int, float, complex, str, bytes, np.generic, type(None))
_DEEPEST = 8
# A prime, so that the stripes do not all fall in one column of an image.
_STRIPES, _STRIPE_BYTES = 61, 64


class BadField(ValueError):
    """The batch has no such field, or the field is not what it was said to be."""


def describe(
    batch: object, id: Field | list[Any] | None, valid: Field | None, *, skim: bool = False
) -> dict[str, Any]:
    """The batch's record in a history. `id` may be the ids themselves.

    `skim` hashes only stripes of large rows.
    """
    if id is None:
        rows = [int.from_bytes(digest[:6], "big") for digest in _row_digests(batch, skim)]
        record: dict[str, Any] = {"ids": rows}
    else:
        rows = _values(id) if isinstance(id, list) else _column(batch, id)
        record = _identify(rows)
    if valid is not None:
        mask = _column(batch, valid)
        if len(mask) != len(rows) or any(flag not in (0, 1) for flag in mask):
            raise BadField(
                f"the field {valid!r} is not one truth value for each of the {len(rows)} rows; "
                "name the mask that is false for padding"
            )
        if not all(mask):
            record["valid"] = [bool(flag) for flag in mask]
    return record


def checksum(batch: object) -> int:
    total = 0
    for chunk in _chunks(batch):
        total = zlib.crc32(chunk, total)
    return total


def _identify(rows: list[Any]) -> dict[str, Any]:
    if all(type(row) is int and -(2**63) <= row < 2**63 for row in rows):
        return {"ids": rows}
    if all(isinstance(row, float) and row.is_integer() and abs(row) <= 2**53 for row in rows):
        return {"ids": [int(row) for row in rows]}
    return {"keys": [str(row).encode(errors="backslashreplace").decode() for row in rows]}


def _column(batch: object, field: Field) -> list[Any]:
    if isinstance(batch, Mapping) and field in batch:
        return _values(batch[field])
    return _follow(batch, [part for part in str(field).split(".") if part], field)


def _follow(node: object, path: list[str], field: Field) -> list[Any]:
    if not path:
        return _values(node)
    name, *rest = path
    index = int(name) if name.removeprefix("-").isdecimal() else None
    if isinstance(node, Mapping):
        for key in (name, index):
            if key in node:
                return _follow(node[key], rest, field)
        found = f"the keys {', '.join(map(repr, node))}; name one of them"
    elif hasattr(node, "dtype") or isinstance(node, _SCALARS):
        found = f"a bare {type(node).__name__}; name that itself, with '.' if it is the batch"
    elif hasattr(node, name) and not callable(getattr(node, name)):
        return _follow(getattr(node, name), rest, field)
    elif not isinstance(node, list | tuple):
        found = f"a {type(node).__name__}; name one of its attributes"
    elif index is not None and -len(node) <= index < len(node):
        return _follow(node[index], rest, field)
    elif index is None and not any(hasattr(item, "dtype") for item in node):
        # Samples that were not collated, or a batch for each device.
        return [value for item in node for value in _follow(item, path, field)]
    else:
        found = f"a sequence of {len(node)}; name an index from 0"
    raise BadField(f"the batch has no field {field!r}: in place of {name!r} it has {found}")


def _values(node: Any) -> list[Any]:
    """One for each row."""
    if getattr(node, "ndim", None) == 1 and hasattr(node, "tolist"):
        return list(node.tolist())
    rows = _plain(node)
    return [_unwrapped(row) for row in rows] if isinstance(rows, list) else [rows]


def _plain(node: Any) -> Any:
    if hasattr(node, "as_cpu"):
        return _plain(_from_pipeline(node).tolist())
    if isinstance(node, list | tuple | range):
        return [_plain(item) for item in node]
    return node.tolist() if hasattr(node, "tolist") else node


def _unwrapped(row: Any) -> Any:
    return _unwrapped(row[0]) if isinstance(row, list) and len(row) == 1 else row


def _from_pipeline(node: Any) -> np.ndarray[Any, Any]:
    """A tensor or a batch of feedline's or DALI's, wherever it is. A batch may be ragged."""
    on_host = node.as_cpu()
    if not hasattr(on_host, "is_dense_tensor"):
        return np.asarray(on_host)
    return np.fromiter(map(np.asarray, on_host), object)


def _array(node: Any) -> np.ndarray[Any, Any] | None:
    if hasattr(node, "as_cpu"):
        return _from_pipeline(node)
    if hasattr(node, "detach") and hasattr(node, "is_nested"):  # A tensor of PyTorch's.
        dense = (node.to_padded_tensor(0) if node.is_nested else node.to_dense()).detach().cpu()
        try:
            return np.asarray(dense.numpy())
        except TypeError:  # NumPy has no bfloat16.
            return np.asarray(dense.float().numpy())
    if hasattr(node, "__array__") or hasattr(node, "__array_interface__"):
        return np.asarray(node)
    return None


def _members(node: object) -> list[object]:
    if isinstance(node, Mapping):
        return list(node.values())
    if isinstance(node, list | tuple):
        return list(node)
    slots = [getattr(node, name, None) for name in getattr(node, "__slots__", ())]
    return [*getattr(node, "__dict__", {}).values(), *slots]


def _chunks(node: object, depth: int = 0) -> Iterator[bytes | memoryview]:
    if isinstance(node, bytes | bytearray | memoryview):
        yield bytes(node)
    elif isinstance(node, _SCALARS):
        yield f"{node!r},".encode()
    elif (array := _array(node)) is not None and not array.dtype.hasobject:
        yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
    elif depth < _DEEPEST:
        for member in _members(node) if array is None else array.flat:
            yield from _chunks(member, depth + 1)


def _digest(node: object, skim: bool) -> bytes:
    digest = hashlib.sha1(usedforsecurity=False)
    for chunk in _chunks(node):
        gap = len(chunk) // _STRIPES
        if skim and gap > 4 * _STRIPE_BYTES:
            stripes = np.frombuffer(chunk, np.uint8, gap * _STRIPES).reshape(_STRIPES, gap)
            digest.update(stripes[:, :_STRIPE_BYTES].tobytes())
        else:
            digest.update(chunk)
    return digest.digest()


def _row_digests(node: object, skim: bool, depth: int = 0) -> list[bytes]:
    """Rows lie along the first axis of each field. Failing that, a list is a list of rows."""
    if isinstance(node, _SCALARS) or depth == _DEEPEST:
        return [_digest(node, skim)]
    if (array := _array(node)) is not None:
        return [_digest(row, skim) for row in np.atleast_1d(array)]
    members = _members(node)
    fields = [_row_digests(m, skim, depth + 1) for m in members if not isinstance(m, _SCALARS)]
    lengths = Counter(map(len, fields))
    if isinstance(node, list | tuple) and (
        len(lengths) != 1 or len(fields) < len(members) or _are_samples(members)
    ):
        return [_digest(member, skim) for member in members]
    if not fields:
        return [_digest(node, skim)]
    rows = lengths.most_common(1)[0][0]
    return [_digest(row, skim) for row in zip(*(f for f in fields if len(f) == rows), strict=True)]


def _are_samples(members: list[object]) -> bool:
    """Whether these are records that were not collated, which hold plain numbers or text."""
    return len(members) > 1 and all(
        isinstance(member, Mapping) and any(isinstance(v, _SCALARS) for v in member.values())
        for member in members
    )
