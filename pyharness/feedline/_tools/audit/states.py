"""Saves a loader's state at the points where resumes go wrong, and hands it to another process."""

import pickle
import sys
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
        holder = loader if _has_state(loader) else _stateful_stream_in(loader)
        if holder is None or (holder is not loader and loader.num_workers):
            return None
        return cls(holder.state_dict, holder.load_state_dict)


def why_not_resumable(loader: Any) -> str:
    """For a loader that looks as if it could resume. Empty for any other."""
    if _stateful_stream_in(loader) is None:
        return ""
    return (
        "Resume was not judged: the data set has a state, but it moves in the workers, where a "
        "plain DataLoader cannot save it. Use torchdata's StatefulDataLoader."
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
    return all(callable(getattr(holder, name, None)) for name in ("state_dict", "load_state_dict"))


def _stateful_stream_in(loader: Any) -> Any:
    """A map-style data set is not told its place, so its state cannot be the loader's."""
    data = sys.modules.get("torch.utils.data")
    if data and isinstance(loader, data.DataLoader) and _has_state(loader.dataset):
        return loader.dataset if isinstance(loader.dataset, data.IterableDataset) else None
    return None
