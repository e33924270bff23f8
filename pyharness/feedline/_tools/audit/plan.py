"""What an audit is to do, and what each rank reports back. Both travel as pickles."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from feedline._history.batches import Field
from feedline._history.describing import INDEX
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

#: The name of an audit's histories.
NAME = "audit"
HISTORIES = f"{NAME}.*rank*.jsonl"

EpochHook = Callable[[Any, int], object]
SaveHook = Callable[[Any], object]
RestoreHook = Callable[[Any, Any], object]
GatherHook = Callable[[Any, Iterator[Any]], object]


@dataclass(frozen=True)
class Plan:
    """The options of `feedline audit`, with the same meanings."""

    factory: Callable[..., Iterable[Any]] | Target
    #: For the factory.
    keywords: Mapping[str, Any] = field(default_factory=dict)
    ranks: int = 2
    epochs: int = 2
    steps: int | None = None
    deadline: float = 120
    #: None joins the ranks in a group if the user's code imports PyTorch.
    gloo: bool | None = None
    epoch_hook: EpochHook | Target | None = None

    size: int | None = None
    id: Field | None = None
    valid: Field | None = None
    packed: bool = False
    spans: Field | None = None
    gather_hook: GatherHook | Target | None = None
    #: As `declared_intent` gives it.
    intent: Mapping[str, Any] = field(default_factory=dict)

    resume: bool = True
    save_hook: SaveHook | Target | None = None
    restore_hook: RestoreHook | Target | None = None
    resume_ranks: int | None = None
    repeat: bool = False
    trial_steps: int = 1000

    def __post_init__(self) -> None:
        for name in ("ranks", "epochs", "size", "steps", "deadline", "resume_ranks", "trial_steps"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise CommandError(f"{name} is {value}; give a number above 0")
        if (self.save_hook is None) != (self.restore_hook is None):
            raise CommandError("a save hook and a restore hook go together; give both")
        if not self.resume and (self.save_hook or self.resume_ranks):
            raise CommandError("resume is turned off; leave out its hooks and its ranks")
        if (self.packed or self.spans is not None) and self.id in (None, INDEX):
            raise CommandError("packed rows need ids; give --id the field that holds them")
        replicas = self.intent.get("replicas", 1)
        for ranks in (self.ranks, self.resume_ranks or self.ranks):
            if ranks % replicas:
                raise CommandError(
                    f"{ranks} ranks do not make groups of {replicas} replicas; give a multiple"
                )


@dataclass(frozen=True)
class Run:
    """One start of the job, on all of its ranks: the unbroken run, or a trial after it."""

    ranks: int
    #: Empty for the unbroken run.
    trial: str = ""
    #: The save point to go on from, if any.
    restores: str = ""
    #: The factory's seed, if it is not to have its usual one.
    seed: int | None = None

    @property
    def name(self) -> str:
        """That of its histories."""
        return f"{NAME}.{self.trial}" if self.trial else NAME


@dataclass
class Outcome:
    """What a rank knows that is not in its history."""

    #: Why its history is not to be judged, if so.
    problem: str = ""
    is_endless: bool = False
    #: Sentences for the report, on what could not be judged and on what rules out a pass.
    unjudged: list[str] = field(default_factory=list)
    inconclusive: str = ""
    #: The save points that it reached.
    saves: list[str] = field(default_factory=list)
    #: Whether the loader raised an error, hung or died.
    broke_off: bool = False
    #: The factory's seed, if it takes a whole number for one.
    seed: int | None = None
    #: The slow libraries that it imported, each with the environment that it saw then.
    libraries: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Workspace:
    """The files through which an audit and its ranks speak."""

    scratch: Path
    histories: Path

    @property
    def plan(self) -> Path:
        return self.scratch / "plan"

    def of_run(self, run: Run, what: str) -> Path:
        return self.scratch / f"{run.name}.{what}"

    def of_rank(self, run: Run, rank: int, what: str) -> Path:
        return self.of_run(run, f"rank{rank}.{what}")

    def save(self, point: str, rank: int) -> Path:
        return self.scratch / f"{point}.rank{rank}.save"
