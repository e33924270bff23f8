"""The training loop that an audit plays on one rank, with the history that it writes."""

import functools
import math
import pickle
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NoReturn

from feedline._history import taps
from feedline._history.writer import History, length_of
from feedline._tools.audit import states
from feedline._tools.audit.endless import EndlessGuard, cannot_stop
from feedline._tools.audit.factory import make_loader, seed_of
from feedline._tools.audit.plan import NAME, Outcome, Plan, Run, Workspace
from feedline._tools.audit.recorder import Recorder
from feedline._tools.audit.states import Checkpointing, Save
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

#: After the epoch of a restore. Some loaders are right in the first of them, and wrong later.
_LATER_EPOCHS = 2


class _Over(BaseException):
    """The history is as long as it will be. No `except Exception` in a user's hook may stop it."""


def run_rank(plan: Plan, workspace: Workspace, run: Run, rank: int) -> Outcome:
    """Writes the rank's whole history, unless the user's code raises outside the loader's steps."""
    taps.prepare()
    loop = _Loop(plan, workspace, run, rank)
    with suppress(_Over):
        if run.restores:
            loop.resume()
        else:
            loop.train()
    return loop.finish()


class _Loop:
    def __init__(self, plan: Plan, workspace: Workspace, run: Run, rank: int) -> None:
        self._plan, self._workspace, self._run, self._rank = plan, workspace, run, rank
        # All imports come first, as the deadline starts once the history exists.
        self._epoch_hook, self._gather_hook, save_hook, restore_hook = map(
            _loaded, (plan.epoch_hook, plan.gather_hook, plan.save_hook, plan.restore_hook)
        )
        keywords = {**plan.keywords, **({} if run.seed is None else {"seed": run.seed})}
        self._outcome = Outcome(seed=seed_of(plan.factory, keywords))
        header = {"trial_of": NAME} if run.trial else None
        history = History(workspace.histories, run.name, rank, ["errors", "buffers"], header=header)
        self._loader = loader = make_loader(plan.factory, keywords, rank, run.ranks)
        known = {"rank": rank, "ranks": run.ranks, "hold": not run.trial}
        if plan.repeat or self._outcome.seed is not None:
            # Not the loader's own, which differs from run to run in just the fault that is sought.
            known["seed"] = self._outcome.seed or 0
        self._recorder = Recorder(history, loader, plan, known)

        self._checkpointing = Checkpointing.of(loader) if plan.resume else None
        if save_hook and restore_hook:
            self._checkpointing = Checkpointing(
                functools.partial(save_hook, loader), functools.partial(restore_hook, loader)
            )
        self._steps_left: float = plan.trial_steps if run.trial else math.inf
        #: What the last epoch's `len()` said, how many steps it had, and whether it stopped.
        self._claimed: int | None = None
        self._steps = 0
        self._stopped = False

    def train(self) -> None:
        plan = self._plan
        saves = self._checkpointing is not None and not self._run.trial
        # The second epoch, because the first shows how long one is, and a state may lack its epoch.
        saving_epoch = min(1, plan.epochs - 1)
        for epoch in range(plan.epochs):
            first = {1: states.FIRST} if saves and epoch == 0 else {}
            self._run_epoch(epoch, points=first, saves_throughout=saves and epoch == saving_epoch)
            if saves and epoch == saving_epoch and self._stopped and plan.epochs > 1:
                self._save(states.END, epoch, self._steps, self._steps)

    def resume(self) -> None:
        plan, run = self._plan, self._run
        # More ranks than before share the states that there are.
        saved = self._workspace.save(run.restores, self._rank % plan.ranks)
        save: Save = pickle.loads(saved.read_bytes())
        rest = self._restore(save)
        if save.point == states.MIDDLE and save.length:
            # This one always sees its epoch out, since only the end shows what was lost.
            self._steps_left += (save.length - save.step + 1) * math.ceil(plan.ranks / run.ranks)
        if save.point != states.END:
            again = states.second_point(save, plan.trial_steps) if run.ranks == plan.ranks else {}
            self._run_epoch(save.epoch, start=save.step, points=again, batches=rest)
            rest = None
        # Whoever asks for one epoch may have a loader that can give no more.
        for later in range(1, _LATER_EPOCHS + 1 if plan.epochs > 1 else 0):
            self._run_epoch(save.epoch + later, batches=rest if later == 1 else None)

    def finish(self) -> Outcome:
        if not self._run.trial:
            self._mention_what_trials_will_lack()
        self._recorder.finish()
        return self._outcome

    def _run_epoch(
        self,
        epoch: int,
        *,
        start: int = 0,
        points: Mapping[int, str] = {},
        saves_throughout: bool = False,
        batches: Iterator[Any] | None = None,
    ) -> None:
        """Saves after the steps that are `points`. `batches` takes the place of a new iterator."""
        told = None
        if self._epoch_hook:
            self._epoch_hook(self._loader, told := epoch)
        try:
            batches = iter(self._loader) if batches is None else batches
        except Exception as error:
            self._recorder.start_epoch(None, told)
            self._break_off("next", error)
        claimed = length_of(self._loader)
        self._recorder.start_epoch(claimed, told)
        length = self._expected_length(claimed)
        if saves_throughout:
            stops = self._stopped if epoch else self._plan.steps is None
            points = {**states.points_in(length, stops=stops), **points}
        self._claimed, self._steps, self._stopped = claimed, start, False

        taken = self._take(batches, epoch, points, length)
        if self._gather_hook and not self._run.trial:
            if (ids := self._gather_hook(self._loader, taken)) is not None:
                self._recorder.gather(ids)
        else:
            for _ in taken:
                pass

    def _expected_length(self, claimed: int | None) -> int | None:
        """The steps that the new epoch will have. `len()` counts unless it has been seen to lie."""
        if self._steps and (claimed is None or self._claimed != self._steps):
            return self._steps
        return min(filter(None, [claimed, self._plan.steps]), default=None)

    def _take(
        self, batches: Iterator[Any], epoch: int, points: Mapping[int, str], length: int | None
    ) -> Iterator[Any]:
        guard = None
        if not (self._plan.steps or self._run.trial):
            is_certain = cannot_stop(self._loader, batches)
            guard = EndlessGuard(self._recorder.workload, self._claimed, cannot_stop=is_certain)
        while self._steps < (self._plan.steps or math.inf):
            if self._steps_left <= 0:
                if self._run.seed is None:
                    self._outcome.unjudged.append(
                        f"Restored and repeated runs ended after {self._plan.trial_steps} steps, "
                        "so what goes wrong later does not show. Give more with --trial-steps."
                    )
                raise _Over
            try:
                batch = next(batches)
            except StopIteration:
                self._stopped = True
                self._recorder.stop()
                return
            except Exception as error:
                self._break_off("next", error)
            ids = self._recorder.step(batch)
            self._steps += 1
            self._steps_left -= 1
            if guard:
                guard.take(ids)
            if self._steps in points:
                self._save(points[self._steps], epoch, self._steps, length)
            yield batch

    def _save(self, point: str, epoch: int, step: int, length: int | None) -> None:
        assert self._checkpointing
        try:
            state = self._checkpointing.save()
        except Exception as error:
            if self._plan.save_hook:
                raise
            self._outcome.unjudged.append(
                f"Resume was not judged where state_dict() raised {type(error).__name__}: "
                f"{_last_words(error)}"
            )
            return
        try:
            save = Save(point, epoch, step, length, states.pickled(state))
        except CommandError as error:
            self._outcome.inconclusive = str(error)
            return
        self._workspace.save(point, self._rank).write_bytes(pickle.dumps(save))
        self._recorder.write("save", state=point)
        self._outcome.saves.append(point)

    def _restore(self, save: Save) -> Iterator[Any] | None:
        """Returns the iterator that a hook has restored, if it has."""
        if self._checkpointing is None:
            raise CommandError("the factory's loader has no load_state_dict this time")
        place = {"saved": save.point, "epoch": save.epoch, "step": save.step}
        state = pickle.loads(save.state)
        try:
            result = self._checkpointing.restore(state)
        except Exception as error:
            self._break_off("restore", error, **place)
        self._recorder.write("restore", **place)
        is_rest = self._plan.restore_hook and result is not self._loader
        return result if is_rest and isinstance(result, Iterator) else None

    def _break_off(self, call: str, error: Exception, **members: object) -> NoReturn:
        traceback.print_exc()
        kind, words = type(error).__name__, _last_words(error)
        self._recorder.write(call, outcome="error", type=kind, message=words, **members)
        self._outcome.broke_off = True
        raise _Over from None

    def _mention_what_trials_will_lack(self) -> None:
        plan, outcome = self._plan, self._outcome
        if plan.resume_ranks and not outcome.saves and not outcome.inconclusive:
            outcome.inconclusive = (
                "--resume-ranks needs a state, and the loader gave none; name the way to save and "
                "restore it, with --save-hook and --restore-hook"
            )
        elif plan.resume and not self._checkpointing:
            outcome.unjudged += filter(None, [states.why_not_resumable(self._loader)])
        elif outcome.saves == [states.FIRST] and plan.epochs == 1:
            outcome.unjudged.append(
                "Resume was judged only after the first step. Without a length, it takes a second "
                "epoch to find the middle and the end."
            )
        if plan.repeat and outcome.seed is None:
            outcome.unjudged.append(
                "No other seed was tried. Give the factory a parameter `seed`, with a whole number."
            )


def _loaded(hook: Callable[..., object] | Target | None) -> Callable[..., object] | None:
    return hook.load() if isinstance(hook, Target) else hook


def _last_words(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2].encode(errors="backslashreplace").decode()
