"""The transport benchmark: who runs it, and who is compared with whom."""

from collections.abc import Sequence

from feedline._tools.bench.results import Comparison, Entry, Result, compare, fastest_of_each

PEERS = ("dali", "torch")

# Ours is the slower way, a call for each sample. A peer runs every way that it has.
_MODES = {
    "feedline": ("sample",),
    "dali": ("sample", "batch"),
    "torch": ("default", "shared", "pickled"),
}


def iterations_per_turn(batch_bytes: int) -> int:
    """Enough that starting and stopping a loader is lost in them, even for the fastest."""
    return min(max(800_000_000 // batch_bytes, 2), 1000)


def line_up(peers: Sequence[str], depths: Sequence[int]) -> list[Entry]:
    return [
        Entry(library, f"{mode}/{depth}")
        for depth in depths
        for library in ["feedline", *peers]
        for mode in _MODES[library]
    ]


def comparisons(results: Sequence[Result]) -> list[Comparison]:
    fastest = fastest_of_each(PEERS, results)
    return [
        compare(ours, peer, "fastest")
        for ours in results
        if ours.entry.library == "feedline"
        for peer in fastest
    ]
