"""Runs a job: in this process for one device, and otherwise in a process for each."""

import pickle
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec

from feedline._tools.common.child import Child
from feedline._tools.common.errors import CommandError
from feedline._tools.models.job import Job, OnProgress
from feedline._tools.models.rank import measure_rank
from feedline._tools.models.rows import Row

_POLL_SECONDS = 0.2


def run(job: Job, on_progress: OnProgress) -> Iterator[Row]:
    if len(job.devices) < 2:
        yield from measure_rank(job, 0, None, on_progress)
        return
    with tempfile.TemporaryDirectory(prefix="feedline-") as scratch, ExitStack() as stack:
        Path(scratch, "job").write_bytes(pickle.dumps(job))
        command = [sys.executable, "-m", "feedline._tools.models.rank", scratch]
        children = [
            stack.enter_context(closing(Child([*command, str(rank)], capture=False)))
            for rank in range(len(job.devices))
        ]
        unfinished = list(children)
        while unfinished:
            replies = {}
            for child in unfinished:
                with suppress(TimeoutError):
                    replies[child] = child.receive(_POLL_SECONDS if child is unfinished[0] else 0)
            _require_alive(job, children)  # First, as one rank's death makes the others fail too.
            for child, reply in replies.items():
                match reply:
                    case {"progress": progress}:
                        on_progress(*progress)
                    case {"row": row}:
                        yield msgspec.convert(row, Row)
                    case {"error": error}:
                        raise CommandError(error)
                    case {"finished": True}:
                        unfinished.remove(child)


def _require_alive(job: Job, children: list[Child]) -> None:
    for rank, child in enumerate(children):
        if (status := child.status) is not None:
            how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else status
            raise CommandError(
                f"the process of rank {rank} on {job.devices[rank]} died (status {how}); "
                "if memory ran out, lower --batch"
            )
