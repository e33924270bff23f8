"""Under `feedline watch`: records a job that trains on `next(iter(loader))` at every step.

A look at one batch is usually no part of training, and is left out of the loader's history.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import purpose
from .declaring import alone
from .following import Loop
from .writer import History

#: So many looks in a row make a history. The checker needs 30 to tell that they are stuck.
_RECORDED = 30
#: The steps that all loaders may take from one look to the next. After more, it was a preview.
_MOST_STEPS_BETWEEN = 8


@dataclass
class _Series:
    """The looks that one line of the job has taken in a row."""

    records: list[dict[str, Any]] = field(default_factory=list)
    #: The job's steps and autograd's nodes at the last of them.
    steps: int = 0
    nodes: int = 0


class Looks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._series: dict[object, _Series] = {}
        self._names: list[str] = []

    def add(
        self, loop: Loop, label: str, workload: dict[str, Any], record: dict[str, Any], steps: int
    ) -> None:
        """`steps` counts those of all the job's loaders so far."""
        series = self._series.setdefault((loop.caller.lines, label), _Series())
        if len(series.records) == _RECORDED:
            return
        nodes = purpose.autograd_nodes()
        if nodes == series.nodes or steps - series.steps > _MOST_STEPS_BETWEEN:
            series.records.clear()
        series.records.append(record)
        series.steps, series.nodes = steps, nodes
        if len(series.records) == _RECORDED:
            self._write(label, alone(workload) | {"use": "looks"}, loop.length, series.records)

    def _write(
        self,
        label: str,
        workload: dict[str, Any],
        length: int | None,
        records: list[dict[str, Any]],
    ) -> None:
        self._names.append(name := f"train-{label}-looks")
        if (number := self._names.count(name)) > 1:
            name += f"-{number}"
        history = History(self._folder, name, 0)
        history.write("open", workload=workload)
        for record in records:
            history.start_epoch(length)
            history.write("next", batches=[record])
        history.mark_end()
