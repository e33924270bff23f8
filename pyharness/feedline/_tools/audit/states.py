"""Saves a loader's state at the points where resumes go wrong, and hands it to another process."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from feedline._tools.common.errors import CommandError

FIRST, MIDDLE, LATE, LAST, END = "first", "middle", "late", "last", "end"
#: Saved by the loader that was restored at MIDDLE.
TWICE = "twice"
POINTS = (FIRST, MIDDLE, LATE, LAST, END, TWICE)

#: Close enough to the end that workers have fetched all there is.
_LATE_STEPS = 3


@dataclass(frozen=True)
class Save:
    point: str
    epoch: int
    #: The steps of that epoch before it. At END the loader has also stopped.
    step: int
    #: The steps in that epoch, as far as was known.
    length: int | None
    #: Pickled at once, since many a loader goes on changing the dict that it gave.
    state: bytes


@dataclass(frozen=True)
class Checkpointing:
    """The loader's way to resume."""

    save: Callable[[], object]
    #: It may return an iterator over the rest of the epoch.
    restore: Callable[[Any], object]

    @classmethod
    def of(cls, loader: Any) -> "Checkpointing | None":
        return cls(loader.state_dict, loader.load_state_dict) if _has_state(loader) else None


def why_not_resumable(loader: Any) -> str:
    """For a loader without a state whose data set has one, which most jobs never save."""
    if not _has_state(getattr(loader, "dataset", None)):
        return ""
    return (
        "Resume was not judged: the data set has state_dict, but the loader has not. If your job "
        "saves that state, say how with --save-hook and --restore-hook."
    )


def points_in(length: int | None, *, stops: bool) -> dict[int, str]:
    """By step, the points after FIRST in an epoch. LAST is left out if a `break` ends it."""
    if not length:
        return {}
    points = {length - _LATE_STEPS: LATE, length // 2: MIDDLE} | ({length: LAST} if stops else {})
    return {step: point for step, point in points.items() if step > 0}


def second_point(save: Save, most_steps: int) -> dict[int, str]:
    """Where a loader that was restored from `save` is saved in its turn."""
    if save.point != MIDDLE or not save.length:
        return {}
    return {save.step + max(1, min((save.length - save.step) // 2, most_steps)): TWICE}


def pickled(state: object) -> bytes:
    try:
        return pickle.dumps(state)
    except Exception as error:
        raise CommandError(
            f"the loader's state cannot be pickled ({error}), so no checkpoint could hold it; "
            "keep only plain data in it, or add --no-resume"
        ) from error


def _has_state(holder: object) -> bool:
    # Accelerate's loaders always have both methods, which work only with this setting.
    return getattr(holder, "use_stateful_dataloader", True) and all(
        callable(getattr(holder, name, None)) for name in ("state_dict", "load_state_dict")
    )
