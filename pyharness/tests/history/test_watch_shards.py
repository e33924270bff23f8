"""`watch` and `audit` know the samples of the engine's shard readers."""

import json
import subprocess
import sys

import pytest
from shard_files import write_tar

JOB = """
import feedline
from feedline.plugin.numpy import DALIGenericIterator

def make(rank=0, world_size=1, batch_size=32, **how):
    how = how or {"order": feedline.Order(rank=rank, world_size=world_size, block=128)}
    pipe = feedline.Pipeline(batch_size, 1, None)
    pipe.set_outputs(feedline.fn.readers.webdataset(paths="{0..2}.tar", ext="x", **how))
    return DALIGenericIterator(pipe, ["x"])
"""


def report(folder, samples, *command):
    for shard in range(3):
        # All alike, so that only the reader's ids tell them apart.
        write_tar(folder / f"{shard}.tar", {f"{n}.x": b"x" for n in range(samples // 3)})
    (folder / "job.py").write_text(JOB)
    tool, *rest = command
    command = [sys.executable, "-m", "feedline", tool, "--json", "report.json", *rest]
    subprocess.run(command, cwd=folder, capture_output=True)
    found = json.loads((folder / "report.json").read_text())
    return found["verdict"], [each["kind"] for each in found["anomalies"] + found["notes"]]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize("policy", ["PARTIAL", "FILL"])
def test_watch_tells_a_repeated_sample(policy, tmp_path):
    script = f"""
import job
from feedline.plugin.numpy import LastBatchPolicy
plain = job.DALIGenericIterator
job.DALIGenericIterator = lambda *given: plain(*given, last_batch_policy=LastBatchPolicy.{policy})
loader = job.make(random_shuffle=True)
for epoch in range(2):
    list(loader)
"""
    found = report(tmp_path, 90, "watch", sys.executable, "-c", script)
    assert found == (("fail", ["epoch-bleed"]) if policy == "FILL" else ("pass", []))


def test_the_audit_finds_blocks_well_shuffled_and_elastic(tmp_path):
    assert report(tmp_path, 21_000, "audit", "job.py:make", "--resume-ranks", "3") == ("pass", [])
