"""A scan's findings as a table, or as JSON. `fixtures/` has a sample of the JSON."""

import json
from importlib.metadata import version
from typing import BinaryIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from feedline._core import Problem, Scan
from feedline._tools.reports.text import counted, printable

FORMAT_VERSION = 1
_ROWS_PER_PROBLEM = 10
_WARNINGS = {Problem.DUPLICATE, Problem.WRONG_SUFFIX, Problem.EMPTY_CLASS, Problem.LEFT_OUT}


def errors(scan: Scan) -> int:
    """How many findings would stop a run, or teach a model something false."""
    return sum(scan.count(problem) for problem in Problem if problem not in _WARNINGS)


def show(scan: Scan, seconds: float, console: Console) -> None:
    columns = (Column(title, overflow="fold") for title in ("Problem", "Where", "Detail"))
    table = Table(*columns, box=None, pad_edge=False)
    for problem in Problem:
        count = scan.count(problem)
        title = Text(f"{_name(problem)} ({count:,})", "yellow" if problem in _WARNINGS else "red")
        for index in range(min(count, _ROWS_PER_PROBLEM)):
            name, detail, _ = scan.finding(problem, index)
            table.add_row("" if index else title, _cell(name), _cell(detail))
        if count > _ROWS_PER_PROBLEM:
            table.add_row("", f"and {count - _ROWS_PER_PROBLEM:,} more", "--json lists them all")
    if table.row_count:
        console.print(table, "")
    warnings = sum(map(scan.count, _WARNINGS))
    console.print(
        f"Scanned {counted(scan.samples(), 'sample')} ({scan.bytes_read() / 1e6:,.1f} MB) in "
        f"{seconds:.1f} s: {counted(errors(scan), 'error')}, {counted(warnings, 'warning')}."
    )


def write_json(scan: Scan, file: BinaryIO) -> None:
    """One finding at a time, since there may be millions."""
    head = {
        "version": FORMAT_VERSION,
        "feedline": version("feedline"),
        "verdict": "fail" if errors(scan) else "pass",
        "kind": scan.kind(),
        "root": scan.root(),
        "samples": scan.samples(),
        "bytes": scan.bytes_read(),
        "counts": {_name(problem): scan.count(problem) for problem in Problem},
    }
    file.write(json.dumps(head, indent=2).removesuffix("\n}").encode() + b',\n  "findings": [')
    separator = ""
    for problem in Problem:
        for index in range(scan.count(problem)):
            name, detail, same_as = scan.finding(problem, index)
            finding = {"problem": _name(problem), "name": name, "detail": detail}
            if same_as:
                finding["same_as"] = same_as
            file.write(f"{separator}\n    {json.dumps(finding)}".encode())
            separator = ","
    file.write(b"\n  ]\n}\n")


def _name(problem: Problem) -> str:
    return problem.name.lower().replace("_", "-")


def _cell(text: str) -> Text:
    return Text(printable(text).replace("\n", r"\n").replace("\t", r"\t"))
