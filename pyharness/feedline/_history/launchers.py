"""Finds a watched process's rank, in a Python that may lack feedline's compiled code.

It agrees with `core/base/rank.cc`. Where that refuses to guess, this takes the innermost launcher's
word, since a wrong guess here only leaves the histories unjudged.
"""

import os
import sys

#: Slurm gives the batch, external and interactive steps ids above this.
_LAST_ORDINARY_STEP = 0xFFFFFFF0


def rank_and_size() -> tuple[int, int]:
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        return group.get_rank(), group.get_world_size()
    claims = (
        _claim("RANK", "WORLD_SIZE"),
        _lightnings_claim(),
        _claim("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        None if _pmi_repeats_slurm() else _claim("PMI_RANK", "PMI_SIZE"),
        _slurms_claim(),
    )
    return next(filter(None, claims), (0, 1))


def _number(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else None


def _claim(rank_variable: str, size_variable: str) -> tuple[int, int] | None:
    rank, size = _number(rank_variable), _number(size_variable)
    return (rank, size) if rank is not None and size is not None and rank < size else None


def _pmi_repeats_slurm() -> bool:
    """As under `srun --mpi=pmi2`. Only Slurm's variables tell whether the task is a shell."""
    return _claim("PMI_RANK", "PMI_SIZE") == _claim("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")


def _lightnings_claim() -> tuple[int, int] | None:
    """It gives no RANK, and not how many ranks a node has. Often only one number fits."""
    local, node, size = _number("LOCAL_RANK"), _number("NODE_RANK"), _number("WORLD_SIZE")
    if local is None or size is None:
        return None
    if node is None and _slurms_claim():
        return None
    fitting = (n for n in range(local + 1, size + 1) if size % n == 0 and (node or 0) < size // n)
    given = _number("LOCAL_WORLD_SIZE")
    ranks = {(node or 0) * count + local for count in fitting if given in (None, count)}
    return (ranks.pop(), size) if len(ranks) == 1 else None


def _slurms_claim() -> tuple[int, int] | None:
    """A batch script and the shell of `srun --pty` also call themselves task 0 of several."""
    step = _number("SLURM_STEP_ID" if "SLURM_STEP_ID" in os.environ else "SLURM_STEPID")
    if (step or 0) > _LAST_ORDINARY_STEP:
        return None
    if _number("SLURM_PROCID") == 0 and _task_is_a_shell():
        return None
    if "SLURM_STEP_NUM_TASKS" in os.environ:
        return _claim("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")
    is_step = step is not None or _number("SLURM_PROCID")
    return _claim("SLURM_PROCID", "SLURM_NTASKS") if is_step else None


def _task_is_a_shell() -> bool:
    task, has_terminal = _number("SLURM_TASK_PID"), "SLURM_PTY_PORT" in os.environ
    if task == os.getpid():
        return False
    try:
        with open(f"/proc/{task}/cmdline", "rb") as command:
            if b"/slurm_script\0" in command.read():
                return True
        return has_terminal and os.readlink(f"/proc/{task}/fd/0").startswith("/dev/pts/")
    except OSError:
        return has_terminal
