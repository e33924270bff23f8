"""`feedline.assert_audit_passes`: an audit inside the user's own tests."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from feedline._history.batches import Field
from feedline._tools.audit.factory import tell_epoch
from feedline._tools.audit.launch import audit
from feedline._tools.audit.plan import EpochHook, GatherHook, Plan, RestoreHook, SaveHook
from feedline._tools.common.errors import CommandError
from feedline._tools.common.intent import declared_intent
from feedline._tools.reports import as_text


def assert_audit_passes(
    factory: Callable[..., Iterable[Any]],
    *,
    ranks: int = 2,
    epochs: int = 2,
    size: int | None = None,
    id: Field | None = None,
    valid: Field | None = None,
    packed: bool = False,
    spans: Field | None = None,
    set_epoch: bool = False,
    epoch_hook: EpochHook | None = None,
    gather_hook: GatherHook | None = None,
    gloo: bool | None = None,
    steps: int | None = None,
    deadline: float = 120,
    resume: bool = True,
    save_hook: SaveHook | None = None,
    restore_hook: RestoreHook | None = None,
    resume_ranks: int | None = None,
    repeat: bool = False,
    trial_steps: int = Plan.trial_steps,
    replacement: bool = False,
    weights: Iterable[float] | str | Path | None = None,
    mixture: bool = False,
    repeats: int | None = None,
    epoch_steps: int | None = None,
    replicas: int | None = None,
) -> None:
    """Does what `feedline audit` does, and raises AssertionError with its report unless it passes.

    The arguments are that command's options. `factory(rank, world_size)` and the hooks run in other
    processes, and may be lambdas or closures. The factory may also take no arguments. `weights` are
    the numbers themselves, or a file of them.
    """
    __tracebackhide__ = True
    if epoch_hook and set_epoch:
        raise CommandError("epoch_hook takes the place of set_epoch; give one of them")
    plan = Plan(
        factory,
        ranks=ranks,
        epochs=epochs,
        steps=steps,
        deadline=deadline,
        gloo=gloo,
        epoch_hook=tell_epoch if set_epoch else epoch_hook,
        size=size,
        id=id,
        valid=valid,
        packed=packed,
        spans=spans,
        gather_hook=gather_hook,
        intent=declared_intent(
            replacement=replacement,
            weights=Path(weights) if isinstance(weights, str) else weights,
            mixture=mixture,
            repeats=repeats,
            epoch_steps=epoch_steps,
            replicas=replicas,
        ),
        resume=resume,
        save_hook=save_hook,
        restore_hook=restore_hook,
        resume_ranks=resume_ranks,
        repeat=repeat,
        trial_steps=trial_steps,
    )
    report = audit(plan, getattr(factory, "__name__", "the loader"))
    if report.verdict.status != 0:
        raise AssertionError(as_text(report))
