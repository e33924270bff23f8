"""Takes the ranks of one run from start to end, each under a deadline."""

import os
import pickle
import re
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence

from feedline import _redirect
from feedline._history import writer
from feedline._tools.audit.forks import START_SECONDS, ForkServer
from feedline._tools.audit.plan import Outcome, Plan, Run, Workspace
from feedline._tools.common.child import end_of

_POLL_SECONDS = 0.01
#: For the exit handlers of libraries, which remove their shared memory and their locks.
_EXIT_SECONDS = 2


def environment_of(workspace: Workspace) -> dict[str, str]:
    # These ranks are not the tasks of whatever launcher started the audit.
    outer = ("SLURM_PROCID", "OMPI_COMM_WORLD_", "PMI_", "PMIX_", "NODE_RANK")
    return {
        "OMP_NUM_THREADS": "1",
        **{name: value for name, value in os.environ.items() if not name.startswith(outer)},
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONPATH": os.pathsep.join([*_redirect.inherited(), *map(os.path.abspath, sys.path)]),
        "PYTHONUNBUFFERED": "1",
        "TMPDIR": str(workspace.scratch),
    }


def run_ranks(
    plan: Plan,
    run: Run,
    workspace: Workspace,
    servers: Sequence[ForkServer],
    on_progress: Callable[[Sequence["Rank"]], None],
) -> list["Rank"]:
    """`servers` has one for each rank. After an exception, closing them ends the ranks."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ranks = [Rank(plan, run, rank, workspace, server, port) for rank, server in enumerate(servers)]
    running = ranks
    while running and not any(rank.outcome.problem for rank in ranks):
        time.sleep(_POLL_SECONDS)
        running = [rank for rank in running if rank.is_running()]
        on_progress(ranks)
    # Until now a rank that was done has stayed, as the others may have needed its group.
    workspace.of_run(run, "over").touch()
    give_up = time.monotonic() + _EXIT_SECONDS
    for rank in ranks:
        rank.end(0 if rank in running else give_up)
    return ranks


class Rank:
    def __init__(
        self, plan: Plan, run: Run, rank: int, workspace: Workspace, server: ForkServer, port: int
    ) -> None:
        self.history = writer.path_of(workspace.histories, run.name, rank)
        self.outcome = Outcome()
        self.steps = 0
        self.has_hung = False
        #: The steps in an epoch, if the loader has said.
        self.length: int | None = None
        self._rank = rank
        self._deadline = plan.deadline
        self._log = workspace.of_rank(run, rank, "log")
        self._report = workspace.of_rank(run, rank, "outcome")
        self._size = 0
        self._server = server
        self._log.touch()
        # As torchrun sets them, so that a factory can make its own process group.
        variables = {
            "RANK": str(rank),
            "LOCAL_RANK": str(rank),
            "WORLD_SIZE": str(run.ranks),
            "LOCAL_WORLD_SIZE": str(run.ranks),
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(port),
        }
        self._pid: int | None = server.start(run, rank, variables, plan.gloo)
        self._grew_at = time.monotonic()

    def is_running(self) -> bool:
        """After this returns False, the rank has either a complete history or a problem."""
        status = self._status()
        has_reported = self._report.exists()
        self._follow_history()
        limit = self._deadline if self._size else max(self._deadline, START_SECONDS)
        if has_reported:
            self.outcome = pickle.loads(self._report.read_bytes())
        elif status is not None and status < 0:
            self._cut_short("crash", f"it died of signal {-status} ({signal.strsignal(-status)})")
        elif status is not None:
            self._cut_short("crash", f"it exited with status {status}")
        elif time.monotonic() - self._grew_at >= limit:
            self.has_hung = True
            self._cut_short("hang", f"nothing came in {limit:g} seconds")
        else:
            return True
        return False

    def output(self) -> str:
        with self._log.open("rb") as log:
            return end_of(log.fileno())

    def end(self, give_up: float) -> None:
        """Kills its processes, once it has exited or the monotonic clock has reached `give_up`."""
        if self._pid is None:
            return
        while time.monotonic() < give_up and self._status() is None:
            time.sleep(_POLL_SECONDS)
        self._server.end(self._pid)
        self._pid = None

    def _status(self) -> int | None:
        assert self._pid is not None
        return self._server.status(self._pid)

    def _follow_history(self) -> None:
        size = self.history.stat().st_size if self.history.exists() else 0
        if size <= self._size:
            return
        with self.history.open("rb") as file:
            file.seek(self._size)
            appended = file.read(size - self._size)
        self._size, self._grew_at = size, time.monotonic()
        self.steps += appended.count(b'"batches":')
        if lengths := re.findall(rb'"length":(\d+)', appended):
            self.length = int(lengths[-1])

    def _cut_short(self, outcome: str, why: str) -> None:
        """Ends the history with the crash or hang, so that the checker reports it."""
        self.end(0)
        self.outcome.broke_off = True
        written = self.history.read_bytes() if self.history.exists() else b""
        whole = written[: written.rfind(b"\n") + 1].removesuffix(writer.END)
        if whole.count(b"\n") < 2:
            self.outcome.problem = f"rank {self._rank} never made its loader: {why}"
        else:
            last = writer.event("next", self._rank, outcome=outcome, message=why)
            self.history.write_bytes(whole + last + writer.END)
