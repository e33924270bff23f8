"""`feedline.assert_audit_passes`: an audit inside the user's own tests."""

from collections.abc import Callable, Iterable
from typing import Any

from feedline._history.batches import Field
from feedline._tools.audit.launch import audit
from feedline._tools.audit.plan import Plan
from feedline._tools.reports import as_text


def assert_audit_passes(
    factory: Callable[..., Iterable[Any]],
    *,
    ranks: int = 2,
    epochs: int = 2,
    size: int | None = None,
    id: Field | None = None,
    valid: Field | None = None,
    epoch_hook: Callable[[Any, int], object] | None = None,
    gloo: bool = False,
    steps: int | None = None,
    deadline: float = 120,
) -> None:
    """Does what `feedline audit` does, and raises AssertionError with its report unless it passes.

    `factory(rank, world_size)` and `epoch_hook(loader, epoch)` run in other processes, and may be
    lambdas or closures. The factory may also take no arguments. `id="@index"` takes a DataLoader's
    own indices for ids.
    """
    __tracebackhide__ = True
    plan = Plan(factory, ranks, epochs, size, id, valid, epoch_hook, gloo, steps, deadline)
    report = audit(plan, getattr(factory, "__name__", "the loader"))
    if report.verdict.status != 0:
        raise AssertionError(as_text(report))
