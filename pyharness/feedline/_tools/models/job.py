"""What is to be measured. It reaches each device's process as a pickle."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import explain

#: Hears of the work in hand: its name, the steps done, and the steps in all if they are known.
OnProgress = Callable[[str, int, int | None], None]


@dataclass(frozen=True)
class Data:
    """A folder with a subfolder per class, or a list of paths from `root` with their labels."""

    root: Path
    file_list: Path | None = None

    def __str__(self) -> str:
        return str(self.file_list or self.root)


@dataclass(frozen=True)
class Job:
    names: Sequence[str]
    weights: str | None
    data: Data | None
    #: Per device.
    batch: int
    #: As PyTorch names them. Empty for the first GPU, or else the CPU.
    devices: Sequence[str]
    warm_up: int
    #: Zero for no timing.
    iterations: int


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Turns whatever a model or its data raises into one line that names `subject`."""
    try:
        yield
    except CommandError:
        raise
    except (Exception, SystemExit) as error:
        words = " ".join(explain(subject, error).split())
        # The line and the fix come last.
        words = words if len(words) < 600 else f"{words[:400]}...{words[-200:]}"
        raise CommandError(words) from error
