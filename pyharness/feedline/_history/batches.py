"""Reads ids, masks and hashes out of batches of any shape, without importing their libraries."""

import hashlib
import marshal
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np

#: An index, a key, or a path of them such as "0.label". "." is the batch itself.
Field = int | str

_SCALARS = (int, float, complex, str, bytes, np.generic, type(None))
_DEEPEST = 8
#: The stripes that are hashed of a large row. Primes do not all fall in one column of an image.
#: Each stripe is on another page of memory, which is most of its cost.
SKIM, GLANCE = 23, 7
_STRIPE_BYTES = 192
#: Rows up to this size are hashed whole, and all at once.
_SMALL_ROW_BYTES = 16_384
_WEIGHTS = np.frombuffer(hashlib.shake_128().digest(_SMALL_ROW_BYTES), "<u8") | np.uint64(1)
_ODD, _SPARE_BITS, _FOLD = np.uint64(0x9E3779B97F4A7C15), np.uint64(16), np.uint64(29)

_Hashes = np.ndarray[Any, np.dtype[np.uint64]]


class BadField(ValueError):
    """The batch has no such field, or the field is not what it was said to be."""


def describe(
    batch: object,
    id: Field | list[Any] | None,
    valid: Field | None,
    *,
    packed: bool = False,
    spans: Field | None = None,
) -> dict[str, Any]:
    """The batch's record in a history. `id` may be the ids themselves.

    With `packed`, each row has a list of ids, which negative numbers may pad. `spans` then has a
    (start, end) or (start, end, length) for each.
    """
    if id is None:
        rows: list[Any] = row_hashes(batch, 0)
    else:
        rows = values(id) if isinstance(id, list) else _column(batch, id)
    mask = None if valid is None else _column(batch, valid)
    if mask is not None and (len(mask) != len(rows) or any(flag not in (0, 1) for flag in mask)):
        raise BadField(
            f"the field {valid!r} is not one truth value for each of the {len(rows)} rows; "
            "name the mask that is false for padding"
        )
    if packed or spans is not None:
        return _unpack(rows, mask, None if spans is None else _column(batch, spans))
    record = identify(rows)
    if mask is not None and not all(mask):
        record["valid"] = [bool(flag) for flag in mask]
    return record


def _unpack(rows: list[Any], mask: list[Any] | None, spans: list[Any] | None) -> dict[str, Any]:
    """Rows that the mask excludes have no members."""
    if spans is not None and len(spans) != len(rows):
        raise BadField(f"the batch has spans for {len(spans)} rows, and ids for {len(rows)}")
    ids, members, ranges = [], [], []
    for number, row in enumerate(rows):
        row = row if isinstance(row, list) else [row]
        is_data = mask is None or mask[number]
        kept = [i for i, id in enumerate(row) if is_data and not (type(id) is int and id < 0)]
        ids += [row[i] for i in kept]
        members.append(len(kept))
        if spans is not None:
            ranges += _spans_of(spans[number], kept)
    return identify(ids) | {"members": members} | ({} if spans is None else {"spans": ranges})


def _spans_of(row: Any, places: list[int]) -> list[list[int]]:
    try:
        spans = [row] if row and not isinstance(row[0], list) else row
        chosen = [[int(number) for number in spans[place]] for place in places]
        if all(len(span) in (2, 3) for span in chosen):
            return [[*span, -1][:3] for span in chosen]
    except (TypeError, ValueError, IndexError):
        pass
    raise BadField("the spans are not a (start, end) or (start, end, length) for each id of a row")


def row_hashes(batch: object, stripes: int) -> list[int]:
    """48 bits for each row. Of a large row only `stripes` stripes count, or with 0 all of it."""
    return list((_row_hashes(batch, stripes) >> _SPARE_BITS).tolist())


def contents_of(batch: object, rows: int | None, stripes: int) -> list[int] | None:
    """`row_hashes`, if the batch can be divided into that many rows."""
    hashes = row_hashes(batch, stripes)
    if rows in (None, len(hashes)):
        return hashes
    return [hash_of(batch, stripes)] if rows == 1 else None


def hash_of(node: object, stripes: int) -> int:
    """As `row_hashes`, for a single sample."""
    return _digest(node, stripes) >> 16


def checksum(batch: object) -> int:
    total = 0
    for chunk in _chunks(batch):
        total = zlib.crc32(chunk, total)
    return total


def identify(rows: list[Any]) -> dict[str, Any]:
    if set(map(type, rows)) == {int} and min(rows) >= -(2**63) and max(rows) < 2**63:
        return {"ids": rows}
    if all(isinstance(row, float) and row.is_integer() and abs(row) <= 2**53 for row in rows):
        return {"ids": [int(row) for row in rows]}
    return {"keys": [str(row).encode(errors="backslashreplace").decode() for row in rows]}


def gathered(result: Any) -> dict[str, Any]:
    """The members of a "gather" event, for a list of ids or a list of each rank's."""
    parts = values(result if hasattr(result, "tolist") else list(result))
    rows = [id for part in parts for id in (part if isinstance(part, list) else [part])]
    [(kind, ids)] = identify(rows).items()
    return {"gathered" if kind == "ids" else "gathered_keys": ids} if ids else {"gathered_rows": 0}


