"""The process of one rank: it runs the user's code, and reports to the audit through files."""

import atexit
import pickle
import time

from feedline._history.batches import BadField
from feedline._tools.audit import imports
from feedline._tools.audit.endless import Endless
from feedline._tools.audit.loop import run_rank
from feedline._tools.audit.plan import Outcome, Plan, Run, Workspace
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import explain, print_users_frames

_POLL_SECONDS = 0.01


def serve_rank(workspace: Workspace, run: Run, rank: int, gloo: bool | None) -> None:
    """`gloo` is the plan's, which is needed first, as unpickling that may import PyTorch."""
    libraries = imports.follow_libraries()
    try:
        if gloo is not False:
            join = imports.join_group if gloo else imports.join_group_with_torch
            join(workspace.of_run(run, "group"), rank, run.ranks)
        plan: Plan = pickle.loads(workspace.plan.read_bytes())
        outcome = run_rank(plan, workspace, run, rank)
    except Exception as error:
        problem = _explain(rank, error).encode(errors="backslashreplace").decode()
        outcome = Outcome(problem, is_endless=isinstance(error, Endless))
    report = workspace.of_rank(run, rank, "outcome")
    draft = workspace.of_rank(run, rank, "draft")
    outcome.libraries = imports.with_their_modules(libraries)
    draft.write_bytes(pickle.dumps(outcome))
    draft.rename(report)

    while not workspace.of_run(run, "over").exists():
        time.sleep(_POLL_SECONDS)
    # Libraries remove their shared memory and their locks here, which the next trial would find.
    atexit._run_exitfuncs()


def _explain(rank: int, error: Exception) -> str:
    if isinstance(error, BadField | CommandError):
        return str(error)
    if "process group has not been initialized" in str(error):
        return "the loader needs a process group, as under torchrun; leave out --no-gloo"
    print_users_frames(error)
    return explain(f"rank {rank}", error)
