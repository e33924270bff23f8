"""Writes the migration page's table of operators from the schemas. With --check, only compares."""

import re
import sys
from pathlib import Path

from feedline import _core, _operators

PAGE = Path(__file__).resolve().parent.parent / "docs/migration.md"
TABLE = re.compile(r"^\| `fn\.` \|.*?\n(?:\|.*\n)*", re.MULTILINE)


def row(schema: _core.Schema) -> str:
    arguments = [
        name + ("\\*" if argument.per_sample else "")
        for argument in schema.arguments
        for name in (argument.name, argument.alias)
        if name
    ]
    return f"| `{schema.name}` | {', '.join(schema.aliases)} | {', '.join(arguments)} |\n"


def main() -> None:
    table = "| `fn.` | Older names | Arguments |\n|---|---|---|\n"
    table += "".join(map(row, _operators.public_schemas()))
    old = PAGE.read_text()
    new, tables = TABLE.subn(lambda _: table, old)
    if tables != 1:
        sys.exit(f"{PAGE} should have one table headed `fn.`, but has {tables}")
    if "--check" not in sys.argv:
        PAGE.write_text(new)
    elif new != old:
        sys.exit(f"{PAGE} is out of date: run .venv/bin/python ci/operator_table.py")


if __name__ == "__main__":
    main()
