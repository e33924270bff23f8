"""A server that forks ranks, so that an audit's trials share one import of the slow libraries.

The server never runs the user's code. So it holds no loader, process group, CUDA context or seed,
and each fork imports the user's file for itself.
"""

import os
import signal
import sys
import traceback
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from feedline._tools.audit import imports
from feedline._tools.audit.plan import Run, Workspace
from feedline._tools.audit.rank import serve_rank
from feedline._tools.common.child import Child, Parent, signal_on_close
from feedline._tools.common.errors import CommandError

#: Imports get at least this long, whatever the deadline.
START_SECONDS = 120


class ForkServer:
    """Its forks and their descendants end with it, also if this process is killed."""

    def __init__(
        self,
        workspace: Workspace,
        environment: Mapping[str, str],
        libraries: Mapping[str, Mapping[str, str]],
        deadline: float,
    ) -> None:
        folders = [workspace.scratch, workspace.histories]
        self._child = Child([sys.executable, "-m", __name__, *folders], environment)
        self._child.send(libraries)
        self._seconds = max(deadline, START_SECONDS)

    def start(self, run: Run, rank: int, variables: Mapping[str, str], gloo: bool | None) -> int:
        """Returns the process id of a rank, which has `variables` added to its environment."""
        job = {"run": asdict(run), "rank": rank, "variables": variables, "gloo": gloo}
        return int(self._ask("start", job))

    def status(self, pid: int) -> int | None:
        """The exit status, a negated signal number, or None while it runs."""
        status: int | None = self._ask("status", pid)
        return status

    def end(self, pid: int) -> None:
        """Kills a rank and its descendants."""
        self._ask("end", pid)

    def close(self) -> None:
        self._child.close()

    def _ask(self, call: str, argument: object) -> Any:
        self._child.send([call, argument])
        try:
            reply = self._child.receive(self._seconds)
        except TimeoutError:
            raise CommandError(
                f"a rank did not start in {self._seconds:g} seconds; give a longer --deadline"
            ) from None
        if reply is None:
            last_words = self._child.output().strip().rpartition("\n")[2]
            raise CommandError(f"the ranks' parent process has ended ({last_words or 'killed'})")
        return reply["result"]


class _Forks:
    """The server's side of `ForkServer`."""

    def __init__(self, workspace: Workspace, parent: Parent) -> None:
        self._workspace = workspace
        self._parent = parent
        self._environment = dict(os.environ)
        #: By process id, a pipe whose closing kills that rank's process group.
        self._lifelines: dict[int, int] = {}

    def start(self, job: dict[str, Any]) -> int:
        theirs, ours = os.pipe()
        if (pid := os.fork()) == 0:
            os.setpgid(0, 0)
            signal_on_close(theirs, os.getpid(), signal.SIGKILL)
            for lifeline in (ours, *self._lifelines.values()):
                os.close(lifeline)
            self._become_rank(Run(**job["run"]), job["rank"], job["variables"], job["gloo"])
        os.setpgid(pid, pid)  # Here too, since either side may run first.
        os.close(theirs)
        self._lifelines[pid] = ours
        return pid

    def status(self, pid: int) -> int | None:
        # Not reaped yet, so that no other process can get its id before `end`.
        ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if ended is None:
            return None
        return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status

    def end(self, pid: int) -> None:
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(self._lifelines.pop(pid))

    def _become_rank(
        self, run: Run, rank: int, variables: dict[str, str], gloo: bool | None
    ) -> NoReturn:
        status = 1
        try:
            self._parent.close()
            with self._workspace.of_rank(run, rank, "log").open("ab") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            os.environ.clear()
            os.environ.update(self._environment | variables)
            imports.reseed_libraries()
            serve_rank(self._workspace, run, rank, gloo)
            status = 0
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        except BaseException:
            traceback.print_exc()
        finally:
            # A normal exit would wait for the loader's threads, which may never end.
            os._exit(status % 256)


def _main() -> None:
    parent = Parent()
    forks = _Forks(Workspace(Path(sys.argv[1]), Path(sys.argv[2])), parent)
    requests = parent.requests()
    imports.preload(next(requests))
    for call, argument in requests:
        parent.reply(result=getattr(forks, call)(argument))


if __name__ == "__main__":
    _main()