def _column(batch: object, field: Field) -> list[Any]:
    if isinstance(batch, Mapping) and field in batch:
        return values(batch[field])
    return _follow(batch, [part for part in str(field).split(".") if part], field)


def _follow(node: object, path: list[str], field: Field) -> list[Any]:
    if not path:
        return values(node)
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


def values(node: Any) -> list[Any]:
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


def _from_torch(tensor: Any) -> np.ndarray[Any, Any]:
    """Not by `numpy()` of the job's own tensor, after which that could not be resized."""
    try:
        if tensor.is_cpu:
            return np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError):  # It is sparse, say, or NumPy lacks its type.
        pass
    dense = (tensor.to_padded_tensor(0) if tensor.is_nested else tensor.to_dense()).detach()
    copy = dense.to("cpu", copy=True)
    return np.asarray((copy.float() if copy.is_floating_point() else copy).numpy())


def _array(node: Any) -> np.ndarray[Any, Any] | None:
    if hasattr(type(node), "is_nested"):
        return _from_torch(node)
    if hasattr(node, "as_cpu"):
        return _from_pipeline(node)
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
    elif type(node) is list and node and set(map(type, node)) <= {int, float}:
        yield marshal.dumps(node, 2)  # Later versions also say which numbers are shared.
    elif (array := _array(node)) is not None and not array.dtype.hasobject:
        yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
    elif depth < _DEEPEST:
        for member in _members(node) if array is None else array.flat:
            yield from _chunks(member, depth + 1)


def _digest(node: object, stripes: int) -> int:
    digest = hashlib.sha1(usedforsecurity=False)
    for chunk in _chunks(node):
        if stripes and len(chunk) > _SMALL_ROW_BYTES:
            digest.update(_skimmed(np.frombuffer(chunk, np.uint8)[None], stripes).tobytes())
        else:
            digest.update(chunk)
    return int.from_bytes(digest.digest()[:8], "big")


def _digests(rows: Any, stripes: int) -> _Hashes:
    return np.array([_digest(row, stripes) for row in rows], np.uint64)


def _skimmed(rows: Any, stripes: int) -> Any:
    """Takes and gives a matrix, of NumPy's or of PyTorch's."""
    count, width = rows.shape
    if not stripes or width * rows.itemsize <= _SMALL_ROW_BYTES:
        return rows
    gap = width // stripes
    taken = rows[:, : gap * stripes].reshape(count, stripes, gap)
    return taken[:, :, : _STRIPE_BYTES // rows.itemsize].reshape(count, -1)


def _array_hashes(array: np.ndarray[Any, Any], stripes: int) -> _Hashes:
    if array.dtype.hasobject or not array.size:
        return _digests(array, stripes)
    if stripes == SKIM and array.ndim == 2 and array.dtype.kind == "i":
        stripes = 0  # Rows of tokens may differ only in a few, between a prompt and the padding.
    if not array.flags.c_contiguous:  # In the order of memory, so that it need not be copied.
        array = array.transpose(0, *sorted(range(1, array.ndim), key=lambda a: -array.strides[a]))
    rows = _skimmed(array.ravel().view(np.uint8).reshape(len(array), -1), stripes)
    if rows.shape[1] > _SMALL_ROW_BYTES:
        return _digests(rows, stripes)
    if spare := -rows.shape[1] % 8:
        rows = np.concatenate([rows, np.zeros((len(rows), spare), np.uint8)], axis=1)
    # A product carries bits only upwards, so the high ones, such as signs, are first copied down.
    words = rows.view("<u8")
    mixed = words >> _FOLD
    mixed ^= words
    return cast(_Hashes, mixed.dot(_WEIGHTS[: words.shape[1]]))


def _row_hashes(node: Any, stripes: int, depth: int = 0) -> _Hashes:
    """Rows lie along the first axis of each field. Failing that, a list is a list of rows."""
    if isinstance(node, _SCALARS) or depth == _DEEPEST:
        return _digests([node], stripes)
    if getattr(node, "is_cuda", False) is True and not node.is_nested and node.ndim > 2:
        node = _skimmed(node.detach().to_dense().flatten(1), stripes)  # Before it is copied here.
    if (array := _array(node)) is not None:
        return _array_hashes(array if array.ndim else array[None], stripes)
    members = _members(node)
    fields = [_row_hashes(m, stripes, depth + 1) for m in members if not isinstance(m, _SCALARS)]
    lengths = list(map(len, fields))
    if isinstance(node, list | tuple) and (
        len(set(lengths)) != 1 or len(fields) < len(members) or _are_samples(members)
    ):
        return _digests(members, stripes)
    if not fields:
        return _digests([node], stripes)
    rows = max(lengths, key=lengths.count)
    hashes, *others = (field for field in fields if len(field) == rows)
    for field in others:
        hashes = hashes * _ODD + field
    return hashes


def _are_samples(members: list[object]) -> bool:
    """Whether these are records that were not collated, which hold plain numbers or text."""
    return len(members) > 1 and all(
        isinstance(member, Mapping) and any(isinstance(v, _SCALARS) for v in member.values())
        for member in members
    )
