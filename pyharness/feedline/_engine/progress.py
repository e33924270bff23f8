"""The progress bar of a long job."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar(shown: bool = True, *, animated: bool = True) -> "Progress":
    """On standard error, only if that is a terminal, and only while the job lasts.

    Animation takes a thread, and so processor time from anything that is being timed. Without it,
    an update shows only with `refresh=True`.
    """
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed}/{task.total}", "", markup=False),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        auto_refresh=animated,
        transient=True,
        disable=not (shown and console.is_terminal),
        redirect_stdout=False,
    )
