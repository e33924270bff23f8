"""`on_error="skip"` blames no sample for what the machine fails at."""

import re
import subprocess
import sys

import failing_storage
import pytest
from image_files import PICTURE, saved
from PIL import Image

#: Reads two files in turn. After the first, it rations what the limit is of.
JOB = """
import os, resource, sys
from feedline import Pipeline, fn

limit, *files = sys.argv[1:]
images = fn.decoders.image(fn.readers.file(files=files)[0])
pipe = Pipeline(1, 1, None, on_error="skip", exec_async=False, exec_pipelined=False)
pipe.set_outputs(fn.crop(images, crop=(2, 2)))
pipe.run()
size = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
if limit:
    kind, most = getattr(resource, limit), size + (16 << 20) if limit == "RLIMIT_AS" else 0
    resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
try:
    for _ in range(8):
        pipe.run()
except RuntimeError as error:
    print(len(pipe.skipped()), "skipped;", error)
"""


def outcome(folder, second=PICTURE, name="second.png", limit="", environment=None):
    (folder / "first.png").write_bytes(saved(PICTURE, "PNG"))
    second.save(folder / name, progressive=True)
    command = [sys.executable, "-c", JOB, limit, folder / "first.png", folder / name]
    return subprocess.check_output(command, env=environment, text=True)


def test_running_out_of_descriptors_is_an_error(tmp_path):
    assert re.match("0 skipped.*Too many open files", outcome(tmp_path, limit="RLIMIT_NOFILE"))


@pytest.mark.parametrize("name", ["large.jpg", "large.png"])
def test_running_out_of_memory_is_an_error(tmp_path, name):
    """For the JPEG it is the library's memory that runs out, and for the PNG the engine's."""
    printed = outcome(tmp_path, Image.new("L", (9000, 9000)), name, "RLIMIT_AS")
    assert re.match(f"0 skipped.*{name}.*(out of memory|bad_alloc)", printed)


def test_a_failure_of_the_storage_is_an_error(tmp_path):
    printed = outcome(tmp_path, name="lost.png", environment=failing_storage.environment(tmp_path))
    assert re.match(r"0 skipped.*lost\.png: Input/output error", printed)
