"""`feedline.record` and `feedline verify`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch_loaders
from ranks import finish

import feedline
from feedline._tools.audit.judging import histories_in, judge

SAMPLE = Path(__file__).parents[3] / "fixtures" / "histories" / "v1-recorded"


def verify(folder):
    return judge("", [], histories_in(folder))


def kinds(report):
    return [anomaly["kind"] for anomaly in report.anomalies]


def test_stands_in_for_the_loader(tmp_path):
    loader = torch_loaders.sampled(0, 1)
    recorded = feedline.record(loader, tmp_path, id=1)
    recorded.note = "mine"
    assert (len(recorded), recorded.sampler, loader.note) == (len(loader), loader.sampler, "mine")
    assert [ids.tolist() for _, ids in recorded] == [ids.tolist() for _, ids in loader]
    assert not hasattr(feedline.record(iter([]), tmp_path), "__len__")


def test_a_break_and_a_second_loader_are_no_fault(tmp_path):
    train = feedline.record(torch_loaders.sampled(0, 1), tmp_path, id=1, size=torch_loaders.SIZE)
    for epoch in range(3):
        train.sampler.set_epoch(epoch)
        for step, _ in enumerate(train):
            if (epoch, step) == (1, 2):
                break
        list(feedline.record([[0, 1], [2]], tmp_path, id=".", name="val"))
    assert len(histories_in(tmp_path)) == 2
    assert verify(tmp_path).verdict.status == 0


def test_a_full_disk_spares_the_job(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    recorded = feedline.record([[0], [1]], tmp_path, id=".")
    monkeypatch.setattr(os, "pwrite", fail)
    with pytest.warns(RuntimeWarning, match="stopped recording"):
        assert list(recorded) == [[0], [1]]


def test_a_killed_job_is_judged_as_far_as_it_went(tmp_path):
    job = """
import os, sys, feedline
assert not {"rich", "typer", "torch"} & set(sys.modules)
loader = feedline.record([[0, 1], [2, 0]], sys.argv[1], id=".")
list(loader)
for batch in loader:
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", job, tmp_path]).returncode == -9
    report = verify(tmp_path)
    assert kinds(report) == ["padding-counted"]
    assert report.inconclusive.startswith("line 10 of loader.rank0.jsonl: the history is cut off")


def test_under_torchrun(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.py").write_text("""
import feedline, torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler
dist.init_process_group("gloo")
data = range(40)
loader = DataLoader(data, 4, sampler=DistributedSampler(data))
loader = feedline.record(loader, "histories", id=".", size=len(data))
for epoch in range(2):
    for batch in loader:
        dist.all_reduce(batch)
dist.destroy_process_group()
""")
    finish(2, "train.py")
    command = [sys.executable, "-m", "feedline", "verify", "histories", "--json", "out.json"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 1
    anomalies = json.loads((tmp_path / "out.json").read_text())["anomalies"]
    assert [anomaly["kind"] for anomaly in anomalies] == ["frozen-shuffle"]


@pytest.fixture
def second_rank(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    return tmp_path / "loader.rank1.jsonl"


@pytest.mark.parametrize(
    "saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"]
)
def test_reads_the_stored_sample(second_rank, saved):
    second_rank.write_text(saved(second_rank.read_text()))
    report = verify(second_rank.parent)
    assert (kinds(report), report.inconclusive) == (["padding-counted"], "")
    witness = report.anomalies[0]["witness"]
    line = second_rank.read_text().splitlines()[witness["line"] - 1]
    assert witness["file"] == second_rank.name
    assert json.loads(line)["batches"][0]["ids"][-1:] == witness["ids"]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda lines: [*lines[:3], "rubbish\n", *lines[4:]], "line 4 of loader.rank1.jsonl: "),
        (lambda lines: ["rubbish\n", *lines[1:]], "line 1 of loader.rank1.jsonl: "),
        (lambda lines: [*lines[:3], lines[3][:9]], "line 4 of loader.rank1.jsonl: the history is"),
        (lambda lines: [], "line 1 of loader.rank1.jsonl: the history is cut off"),
        (lambda lines: [*lines, *lines], "line 15 of loader.rank1.jsonl: "),
    ],
)
def test_names_the_line_of_a_damaged_history(second_rank, damage, words):
    second_rank.write_text("".join(damage(second_rank.read_text().splitlines(keepends=True))))
    assert verify(second_rank.parent).inconclusive.startswith(words)


def test_misses_a_rank(second_rank):
    second_rank.unlink()
    report = verify(second_rank.parent)
    assert report.verdict.status == 2
    assert "histories of 1 of its 2 ranks" in report.inconclusive
