"""Starts and watches the child processes of commands, and gives a child its end of the pipes.

Requests go to the child's standard input as lines of JSON. Each reply is a JSON object on a line of
its standard output.
"""

import fcntl
import json
import math
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

_OUTPUT_BYTES = 2000
_POLL_SECONDS = 0.5


class Child:
    """A process in a session of its own, which ends with its descendants on `close`.

    They also end if this process is killed. Ctrl-C reaches only this process, so use `closing`.

    Args:
        capture: Keeps the child's standard error for `output`. Otherwise the user sees it.
        grace_seconds: Time for the child to exit by itself at the end of its input. With 0 it is
            killed at once.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        environment: Mapping[str, str] | None = None,
        *,
        cwd: Path | None = None,
        capture: bool = True,
        grace_seconds: float = 0,
    ) -> None:
        self._grace_seconds = grace_seconds
        self._unread = bytearray()
        self._last_output: str | None = None
        theirs, ours = os.pipe()
        with open(theirs, "rb"), ExitStack() as files:
            files.callback(os.close, ours)
            self._log = files.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log if capture else None,
                cwd=cwd,
                env=environment,
                pass_fds=[theirs],
                start_new_session=True,
            )
            self.pid = self._process.pid
            assert self._process.stdin
            assert self._process.stdout
            self._requests = files.enter_context(self._process.stdin)
            self._replies = files.enter_context(self._process.stdout)
            # A child that exits by itself may be stopped, and must run to see its input end.
            signal_on_close(theirs, self.pid, signal.SIGCONT if grace_seconds else signal.SIGKILL)
            self._files = files.pop_all()

    @property
    def status(self) -> int | None:
        """The exit status, a negated signal number, or None while the child runs."""
        return self._process.poll()

    def send(self, request: object) -> None:
        with suppress(BrokenPipeError):  # The next `receive` finds that the child has ended.
            self._requests.write(json.dumps(request).encode() + b"\n")

    def receive(self, seconds: float = math.inf) -> dict[str, Any] | None:
        """The next reply, or None once the child has ended. Raises TimeoutError after `seconds`."""
        deadline = time.monotonic() + seconds
        while line := self._read_line(deadline):
            if line.startswith(b"{"):  # An interpreter's start-up hooks may print other lines.
                reply: dict[str, Any] = json.loads(line)
                return reply
        return None

    def wait(self) -> int:
        """Waits for the child to end, and returns its `status`."""
        return self._process.wait()

    def signal(self, number: int) -> None:
        """Signals the child's whole process group. Any thread may call this."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def output(self) -> str:
        """The end of what the child has written to standard error, also after `close`."""
        if self._last_output is not None:
            return self._last_output
        return end_of(self._log.fileno())

    def close(self) -> None:
        if self._last_output is not None:
            return
        with self._files:
            if not (self._grace_seconds and self._exits_by_itself()):
                self.signal(signal.SIGKILL)
            self._process.wait()
            self._last_output = self.output()

    def _exits_by_itself(self) -> bool:
        self.signal(signal.SIGCONT)
        try:
            self._process.communicate(timeout=self._grace_seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def _read_line(self, deadline: float) -> bytes:
        """Empty once the child has ended."""
        replies = select.poll()
        replies.register(self._replies, select.POLLIN)
        while not (length := self._unread.find(b"\n") + 1):
            # Forked workers inherit the pipe, so it may stay open after the child has ended.
            ended = self.status is not None
            seconds = 0 if ended else min(max(deadline - time.monotonic(), 0), _POLL_SECONDS)
            if replies.poll(seconds * 1000) and (data := self._replies.read(1 << 16)):
                self._unread += data
            elif ended:
                return b""
            elif time.monotonic() >= deadline:
                raise TimeoutError
            elif replies.poll(0):
                # The pipe has closed, so the child is probably exiting.
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(0.01)
        line = bytes(self._unread[:length])
        del self._unread[:length]
        return line


def end_of(log: int) -> str:
    """As much of an open file's end as a report has room for."""
    start = max(0, os.fstat(log).st_size - _OUTPUT_BYTES)
    return os.pread(log, _OUTPUT_BYTES, start).decode(errors="replace")


def signal_on_close(pipe: int, group: int, number: int) -> None:
    """Has the kernel signal `group` when the pipe's write end closes, as when its holder dies."""
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, number)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


class Parent:
    """A child's end of the pipes. Make one before the user's code runs, as that may read or print.

    Afterwards standard input is empty, and standard output goes to standard error.
    """

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def requests(self) -> Iterator[Any]:
        return map(json.loads, self._requests)

    def reply(self, **fields: object) -> None:
        print(json.dumps(fields), file=self._replies, flush=True)

    def close(self) -> None:
        """For a fork of the child, which must leave the pipes to it."""
        self._requests.close()
        self._replies.close()
