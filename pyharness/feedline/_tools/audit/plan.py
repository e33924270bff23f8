"""What an audit is to do. It reaches each rank's process as a pickle."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from feedline._history.batches import Field
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

#: The name of an audit's histories.
NAME = "audit"


@dataclass(frozen=True)
class Plan:
    factory: Callable[..., Iterable[Any]] | Target
    ranks: int
    epochs: int
    size: int | None
    id: Field | None
    valid: Field | None
    epoch_hook: Callable[[Any, int], object] | Target | None
    gloo: bool
    steps: int | None
    deadline: float
    #: For the factory.
    keywords: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("ranks", "epochs", "size", "steps", "deadline"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise CommandError(f"{name} is {value}; give a number above 0")
