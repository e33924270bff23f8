"""What a run measured, and the figures that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Entry:
    """One pipeline of one library."""

    library: str
    pipeline: str

    def __str__(self) -> str:
        return f"{self.library} {self.pipeline}"


@dataclass(frozen=True)
class Turn:
    """A contender's share of one round."""

    iterations: int
    images: int
    seconds: float
    worst_seconds: float
    memory_bytes: int


@dataclass(frozen=True)
class Summary:
    images_per_second: float
    first_epoch_images_per_second: float
    mean_iteration_seconds: float
    worst_iteration_seconds: float
    peak_memory_bytes: int
    # How far the peak of the later half of the timed rounds lies above that of the earlier half.
    memory_growth_bytes: int | None


def _speed(turns: Sequence[Turn]) -> float:
    return sum(turn.images for turn in turns) / sum(turn.seconds for turn in turns)


def _peak(turns: Sequence[Turn]) -> int:
    return max(turn.memory_bytes for turn in turns)


@dataclass(frozen=True)
class Result:
    entry: Entry
    version: str
    warm_up: list[Turn] = field(default_factory=list)
    timed: list[Turn] = field(default_factory=list)

    def summary(self) -> Summary:
        timed, half = self.timed, len(self.timed) // 2
        return Summary(
            images_per_second=_speed(timed),
            first_epoch_images_per_second=_speed(self.warm_up),
            mean_iteration_seconds=sum(t.seconds for t in timed) / sum(t.iterations for t in timed),
            worst_iteration_seconds=max(turn.worst_seconds for turn in timed),
            peak_memory_bytes=_peak(self.warm_up + timed),
            memory_growth_bytes=_peak(timed[half:]) - _peak(timed[:half]) if half else None,
        )


@dataclass(frozen=True)
class Comparison:
    """Our figures divided by a peer's."""

    ours: Entry
    peer: Entry
    # Why this peer was chosen, such as "fastest".
    role: str
    speed: float
    lowest_round: float
    highest_round: float
    memory: float


def compare(ours: Result, peer: Result, role: str) -> Comparison:
    rounds = [_speed([a]) / _speed([b]) for a, b in zip(ours.timed, peer.timed, strict=True)]
    return Comparison(
        ours=ours.entry,
        peer=peer.entry,
        role=role,
        speed=_speed(ours.timed) / _speed(peer.timed),
        lowest_round=min(rounds),
        highest_round=max(rounds),
        memory=ours.summary().peak_memory_bytes / peer.summary().peak_memory_bytes,
    )
