"""Runs an audit's ranks, each in a process group of its own and under a deadline."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

import cloudpickle

from feedline import _redirect
from feedline._history import writer
from feedline._tools.audit.judging import judge
from feedline._tools.audit.plan import NAME, Plan
from feedline._tools.reports import Audit

#: Imports get at least this long, whatever the deadline.
_START_SECONDS = 120
_OUTPUT_BYTES = 2000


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
                stack.enter_context(closing(_Process(rank, scratch, folder, environment)))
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


def _total_steps(plan: Plan, ranks: Sequence["_Process"]) -> int | None:
    lengths = [min(filter(None, [rank.length, plan.steps]), default=0) for rank in ranks]
    return plan.epochs * sum(lengths) if all(lengths) else None


def _environment(plan: Plan, scratch: Path) -> dict[str, str]:
    """As torchrun sets it, so that a factory can also make its own group."""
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


class _Process:
    def __init__(self, rank: int, scratch: Path, folder: Path, environment: dict[str, str]) -> None:
        self.history = writer.path_of(folder, NAME, rank)
        #: Why there is nothing to judge.
        self.problem = ""
        self.steps = 0
        #: The steps in an epoch, if the loader has said.
        self.length: int | None = None
        self._rank = rank
        self._log = scratch / f"{rank}.log"
        self._outcome = scratch / f"{rank}.outcome"
        self._size = 0
        self._grew_at = time.monotonic()
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "feedline._tools.audit.rank", scratch, folder, str(rank)],
                stdin=subprocess.PIPE,  # It ends its group when this closes, even if we are killed.
                stdout=log,
                stderr=log,
                env={**environment, "RANK": str(rank), "LOCAL_RANK": str(rank)},
                start_new_session=True,
            )

    def is_running(self, deadline: float) -> bool:
        """Once it is not, it has either a whole history or a problem."""
        status = self._process.poll()
        self._read_news()
        if status is not None:
            self.close()
            if self._outcome.exists():
                self.problem = self._outcome.read_text()
            elif status < 0:
                self._cut_short(
                    "crash", f"it died of signal {-status} ({signal.strsignal(-status)})"
                )
            else:
                self._cut_short("crash", f"it exited with status {status}")
            return False
        limit = deadline if self._size else max(deadline, _START_SECONDS)
        if time.monotonic() - self._grew_at < limit:
            return True
        self.close()
        self._cut_short("hang", f"nothing came in {limit:g} seconds")
        return False

    def output(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - _OUTPUT_BYTES))
            return log.read().decode(errors="replace")

    def close(self) -> None:
        assert self._process.stdin is not None
        if not self._process.stdin.closed:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.stdin.close()
            self._process.wait()

    def _read_news(self) -> None:
        size = self.history.stat().st_size if self.history.exists() else 0
        if size <= self._size:
            return
        with self.history.open("rb") as file:
            file.seek(self._size)
            news = file.read(size - self._size)
        self._size, self._grew_at = size, time.monotonic()
        self.steps += news.count(b'"batches":')
        if lengths := re.findall(rb'"length":(\d+)}', news):
            self.length = int(lengths[-1])

    def _cut_short(self, outcome: str, why: str) -> None:
        written = self.history.read_bytes() if self.history.exists() else b""
        whole = written[: written.rfind(b"\n") + 1].removesuffix(writer.END)
        if whole.count(b"\n") < 2:
            self.problem = f"rank {self._rank} never made its loader: {why}"
        else:
            last = writer.event("next", self._rank, outcome=outcome, message=why)
            self.history.write_bytes(whole + last + writer.END)
