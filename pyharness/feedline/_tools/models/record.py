"""The model table as JSON. `fixtures/models-v1.json` is a sample."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from feedline._tools.common.errors import CommandError
from feedline._tools.common.json_files import read_json
from feedline._tools.models.rows import Row

_FORMAT = "feedline-models"
_VERSION = 1
_DERIVED = ("global_batch", "inference_ms", "training_hours")


def as_json(rows: Sequence[Row]) -> str:
    head = {"format": _FORMAT, "version": _VERSION, "feedline": version("feedline")}
    models = [asdict(row) | {name: getattr(row, name) for name in _DERIVED} for row in rows]
    text = json.dumps(head | {"models": models}, indent=2, ensure_ascii=False) + "\n"
    # Strict parsers refuse the lone surrogates that stand for a name's undecodable bytes.
    return text.encode(errors="replace").decode()


def read(path: Path) -> list[Row]:
    import msgspec  # Here, as it comes with an extra.

    again = "record it again with `feedline models --json`"
    stored = read_json(path, again)
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise CommandError(f"{path} is not a model table; name one from `feedline models --json`")
    try:
        if (found := msgspec.convert(stored.get("version"), int)) != _VERSION:
            raise CommandError(
                f"{path} has format version {found}, and this feedline reads {_VERSION}; "
                f"upgrade feedline, or {again}"
            )
        rows: list[Row] = msgspec.convert(stored.get("models"), list[Row])
    except msgspec.ValidationError as error:
        raise CommandError(f"{path} is damaged ({error}); {again}") from error
    if len({row.model for row in rows}) < len(rows):
        raise CommandError(f"{path} has two rows for one model; keep the one to compare with")
    return rows
