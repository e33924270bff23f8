"""A read that never returns, as on a lost mount, holds up neither an error nor the exit."""

import subprocess
import sys

import failing_storage
import pytest

SCRIPT = """
import os, signal, sys, threading
from feedline import Pipeline, fn

how, *files = sys.argv[1:]
pipe = Pipeline(2, 2, None, **({"timeout": 1} if how == "timeout" else {}))
pipe.set_outputs(*fn.readers.file(files=files))
pipe.run()
if how == "interrupt":
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
if how != "exit":
    try:
        pipe.run()
    except BaseException as error:
        print(type(error).__name__, error)
    del pipe
"""


@pytest.mark.parametrize(
    ("how", "words"), [("timeout", "hung.jpg"), ("interrupt", "KeyboardInterrupt"), ("exit", "")]
)
def test_the_job_still_ends(how, words, tmp_path):
    files = [tmp_path / name for name in ("a.jpg", "b.jpg", "hung.jpg", "c.jpg")]
    for file in files:
        file.write_bytes(b"x")
    command = [sys.executable, "-c", SCRIPT, how, *files]
    environment = failing_storage.environment(tmp_path)
    # Several, since it is a matter of chance which thread does the read.
    how = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    for job in [subprocess.Popen(command, **how) for _ in range(4)]:
        printed, complaint = job.communicate(timeout=60)
        assert (job.returncode, complaint, words in printed) == (0, "", True)


def test_ctrl_c_ends_a_listing_that_hangs(tmp_path):
    (path := tmp_path / "hung.txt").write_text("a.jpg 0")
    script = f"""
import os, signal, threading
from feedline import Pipeline, fn

pipe = Pipeline(2, 2, None)
pipe.set_outputs(*fn.readers.file(file_list={str(path)!r}))
for _ in range(2):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        pipe.build()
    except KeyboardInterrupt:
        print("interrupted")
"""
    how = {"env": failing_storage.environment(tmp_path), "text": True, "timeout": 60}
    assert subprocess.check_output([sys.executable, "-c", script], **how) == "interrupted\n" * 2
