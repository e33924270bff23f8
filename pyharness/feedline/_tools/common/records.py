"""Reads the files that commands store, into types that msgspec validates."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from feedline._tools.common.errors import CommandError

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class JsonFormat:
    """A kind of JSON file that starts with its format's name and version."""

    name: str
    #: The version that is written. Earlier ones are read too.
    version: int
    #: For error messages: what users call such a file, and the command or option that writes one.
    noun: str
    writer: str

    @property
    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    @property
    def fix(self) -> str:
        return f"record it again with {self.writer}"

    def read(self, path: Path, schema: type[_Record]) -> _Record:
        """`schema` must give a default to each field that an earlier version lacks."""
        try:
            # msgspec's own parser refuses a byte order mark, and names that are not UTF-8.
            document = json.loads(read_bytes(path))
        except (ValueError, RecursionError) as error:
            raise CommandError(f"{path} is cut off or is not JSON ({error}); {self.fix}") from error
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise CommandError(f"{path} is not a {self.noun}; name a file that {self.writer} wrote")
        if (found := document.get("version")) not in range(1, self.version + 1):
            raise CommandError(
                f"{path} has format version {found!r}, and this feedline reads {self.version}; "
                f"upgrade feedline, or {self.fix}"
            )
        return validated(document, schema, f"{path} is damaged", self.fix)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CommandError(f"cannot read {path} ({error.strerror}); name another file") from error


def validated(document: object, schema: type[_Record], complaint: str, fix: str) -> _Record:
    """Converts parsed JSON or TOML to `schema`. The error says which field is at fault."""
    try:
        return msgspec.convert(document, schema)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise CommandError(f"{complaint} ({error}); {fix}") from error
