"""A run's figures, for a terminal and as JSON."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from feedline.bench.contender.workload import BaseWorkload
from feedline.bench.results import Comparison, Result

_FORMAT_VERSION = 2
_MB = 1e6


@dataclass(frozen=True)
class Machine:
    processor: str
    cores: int
    #: The name of the GPU, if the run used one.
    card: str | None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def this_machine(card: str | None = None) -> Machine:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.M)
    return Machine(model[1] if model else platform.machine(), usable_cores(), card)


def _table(names: Sequence[str], figures: Sequence[str], caption: str) -> Table:
    return Table(
        *(Column(name, no_wrap=True) for name in names),
        *(Column(figure, justify="right") for figure in figures),
        caption=caption,
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )


@dataclass(frozen=True)
class Report:
    machine: Machine
    workload: BaseWorkload
    images: int
    generated: bool
    results: Sequence[Result]
    comparisons: Sequence[Comparison]

    def as_json(self) -> dict[str, Any]:
        return {
            "format": "feedline-bench",
            "version": _FORMAT_VERSION,
            "benchmark": self.workload.benchmark,
            "machine": asdict(self.machine),
            "data": {"images": self.images, "generated": self.generated},
            "workload": asdict(self.workload),
            "results": [
                {**asdict(result), "summary": asdict(result.summary())} for result in self.results
            ],
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
        }

    def __rich__(self) -> Group:
        ratios = [self._ratios()] if self.comparisons else []
        return Group(self._conditions(), self._figures(), *ratios)

    def _conditions(self) -> Text:
        work = self.workload
        versions = {result.entry.library: result.version for result in self.results}
        card = f", {self.machine.card}" if self.machine.card else ""
        lines = [
            work.title(self.images, self.generated),
            f"{self.machine.processor}, cores {self.machine.cores}{card}",
            "; ".join(f"{library} {version}" for library, version in versions.items()),
            work.describe(),
        ]
        return Text("\n".join(lines))

    def _figures(self) -> Table:
        rate = f"{self.workload.unit}/s"
        table = _table(
            ["loader"],
            [rate, "first\nepoch", "mean\nms", "worst\nms", "peak\nMB", "growth\nMB"],
            f"The first epoch ({rate}) is warm-up. Times are per iteration. Growth is the peak of "
            "the run's later half less that of its earlier half.",
        )
        libraries = [result.entry.library for result in self.results]
        for result in sorted(self.results, key=lambda each: libraries.index(each.entry.library)):
            summary = result.summary()
            growth = summary.memory_growth_bytes
            table.add_row(
                str(result.entry),
                f"{summary.images_per_second:,.0f}",
                f"{summary.first_epoch_images_per_second:,.0f}",
                f"{summary.mean_iteration_seconds * 1e3:.1f}",
                f"{summary.worst_iteration_seconds * 1e3:.1f}",
                f"{summary.peak_memory_bytes / _MB:,.0f}",
                "" if growth is None else f"{round(growth / _MB):+}",
            )
        return table

    def _ratios(self) -> Table:
        table = _table(
            ["feedline", "against"],
            ["speed", "spread", "memory"],
            "Ours divided by the peer's. The spread runs from the lowest round to the highest, of "
            f"{len(self.results[0].timed)}.",
        )
        for each in self.comparisons:
            table.add_row(
                each.ours.pipeline,
                f"{each.peer} ({each.role})",
                Text(f"{each.speed:.2f}x", "bold"),
                f"{each.lowest_round:.2f}-{each.highest_round:.2f}",
                f"{each.memory:.2f}x",
            )
        return table
