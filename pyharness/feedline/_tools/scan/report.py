"""A scan's findings as a table, or as JSON. `fixtures/` has samples of the JSON."""

import json
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import islice
from typing import BinaryIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from feedline._tools.reports.text import counted, printable
from feedline._tools.scan.splits import WARNINGS, Split

FORMAT_VERSION = 1
_ROWS_PER_PROBLEM = 10


def errors(splits: Sequence[Split]) -> int:
    """How many findings would stop a run, teach a model something false, or flatter it."""
    return sum(count for problem, count in _counts(splits).items() if problem not in WARNINGS)


def show(splits: Sequence[Split], seconds: float, console: Console) -> None:
    for split in splits:
        if len(splits) > 1:
            console.print(_cell(f"{split.name}: {_samples([split])}, {_tally([split])}."))
        if (table := _table(split)).row_count:
            console.print(table, "")
    megabytes = sum(split.scan.bytes_read() for split in splits) / 1e6
    console.print(
        f"Scanned {_samples(splits)} ({megabytes:,.1f} MB) in {seconds:.1f} s: {_tally(splits)}."
    )
    if len(splits) > 1:
        for sentence in _about_leaks(splits) or ["No leak was found between the splits."]:
            console.print(_cell(sentence), soft_wrap=True)


def _table(split: Split) -> Table:
    columns = (Column(title, overflow="fold") for title in ("Problem", "Where", "Detail"))
    table = Table(*columns, box=None, pad_edge=False)
    for problem, count in split.counts().items():
        title = Text(f"{problem} ({count:,})", "yellow" if problem in WARNINGS else "red")
        for index, finding in enumerate(islice(split.findings(problem), _ROWS_PER_PROBLEM)):
            table.add_row("" if index else title, _cell(finding.name), _cell(finding.detail))
        if count > _ROWS_PER_PROBLEM:
            table.add_row("", f"and {count - _ROWS_PER_PROBLEM:,} more", "--json lists them all")
    return table


def _about_leaks(splits: Sequence[Split]) -> list[str]:
    """How much of each later split is spoilt, which the number of findings does not tell."""
    sentences = []
    for split in splits:
        files = {(e.same_as_split, e.same_as) for found in split.leaks.values() for e in found}
        leaked = Counter(later for later, _ in files)
        sentences += [
            f"{split.name} has a copy of {leaked[later.name]:,} of the "
            f"{counted(later.scan.samples(), 'sample')} in {later.name}."
            for later in splits
            if leaked[later.name]
        ]
    return sentences


def _samples(splits: Sequence[Split]) -> str:
    is_flat = all(split.scan.kind() == "flat-folder" for split in splits)
    total = sum(split.scan.samples() for split in splits)
    return counted(total, "unlabelled sample" if is_flat else "sample")


def _tally(splits: Sequence[Split]) -> str:
    warnings = sum(_counts(splits)[problem] for problem in WARNINGS)
    return f"{counted(errors(splits), 'error')}, {counted(warnings, 'warning')}"


def write_json(splits: Sequence[Split], file: BinaryIO) -> None:
    """One finding at a time, since there may be millions."""
    head = {
        "version": FORMAT_VERSION,
        "feedline": version("feedline"),
        "verdict": "fail" if errors(splits) else "pass",
        **_summary(splits),
    }
    file.write(json.dumps(head, indent=2).removesuffix("\n}").encode() + b',\n  "findings": [')
    separator = ""
    for split in splits:
        where = {"split": split.name} if len(splits) > 1 else {}
        for problem in split.counts():
            for finding in split.findings(problem):
                members = {key: value for key, value in finding._asdict().items() if value}
                text = json.dumps({"problem": problem, **where, "name": finding.name, **members})
                file.write(f"{separator}\n    {text}".encode())
                separator = ","
    file.write(b"\n  ]\n}\n")


def _summary(splits: Sequence[Split]) -> dict[str, object]:
    totals = {
        "samples": sum(split.scan.samples() for split in splits),
        "bytes": sum(split.scan.bytes_read() for split in splits),
        "counts": _counts(splits),
    }
    if len(splits) == 1:
        return {"kind": splits[0].scan.kind(), "root": splits[0].scan.root(), **totals}
    each = [{"name": split.name, **_summary([split])} for split in splits]
    return {"kind": "splits", "root": "", **totals, "splits": each}


def _counts(splits: Sequence[Split]) -> dict[str, int]:
    counts = [split.counts() for split in splits]
    return {problem: sum(each[problem] for each in counts) for problem in counts[0]}


def _cell(text: str) -> Text:
    return Text(printable(text).replace("\n", r"\n").replace("\t", r"\t"))
