"""Lays out the checker's picture data, which `conformance/history/picture.h` defines."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Record = Mapping[str, Any]

#: In the units of the drawings, which scale with the page.
STRIP_WIDTH = 720
PLOT_SIDE = 220

# One sample among a bin's ten thousand must still be seen.
_LEAST_HEIGHT = 6
_WIDEST_CELL = 36
_TICKS = 6


@dataclass(frozen=True)
class Strip:
    """A row of cells, as SVG paths by what they show."""

    label: str
    note: str
    missing: str
    once: str
    repeated: str


@dataclass(frozen=True)
class Plot:
    title: str
    #: The length of the longest rank's epoch.
    rows: int
    dots: str


class Picture:
    def __init__(self, data: Record) -> None:
        self.panels: Sequence[Record] = data["panels"]
        self._bins: Sequence[Record] = data.get("bins", [])
        self._sizes = [each["samples"] for each in self._bins]
        self.samples = sum(self._sizes)
        self.samples_per_cell = max(self._sizes, default=0)
        self._cell = min(STRIP_WIDTH / max(len(self._bins), 1), _WIDEST_CELL)
        self.width = round(self._cell * len(self._bins))
        self.height = 14 if self.samples_per_cell == 1 else 24
        self.is_named = any("name" in each for each in self._bins)

    def title(self, panel: Record) -> str:
        if len({each["run"] for each in self.panels}) > 1:
            return f"Run {panel['run']}, epoch {panel['epoch']}"
        return f"Epoch {panel['epoch']}"

    def ticks(self) -> list[tuple[float, str]]:
        """Names along the axis: every one where they fit, or else a few."""
        names = [each.get("name", "") for each in self._bins]
        roomy = 7 * max(map(len, names), default=0) < self._cell - 2
        stride = 1 if roomy else -(-len(names) // _TICKS)
        return [
            (round(index * self._cell + 1, 1), name if len(name) <= 16 else "…" + name[-15:])
            for index, name in enumerate(names)
            if index % stride == 0
        ]

    def strips(self, panel: Record) -> Iterator[Strip]:
        """Each rank's, then the whole epoch's."""
        nothing = [0] * len(self._sizes)
        if panel["ranks"] > 1:
            fullest = max(1, *(max(lane["firsts"]) for lane in panel["lanes"]))
            for lane in panel["lanes"]:
                repeats = sum(lane["repeats"])
                note = f"{lane['rows']:,} given" + (f", {repeats:,} again" if repeats else "")
                layers = zip(nothing, lane["firsts"], lane["repeats"], strict=True)
                paths = self._stack(layers, [fullest] * len(nothing))
                yield Strip(f"rank {lane['rank']}", note, *paths)
        repeated, absent = panel["repeated"], panel["absent"]
        once = [size - r - a for size, r, a in zip(self._sizes, repeated, absent, strict=True)]
        lack = f"{sum(absent):,} missing" if panel["whole"] else "not a whole epoch"
        layers = zip(absent if panel["whole"] else nothing, once, repeated, strict=True)
        yield Strip(
            "all ranks" if panel["ranks"] > 1 else "rank 0",
            f"{sum(repeated):,} repeated, {lack}",
            *self._stack(layers, self._sizes),
        )

    def plots(self) -> Iterator[Plot]:
        for panel in self.panels:
            rows = max(lane["rows"] for lane in panel["lanes"])
            dots = "".join(
                f"M{(row + 0.5) / rows * PLOT_SIDE:.0f} "
                f"{(1 - (place + 0.5) / self.samples) * PLOT_SIDE:.0f}h0"
                for lane in panel["lanes"]
                for row, place in lane.get("order", [])
            )
            if dots:
                yield Plot(self.title(panel), rows, dots)

    def lanes_of(self, epoch: int) -> list[tuple[Record, Record]]:
        """With their panels."""
        panels = [panel for panel in self.panels if panel["epoch"] == epoch]
        return [(panel, lane) for panel in panels for lane in panel["lanes"]]

    def step_numbers(self, witness: Record) -> range:
        """Those that the picture holds in the witness's epoch, and the witness's own."""
        lanes = [lane for _, lane in self.lanes_of(witness["epoch"])]
        numbers = [step["number"] for lane in lanes for step in lane.get("steps", [])]
        last = max([*numbers, witness["step"]])
        stops = any(lane["stopped"] and lane["end"] == last + 1 for lane in lanes)
        return range(min([*numbers, witness["step"]]), last + 1 + stops)

    def _stack(self, cells: Iterable[Sequence[int]], capacities: Sequence[int]) -> list[str]:
        """A path for each of three layers, from the bottom up, given each cell's three counts."""
        paths = ["", "", ""]
        width = f"{self._cell - 1:.1f}"
        for index, (counts, capacity) in enumerate(zip(cells, capacities, strict=True)):
            heights = [max(self.height * n / capacity, _LEAST_HEIGHT) if n else 0 for n in counts]
            squeeze = self.height / max(sum(heights), self.height)
            top = float(self.height)
            for layer, height in enumerate(each * squeeze for each in heights):
                top -= height
                if height:
                    corner = f"M{index * self._cell:.1f} {abs(top):.1f}"
                    paths[layer] += f"{corner}h{width}v{height:.1f}h-{width}z"
        return paths
