"""Runs a job: here for one device, and otherwise in a process for each."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from feedline._tools.common.errors import CommandError
from feedline._tools.models.job import Job, OnProgress, blaming
from feedline._tools.models.rows import Row


def run(job: Job, on_progress: OnProgress) -> Iterator[Row]:
    if len(job.devices) < 2:
        yield from _measure(job, 0, None, on_progress)
        return
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(prefix="feedline-") as scratch, ExitStack() as stack:
        processes: list[BaseProcess] = []
        stack.callback(_end, processes)
        ranks: dict[Any, int] = {}
        for rank in range(len(job.devices)):
            ours, theirs = context.Pipe(duplex=False)
            ranks[stack.enter_context(ours)] = rank
            with theirs:
                process = context.Process(target=_serve, args=(job, rank, scratch, theirs))
                process.start()
            processes.append(process)
        while ranks:
            # The timeout is for a dead rank whose own children hold its pipe open.
            ready: list[Any] = wait(list(ranks), timeout=1)
            messages = {pipe: _receive(pipe, processes[ranks[pipe]]) for pipe in ready}
            _require_alive(job, processes)  # First, as a death makes the others fail too.
            for pipe, message in messages.items():
                if isinstance(message, CommandError):
                    raise message
                if message is None:
                    del ranks[pipe]
                elif ranks[pipe] == 0 and isinstance(message, Row):
                    yield message
                elif ranks[pipe] == 0:
                    on_progress(*message)


def _receive(pipe: Connection, process: BaseProcess) -> Any:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        process.join()
        return None


def _require_alive(job: Job, processes: list[BaseProcess]) -> None:
    for rank, process in enumerate(processes):
        if (status := process.exitcode) is not None:
            how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else status
            raise CommandError(
                f"the process of rank {rank} on {job.devices[rank]} died (status {how}); "
                "if memory ran out, lower --batch"
            )


def _end(processes: list[BaseProcess]) -> None:
    for process in processes:
        process.kill()
    for process in processes:
        process.join()


def _serve(job: Job, rank: int, scratch: str, pipe: Connection) -> None:
    """Never returns. A rank that left would break its peers' collectives, and hide the real error
    behind theirs; and gloo's threads can abort an interpreter that finalises."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watcher = threading.Thread(target=_die_with_parent, daemon=True)
    watcher.start()
    outcome = None
    try:
        with blaming(f"rank {rank}"):
            for row in _measure(job, rank, scratch, lambda *step: pipe.send(step)):
                pipe.send(row)
    except CommandError as error:
        outcome = error
    sys.stderr.flush()
    pipe.send(outcome)
    watcher.join()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _measure(job: Job, rank: int, scratch: str | None, on_progress: OnProgress) -> Iterator[Row]:
    # Here, so that neither the other commands nor the parent of several ranks load PyTorch.
    import torch.distributed as dist

    from feedline._tools.models.device import Device
    from feedline._tools.models.measure import measure

    device = Device(job.devices, rank)
    if scratch:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
        dist.init_process_group(
            "gloo" if device.cuda_id is None else "nccl",
            store=dist.FileStore(f"{scratch}/group", len(job.devices)),
            rank=rank,
            world_size=len(job.devices),
        )
    return measure(job, device, on_progress)
