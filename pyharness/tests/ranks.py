"""Runs a script under torchrun, and fails any rank that exits with gloo's threads running.

Such a thread may still be freeing the last collective's tensor, for which it needs the GIL. If
Python is finalising by then the process aborts, so the job would otherwise fail once in a while.
"""

import atexit
import contextlib
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import psutil


@contextlib.contextmanager
def torchrun(ranks, *arguments, restarts=0):
    """On loopback. Whatever is left of the job at the end is killed."""
    options = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"]
    options.append(f"--max-restarts={restarts}")
    command = [sys.executable, "-m", "torch.distributed.run", *options, __file__]
    command += map(str, arguments)
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as job:
        try:
            yield job
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [*job.children(recursive=True), job]:
                    process.kill()


def finish(ranks, *arguments, restarts=0):
    with torchrun(ranks, *arguments, restarts=restarts) as job:
        output, _ = job.communicate()
        assert job.returncode == 0
    return output.splitlines()


def gloo_is_running():
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if "gloo" in (thread / "comm").read_text():
                return True
    return False


def fail_unless_gloo_has_ended():
    give_up = time.monotonic() + 30  # A thread is still listed for a moment after it is joined.
    while gloo_is_running():
        if time.monotonic() > give_up:
            print("the process group is alive at exit: see docs/training.md", file=sys.stderr)
            os._exit(1)
        time.sleep(0.01)


if __name__ == "__main__":
    atexit.register(fail_unless_gloo_has_ended)
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
