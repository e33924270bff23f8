"""The model table, for a terminal and as Markdown."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from feedline._tools.models.rows import Bottleneck, Row
from feedline._tools.reports.text import counted, printable

_WORDS = ("model", "weights", "devices")
_UNLIMITED = 10_000


def show(rows: Sequence[Row], console: Console) -> None:
    columns = _columns(rows)
    table = _table([[name, *cells] for name, cells in columns.items()], _WORDS)
    needed = Measurement.get(console, console.options.update_width(_UNLIMITED), table).maximum
    if not console.is_terminal:
        console.width = max(console.width, needed)
    elif needed > console.width:  # A column for each model, rather than figures cut short.
        table = _table([list(columns), *zip(*columns.values(), strict=True)], ["model"])
    console.print(table)
    for note in _notes(rows):
        console.print(Text(_one_line(note)), soft_wrap=True)


def as_markdown(rows: Sequence[Row]) -> str:
    columns = _columns(rows)
    lines = [
        list(columns),
        ["---" if name in _WORDS else "--:" for name in columns],
        *(list(map(_escaped, cells)) for cells in zip(*columns.values(), strict=True)),
    ]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return table + "\n" + "".join(f"- {_escaped(note)}\n" for note in _notes(rows))


def _table(columns: Sequence[Sequence[str]], on_the_left: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, show_edge=False, pad_edge=False)
    for head, *_ in columns:
        table.add_column(
            Text(_one_line(head)),
            justify="left" if head in on_the_left else "right",
            overflow="fold",
        )
    for cells in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*(Text(_one_line(cell)) for cell in cells))
    return table


def _columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    cells = [_cells(row) for row in rows]
    names = dict.fromkeys(name for each in cells for name in each)
    return {name: [each.get(name, "-") for each in cells] for name in names}


def _cells(row: Row) -> dict[str, str]:
    bound = ">= " if row.complexity.uncounted else ""
    cells = {
        "model": row.model,
        "weights": row.weights,
        "devices": ",".join(row.devices),
        "batch": f"{row.batch} x {len(row.devices)}" if row.devices[1:] else str(row.batch),
        "input": "x".join(map(str, row.input_shape)),
        "flops": f"{bound}{row.complexity.flops:,}",
        "params": f"{row.complexity.params:,}",
        "acts": f"{bound}{row.complexity.acts:,}",
    }
    if row.timing:
        cells["infer ms"] = f"{row.inference_ms:,.1f}"
        cells["forward ms"] = f"{row.timing.forward_seconds * 1000:,.1f}"
        cells["backward ms"] = f"{row.timing.backward_seconds * 1000:,.1f}"
        cells["train h"] = f"{row.training_hours:,.1f}"
    if row.errors:
        cells["top-1 err %"] = f"{row.errors.top1_percent:.2f}"
        cells["top-5 err %"] = f"{row.errors.top5_percent:.2f}"
    return cells


def _notes(rows: Sequence[Row]) -> Iterator[str]:
    yield from dict.fromkeys(
        f"Timed on {row.hardware}: infer is for 64 images, forward and backward for one batch, "
        "and train for 100 ImageNet epochs."
        for row in rows
        if row.timing
    )
    yield from dict.fromkeys(
        f"Errors are over {counted(row.errors.images, 'image')} of {row.errors.data}."
        for row in rows
        if row.errors
    )
    for row in rows:
        if uncounted := row.complexity.uncounted:
            yield f"Not counted in the flops and acts of {row.model}: {', '.join(uncounted)}."
        for warning in row.warnings:
            yield f"Warning for {row.model}: {warning}."
        if row.bottleneck:
            yield f"Training {row.model} {_limit(row.bottleneck)}"


def _limit(times: Bottleneck) -> str:
    loader, model, together = times.loader_seconds, times.model_seconds, times.together_seconds
    slower, faster = ("loader", "model") if loader > model else ("model", "loader")
    return (
        f"is limited by the {slower}, which takes {max(loader, model) / min(loader, model):,.1f} "
        f"times as long as the {faster}. A batch takes {loader * 1000:,.1f} ms in the loader "
        f"alone, {model * 1000:,.1f} ms in the model alone and {together * 1000:,.1f} ms in both, "
        f"so loading adds {max(0, together / model - 1):,.0%}. The loader's costliest stage is "
        f"{times.costliest_stage} ({times.stage_share:.0%} of its work)."
    )


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def _escaped(text: str) -> str:
    # An underscore inside a word is no markup, and model names are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))
