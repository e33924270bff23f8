"""The commands' child processes: their replies, their output, and how they end."""

import signal
import subprocess
import sys
from contextlib import closing

import pytest

from feedline._tools.common.child import Child

ECHO = """
print("Words of a start-up hook", flush=True)
from feedline._tools.common.child import Parent
parent = Parent()
print("The user's words", repr(open(0).read()), flush=True)
for request in parent.requests():
    parent.reply(text=request * 100_000)
"""
KILLED_PARENT = """
import os, signal
from feedline._tools.common.child import Child
child = Child(["sh", "-c", "sleep 600 & echo {}; wait"], capture=False)
child.receive()
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_replies_arrive_whole_and_apart_from_what_is_printed():
    with closing(Child([sys.executable, "-c", ECHO])) as child:
        for request in "a\n", "\udce9":
            child.send(request)
        assert child.receive() == {"text": "a\n" * 100_000}
        assert child.receive() == {"text": "\udce9" * 100_000}
        with pytest.raises(TimeoutError):
            child.receive(0.01)
    assert child.status == -signal.SIGKILL
    assert child.output() == "The user's words ''\n"


def test_an_exit_in_mid_line_is_seen_while_a_worker_holds_the_pipe():
    script = """sleep 600 & printf '{"a": 1}\\n{"b"'; exit 3"""
    with closing(Child(["sh", "-c", script])) as child:
        assert [child.receive(), child.receive(), child.status] == [{"a": 1}, None, 3]


def test_with_grace_even_a_stopped_child_exits_by_itself():
    with closing(Child(["sh", "-c", "cat; echo Done >&2"], grace_seconds=120)) as child:
        child.signal(signal.SIGSTOP)
    assert (child.status, child.output()) == (0, "Done\n")


def test_a_child_that_outstays_its_grace_is_killed():
    child = Child(["sleep", "600"], grace_seconds=0.01)
    child.close()
    assert child.status == -signal.SIGKILL


def test_a_child_and_its_workers_die_with_a_killed_parent():
    # They inherit standard error, so `run` returns only once all of them have ended.
    done = subprocess.run([sys.executable, "-c", KILLED_PARENT], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")
