"""The model table as JSON. `fixtures/models-v1.json` is a sample."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import msgspec

from feedline._tools.common.errors import CommandError
from feedline._tools.common.records import JsonFormat
from feedline._tools.models.rows import Row

_FORMAT = JsonFormat("feedline-models", 1, noun="model table", writer="`feedline models --json`")
_DERIVED = ("global_batch", "inference_ms", "training_hours")


class _Table(msgspec.Struct):
    models: list[Row]


def as_json(rows: Sequence[Row]) -> str:
    head = _FORMAT.header | {"feedline": version("feedline")}
    models = [asdict(row) | {name: getattr(row, name) for name in _DERIVED} for row in rows]
    text = json.dumps(head | {"models": models}, indent=2, ensure_ascii=False) + "\n"
    # Strict parsers refuse the lone surrogates that stand for a name's undecodable bytes.
    return text.encode(errors="replace").decode()


def read(path: Path) -> list[Row]:
    rows = _FORMAT.read(path, _Table).models
    if len({row.model for row in rows}) < len(rows):
        raise CommandError(f"{path} has two rows for one model; keep the one to compare with")
    return rows
