"""A contender's processes, which run only while the clock does."""

import fcntl
import json
import os
import select
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from feedline._tools.bench.contender.workload import BaseWorkload
from feedline._tools.bench.errors import BenchError
from feedline._tools.bench.memory import high_water_bytes, tree_bytes
from feedline._tools.bench.results import Entry, Turn


def _continue_on_close(pipe: int, group: int) -> None:
    """Should we be killed, the kernel wakes the group, which then finds its input at an end.

    By itself it would wake only a group that had stopped by then, not one about to.
    """
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGCONT)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


class ContenderProcess:
    """Starts opening a loader at once. Call `wait_ready`, then `take_turn`, and always `close`."""

    def __init__(self, entry: Entry, workload: BaseWorkload, python: Path, scratch: Path) -> None:
        self._entry = entry
        self._python = python
        self._images_per_iteration = workload.images_per_iteration
        search_path = filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
        environment = {
            **os.environ,
            "PYTHONPATH": ":".join(search_path),
            "TMPDIR": str(scratch),
            # Or its first epoch would find the images that another had indexed.
            "FEEDLINE_JPEG_INDEX_GROUP": uuid.uuid4().hex,
        }
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        with (
            os.fdopen(theirs, "rb"),
            tempfile.NamedTemporaryFile(dir=scratch, suffix=".log", delete=False) as log,
        ):
            self._log = Path(log.name)
            try:
                self._process = subprocess.Popen(
                    [python, "-m", "contender"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    bufsize=0,
                    cwd=scratch,
                    env=environment,
                    pass_fds=[theirs],
                    preexec_fn=os.setpgrp,
                )
            except OSError as error:
                raise BenchError(
                    f"cannot run {python} ({error.strerror}); give --python a Python interpreter"
                ) from error
            _continue_on_close(theirs, group=self.pid)
        self._send({**asdict(entry), "benchmark": workload.benchmark, "workload": asdict(workload)})

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait_ready(self) -> str:
        """Returns the library's version."""
        version: str = self._receive()["version"]
        self._signal(signal.SIGSTOP)
        return version

    def take_turn(self, iterations: int) -> Turn:
        """Charges the contender for every moment in which any of its threads could run.

        Whatever it prefetches in one turn and delivers in the next has thus been paid for.
        """
        self._send(iterations)
        start = time.perf_counter()
        self._signal(signal.SIGCONT)
        answer = self._receive()
        self._signal(signal.SIGSTOP)
        seconds = time.perf_counter() - start
        return Turn(
            iterations=iterations,
            images=iterations * self._images_per_iteration,
            seconds=seconds,
            worst_seconds=answer["worst_seconds"],
            memory_bytes=max(tree_bytes(self.pid), high_water_bytes(self.pid)),
        )

    def close(self) -> None:
        """Lets it leave at the end of its input, as libraries have files to remove on exit."""
        self._signal(signal.SIGCONT)
        try:
            self._process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self._signal(signal.SIGKILL)
            self._process.communicate()
        self._lifeline.close()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # The next _receive says why it has gone.
            self._process.stdin.write(json.dumps(request).encode() + b"\n")

    def _receive(self) -> dict[str, Any]:
        answers = self._process.stdout
        assert answers
        # Forked workers inherit the pipe, so its end alone would not show the contender's death.
        while not select.select([answers], [], [], 0.5)[0]:
            if self._process.poll() is not None:
                raise self._death()
        line = answers.readline()
        if not line:
            raise self._death()
        answer: dict[str, Any] = json.loads(line)
        if "missing" in answer:
            fix = "install it there"
            if self._entry.library != "feedline":
                fix = "run ci/peers, or give --python an interpreter that has it"
            raise BenchError(
                f"{self._entry} needs the module {answer['missing']}, "
                f"which {self._python} lacks; {fix}"
            )
        if "error" in answer:
            raise BenchError(f"{self._entry} failed: {answer['error']}")
        return answer

    def _death(self) -> BenchError:
        status = self._process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        last_words = self._log.read_text(errors="replace").strip().splitlines()[-1:]
        return BenchError(": ".join([f"{self._entry} died ({cause})", *last_words]))
