"""Runs an audit's ranks, each in a process group of its own and under a deadline."""

import os
import re
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import cloudpickle

from feedline import _redirect
from feedline._history import writer
from feedline._tools.audit.judging import judge
from feedline._tools.audit.plan import NAME, Plan
from feedline._tools.common.child import Child
from feedline._tools.reports import Audit

#: Imports get at least this long, whatever the deadline.
_START_SECONDS = 120


def audit(
    plan: Plan,
    subject: str,
    command: Sequence[str] = (),
    keep: Path | None = None,
    on_progress: Callable[[int, int | None], None] = lambda steps, total: None,
) -> Audit:
    """`keep` is a folder for the histories. The total of steps is None while it is unknown."""
    with tempfile.TemporaryDirectory(prefix="feedline-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        (scratch / "plan").write_bytes(cloudpickle.dumps(plan))
        folder = keep.resolve() if keep else scratch
        for earlier in folder.glob(f"{NAME}.rank*.jsonl"):
            earlier.unlink()
        with ExitStack() as stack:
            environment = _environment(plan, scratch)
            ranks = [
                stack.enter_context(closing(_Rank(rank, scratch, folder, environment)))
                for rank in range(plan.ranks)
            ]
            running = ranks
            while running and not any(rank.problem for rank in ranks):
                time.sleep(0.02)
                running = [rank for rank in running if rank.is_running(plan.deadline)]
                on_progress(sum(rank.steps for rank in ranks), _total_steps(plan, ranks))
        if failed := next((rank for rank in ranks if rank.problem), None):
            return Audit(subject, command, inconclusive=failed.problem, output=failed.output())
        report = judge(subject, command, [[rank.history for rank in ranks]])
        for anomaly in report.anomalies:
            if anomaly["kind"] in ("worker-hang", "loader-crash", "unexpected-error"):
                return replace(report, output=ranks[anomaly["witness"]["loader"]].output())
        return report


def _total_steps(plan: Plan, ranks: Sequence["_Rank"]) -> int | None:
    lengths = [min(filter(None, [rank.length, plan.steps]), default=0) for rank in ranks]
    return plan.epochs * sum(lengths) if all(lengths) else None


def _environment(plan: Plan, scratch: Path) -> dict[str, str]:
    """Has the variables that torchrun sets, so that a factory can make its own process group."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # These ranks are not the tasks of whatever launcher started the audit.
    outer = ("SLURM_PROCID", "OMPI_COMM_WORLD_", "PMI_", "PMIX_", "NODE_RANK")
    return {
        "OMP_NUM_THREADS": "1",
        **{name: value for name, value in os.environ.items() if not name.startswith(outer)},
        "WORLD_SIZE": str(plan.ranks),
        "LOCAL_WORLD_SIZE": str(plan.ranks),
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONPATH": os.pathsep.join([*_redirect.inherited(), *map(os.path.abspath, sys.path)]),
        "PYTHONUNBUFFERED": "1",
        "TMPDIR": str(scratch),
    }


class _Rank:
    def __init__(self, rank: int, scratch: Path, folder: Path, environment: dict[str, str]) -> None:
        self.history = writer.path_of(folder, NAME, rank)
        #: Why this rank left no history to judge, if it left none.
        self.problem = ""
        self.steps = 0
        #: The steps in an epoch, if the loader has said.
        self.length: int | None = None
        self._rank = rank
        self._size = 0
        self._grew_at = time.monotonic()
        self._child = Child(
            [sys.executable, "-m", "feedline._tools.audit.rank", scratch, folder, str(rank)],
            {**environment, "RANK": str(rank), "LOCAL_RANK": str(rank)},
        )

    def is_running(self, deadline: float) -> bool:
        """After this returns False, the rank has either a complete history or a `problem`."""
        try:
            outcome = self._child.receive(0)
        except TimeoutError:
            return self._meets(deadline)
        self.close()
        self._follow_history()
        if outcome:
            self.problem = outcome["problem"]
        elif (status := self._child.wait()) < 0:
            self._cut_short("crash", f"it died of signal {-status} ({signal.strsignal(-status)})")
        else:
            self._cut_short("crash", f"it exited with status {status}")
        return False

    def output(self) -> str:
        return self._child.output()

    def close(self) -> None:
        self._child.close()

    def _meets(self, deadline: float) -> bool:
        """Ends the rank as hung if its history has not grown for `deadline` seconds."""
        self._follow_history()
        limit = deadline if self._size else max(deadline, _START_SECONDS)
        if time.monotonic() - self._grew_at < limit:
            return True
        self.close()
        self._cut_short("hang", f"nothing came in {limit:g} seconds")
        return False

    def _follow_history(self) -> None:
        size = self.history.stat().st_size if self.history.exists() else 0
        if size <= self._size:
            return
        with self.history.open("rb") as file:
            file.seek(self._size)
            appended = file.read(size - self._size)
        self._size, self._grew_at = size, time.monotonic()
        self.steps += appended.count(b'"batches":')
        if lengths := re.findall(rb'"length":(\d+)}', appended):
            self.length = int(lengths[-1])

    def _cut_short(self, outcome: str, why: str) -> None:
        """Ends the history with the crash or hang, so that the checker reports it."""
        written = self.history.read_bytes() if self.history.exists() else b""
        whole = written[: written.rfind(b"\n") + 1].removesuffix(writer.END)
        if whole.count(b"\n") < 2:
            self.problem = f"rank {self._rank} never made its loader: {why}"
        else:
            last = writer.event("next", self._rank, outcome=outcome, message=why)
            self.history.write_bytes(whole + last + writer.END)
