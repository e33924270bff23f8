"""One device's share of a job: `python -m feedline._tools.models.rank SCRATCH RANK`."""

import os
import pickle
import sys
import threading
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from feedline._tools.common.child import Parent
from feedline._tools.common.errors import CommandError
from feedline._tools.models.job import Job, OnProgress, blaming
from feedline._tools.models.rows import Row


def measure_rank(
    job: Job, rank: int, scratch: str | None, on_progress: OnProgress
) -> Iterator[Row]:
    """Several ranks meet through a file in `scratch`."""
    # Imported here, so that neither the other commands nor the ranks' parent load PyTorch.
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


def _main() -> None:
    parent = Parent()
    scratch, rank = sys.argv[1], int(sys.argv[2])
    job: Job = pickle.loads(Path(scratch, "job").read_bytes())

    def report(**news: object) -> None:
        if rank == 0:
            parent.reply(**news)

    outcome: dict[str, object] = {"finished": True}
    try:
        with blaming(f"rank {rank}"):
            for row in measure_rank(job, rank, scratch, lambda *step: report(progress=step)):
                report(row=asdict(row))
    except CommandError as error:
        outcome = {"error": str(error)}
    sys.stdout.flush()
    sys.stderr.flush()
    parent.reply(**outcome)
    # Waits to be killed. Exiting would break the other ranks' collectives and hide the real error
    # behind theirs, and gloo's threads can abort an interpreter that is shutting down.
    threading.Event().wait()


if __name__ == "__main__":
    _main()
