"""Writers of the formats that hold many samples in a file."""

import io
import itertools
import struct
import tarfile

import numpy as np

RECORDIO_MAGIC = struct.pack("<I", 0xCED7230A)


def write_tar(path, members, format=tarfile.PAX_FORMAT):
    with tarfile.open(path, "w", format=format) as tar:
        for name, data in members.items() if isinstance(members, dict) else members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return str(path)


def _masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def _varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


def _field(tag, data):
    return bytes([tag << 3 | 2]) + _varint(len(data)) + data


def _feature(value):
    if isinstance(value, bytes):
        return _field(1, _field(1, value))
    if value and isinstance(value[0], float):
        return _field(2, _field(1, np.float32(value).tobytes()))
    return _field(3, _field(1, b"".join(map(_varint, value))))


def _write_records(path, records, line):
    """With an index beside it, as `path` + ".idx"."""
    path.write_bytes(b"".join(records))
    offsets = itertools.accumulate(map(len, records), initial=0)
    lines = map(line.format, itertools.count(), offsets, map(len, records))
    path.with_name(path.name + ".idx").write_text("".join(lines))
    return str(path)


def write_tfrecord(path, examples):
    records = []
    for example in examples:
        entries = (_field(1, k.encode()) + _field(2, _feature(v)) for k, v in example.items())
        data = _field(1, b"".join(_field(1, entry) for entry in entries))
        length = struct.pack("<Q", len(data))
        records.append(length + _masked_crc(length) + data + _masked_crc(data))
    return _write_records(path, records, "{1} {2}\n")


def write_recordio(path, samples):
    """A sample is its bytes and a label or a list. A magic number in them must be aligned."""
    records = []
    for data, label in samples:
        several = label if isinstance(label, list) else []
        head = struct.pack("<IfQQ", len(several), 0 if several else label, 0, 0)
        pieces = (head + np.float32(several).tobytes() + data).split(RECORDIO_MAGIC)
        kinds = [0] if len(pieces) == 1 else [1, *[2] * (len(pieces) - 2), 3]
        framed = (
            RECORDIO_MAGIC + struct.pack("<I", kind << 29 | len(it)) + it + bytes(-len(it) % 4)
            for kind, it in zip(kinds, pieces, strict=True)
        )
        records.append(b"".join(framed))
    return _write_records(path, records, "{0}\t{1}\n")
