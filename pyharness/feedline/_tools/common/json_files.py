"""Reads a JSON file that a command wrote earlier."""

import json
from pathlib import Path
from typing import Any

from feedline._tools.common.errors import CommandError


def read_json(path: Path, again: str) -> Any:
    """`again` says how to make the file anew."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise CommandError(f"cannot read {path} ({error.strerror}); name another file") from error
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{path} is cut off or is not JSON ({error}); {again}") from error
