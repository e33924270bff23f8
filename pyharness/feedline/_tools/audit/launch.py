"""An audit from start to end: the unbroken run, the trials that it calls for, and the verdict."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import cloudpickle

from feedline._tools.audit import states
from feedline._tools.audit.forks import ForkServer
from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.audit.plan import HISTORIES, Outcome, Plan, Run, Workspace
from feedline._tools.audit.running import Rank, environment_of, run_ranks
from feedline._tools.reports import Audit

#: Takes what is being run, its steps so far, and their total or None.
OnProgress = Callable[[str, int, int | None], None]
UNBROKEN = "Auditing"

#: Enough to tell a frozen order of a few shards from chance.
_EPOCHS_FOR_SHARDS = 16
#: Far from the first seed, since many loaders add the rank or the epoch to theirs.
_SEED_DISTANCE = 1009


def audit(
    plan: Plan,
    subject: str,
    command: Sequence[str] = (),
    keep: Path | None = None,
    on_progress: OnProgress = lambda what, steps, total: None,
) -> Audit:
    """`keep` is a folder for the histories."""
    with tempfile.TemporaryDirectory(prefix="feedline-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        workspace = Workspace(scratch, keep.resolve() if keep else scratch / "histories")
        result = _Attempt(plan, workspace, Audit(subject, command), on_progress).run()
    return (
        result if isinstance(result, Audit) else audit(result, subject, command, keep, on_progress)
    )


class _Attempt:
    def __init__(
        self, plan: Plan, workspace: Workspace, blank: Audit, on_progress: OnProgress
    ) -> None:
        self._plan = plan
        self._workspace = workspace
        self._blank = blank
        self._on_progress = on_progress
        self._ranks: dict[Run, list[Rank]] = {}
        self._gaps: list[str] = []

    def run(self) -> Audit | Plan:
        """The report, or a better plan if the unbroken run has shown that this one cannot tell."""
        plan = self._plan
        self._workspace.plan.write_bytes(cloudpickle.dumps(plan))
        for earlier in self._workspace.histories.glob(HISTORIES):
            earlier.unlink()
        started = time.monotonic()
        # An interpreter for each rank and another for the trials, as a real job and its restart
        # have. Forks of one would share its hash seed, and so the order of every set of names.
        with ExitStack() as stack:
            servers = [stack.enter_context(self._server(Outcome())) for _ in range(plan.ranks)]
            unbroken = self._run(Run(plan.ranks), plan, servers)
        seconds = time.monotonic() - started

        if failed := next((rank for rank in unbroken if rank.outcome.problem), None):
            if failed.outcome.is_endless and "epoch_steps" in plan.intent:
                return replace(plan, steps=plan.intent["epoch_steps"])
            problem = failed.outcome.problem
            return replace(self._blank, inconclusive=problem, output=failed.output())
        report = self._judge()
        if any(rank.outcome.broke_off for rank in unbroken):
            return report
        is_short = unbroken[0].steps <= plan.epochs * plan.trial_steps
        in_doubt = any(note["kind"] == "same-shard-order" for note in report.notes)
        if in_doubt and is_short and plan.epochs < _EPOCHS_FOR_SHARDS:
            return replace(plan, epochs=_EPOCHS_FOR_SHARDS)
        self._run_trials(unbroken[0].outcome, seconds)
        return self._judge() if len(self._ranks) > 1 or self._gaps else report

    def _server(self, earlier: Outcome) -> closing[ForkServer]:
        environment = environment_of(self._workspace)
        server = ForkServer(self._workspace, environment, earlier.libraries, self._plan.deadline)
        return closing(server)

    def _run_trials(self, unbroken: Outcome, seconds: float) -> None:
        # A loader may resume by reading its way back, which takes as long as it did the first time.
        patient = replace(self._plan, deadline=self._plan.deadline + round(seconds))
        with ExitStack() as stack:
            server = None
            for trial in self._trials(unbroken):
                server = server or stack.enter_context(self._server(unbroken))
                ranks = self._run(trial, patient, [server] * trial.ranks)
                problems = [rank.outcome.problem for rank in ranks if rank.outcome.problem]
                if trial.seed is not None and (problems or any(r.outcome.broke_off for r in ranks)):
                    # The user never meant this seed to work. It may be part of a file's name.
                    self._gaps.append(
                        f"The seed was not judged: with {trial.seed} the loader fails."
                    )
                    _discard(self._ranks.pop(trial))
                elif problems:
                    _discard(ranks)
                # The next trial would most likely fail in the same way, or wait out the deadline.
                if problems or any(rank.has_hung for rank in ranks):
                    return

    def _trials(self, unbroken: Outcome) -> Iterator[Run]:
        """Lazily, since one trial saves the state that another restores."""
        plan = self._plan
        if plan.repeat:
            yield Run(plan.ranks, "repeat")
        for point in filter(self._is_saved, states.POINTS):
            yield Run(plan.ranks, f"resume-{point}", restores=point)
        if plan.resume_ranks not in (None, plan.ranks):
            for point in filter(self._is_saved, (states.FIRST, states.MIDDLE, states.END)):
                yield Run(plan.resume_ranks, f"ranks-{point}", restores=point)
        if unbroken.seed is not None:
            yield Run(plan.ranks, "seed", seed=unbroken.seed + _SEED_DISTANCE)

    def _is_saved(self, point: str) -> bool:
        return any(
            all(point in rank.outcome.saves for rank in ranks) for ranks in self._ranks.values()
        )

    def _run(self, run: Run, plan: Plan, servers: Sequence[ForkServer]) -> list[Rank]:
        def show(ranks: Sequence[Rank]) -> None:
            steps = sum(rank.steps for rank in ranks)
            if run.trial:
                self._on_progress(f"Trial {run.trial}", steps, None)
            else:
                self._on_progress(UNBROKEN, steps, _total_steps(plan, ranks))

        self._ranks[run] = run_ranks(plan, run, self._workspace, servers, show)
        return self._ranks[run]

    def _judge(self) -> Audit:
        blank = self._blank
        report = judge(blank.subject, blank.command, histories_in(self._workspace.histories))
        ranks = [(run, rank) for run, each in self._ranks.items() for rank in each]
        unjudged = [sentence for _, rank in ranks for sentence in rank.outcome.unjudged]
        reasons = [report.inconclusive, *(rank.outcome.inconclusive for _, rank in ranks)]
        reasons += [
            f"in the trial {run.trial}, {rank.outcome.problem}"
            for run, rank in ranks
            if rank.outcome.problem
        ]
        blamed = {anomaly["witness"]["file"] for anomaly in report.anomalies}
        telling = (
            rank
            for run, rank in ranks
            # A trial also breaks off at a refusal, which fails nothing.
            if rank.outcome.problem
            or (rank.outcome.broke_off and (not run.trial or rank.history.name in blamed))
        )
        return replace(
            report,
            unjudged=list(dict.fromkeys([*report.unjudged, *unjudged, *self._gaps])),
            inconclusive="\n".join(dict.fromkeys(filter(None, reasons))),
            extent={**report.extent, **self._count_of_trials()},
            output=next((rank.output() for rank in telling), ""),
        )

    def _count_of_trials(self) -> dict[str, int]:
        judged = [run for run, ranks in self._ranks.items() if ranks[0].history.exists()]
        counts = {
            "restores": sum(bool(run.restores) for run in judged),
            "reruns": sum(bool(run.trial and not run.restores) for run in judged),
        }
        return {name: count for name, count in counts.items() if count}


def _discard(ranks: Sequence[Rank]) -> None:
    for rank in ranks:
        rank.history.unlink(missing_ok=True)


def _total_steps(plan: Plan, ranks: Sequence[Rank]) -> int | None:
    lengths = [min(filter(None, [rank.length, plan.steps]), default=0) for rank in ranks]
    return plan.epochs * sum(lengths) if all(lengths) else None
