"""`feedline audit` and the assertion that does the same, with ranks in processes of their own."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

import feedline
from feedline._engine import native
from feedline._engine.progress import progress_bar
from feedline._tools.audit.launch import UNBROKEN
from feedline._tools.cli.commands import audit as audit_command


def command(folder, source, *options):
    (folder / "mý loader.py").write_text(source)
    target = "mý loader.py:make"
    return [sys.executable, "-m", "feedline", "audit", target, "--json", "out.json", *options]


def audit(folder, source, *options):
    run = subprocess.run(command(folder, source, *options), cwd=folder, capture_output=True)
    return run.returncode, json.loads((folder / "out.json").read_text())


def test_audits_in_a_group_that_gives_way_with_a_hook_and_siblings(tmp_path):
    source = """
import os, torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler
from sibling import DATA

assert dist.get_world_size() == 2
ours = dist.group.WORLD

def make(rank, world_size):
    dist.init_process_group("gloo")
    assert dist.group.WORLD is not ours
    assert (os.environ["RANK"], dist.get_world_size()) == (str(rank), world_size)
    print('{"call": "rubbish"}')
    return DataLoader(DATA, 4, sampler=DistributedSampler(DATA), num_workers=1)

def hook(loader, epoch):
    loader.sampler.set_epoch(epoch)
"""
    (tmp_path / "sibling.py").write_text("DATA = [{'path': f'{i}.jpg'} for i in range(41)]")
    options = ["--id", "path", "--epoch-hook", "mý loader.py:hook"]
    status, report = audit(tmp_path, source, *options)
    assert status == 1
    [anomaly] = report["anomalies"]
    assert anomaly["kind"] == "padding-counted"
    assert ".jpg'" in anomaly["sentence"]
    assert anomaly["witness"]["file"] == "audit.rank1.jsonl"


MISBEHAVING = """
import os, subprocess, time
def make(rank, world_size):
    child = subprocess.Popen(["sleep", "600"])
    with open("pids", "a") as pids:
        print(os.getpid(), child.pid, file=pids)
    yield [rank]
    {}
"""


def wait_until(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def all_gone(folder):
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(is_gone(int(pid)) for pid in (folder / "pids").read_text().split())


@pytest.mark.parametrize(
    ("ending", "deadline", "kind"),
    [
        ("time.sleep(600)", "3", "worker-hang"),
        ("os.kill(os.getpid(), 9)", "120", "loader-crash"),
        ("raise OSError('bad disk')", "120", "unexpected-error"),
    ],
)
def test_a_misbehaving_loader_is_a_finding(tmp_path, ending, deadline, kind):
    source = MISBEHAVING.format(ending)
    status, report = audit(tmp_path, source, "--ranks", "1", "--deadline", deadline)
    assert (status, [anomaly["kind"] for anomaly in report["anomalies"]]) == (1, [kind])
    wait_until(lambda: all_gone(tmp_path))


def test_ranks_die_with_the_audit(tmp_path):
    arguments = command(tmp_path, MISBEHAVING.format("time.sleep(600)"), "--ranks", "1")
    pids = tmp_path / "pids"
    with subprocess.Popen(arguments, cwd=tmp_path, env=os.environ | {"TMPDIR": tmp_path}) as run:
        wait_until(lambda: pids.exists() and pids.read_text())
        run.send_signal(signal.SIGKILL)
    wait_until(lambda: all_gone(tmp_path))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "has no function 'make'"),
        ("def make(rank, world_size): 1 / 0", "ZeroDivisionError"),
        ("import itertools\ndef make(*_): return itertools.repeat([1] * 99)", "--steps"),
    ],
)
def test_is_inconclusive_if_it_cannot_run(tmp_path, source, words):
    status, report = audit(tmp_path, source, "--ranks", "1")
    assert status == 2
    assert words in report["reason"]


@pytest.mark.parametrize(
    ("has_extent", "total", "hints"), [(False, None, 1), (True, None, 0), (False, 99, 0)]
)
def test_hints_once_that_a_loader_may_be_endless(has_extent, total, hints, monkeypatch, capsys):
    monkeypatch.setattr(
        audit_command, "time", SimpleNamespace(monotonic=itertools.count().__next__)
    )
    display = audit_command._Display(progress_bar(), has_extent=has_extent)
    for step in range(20):
        display.show(UNBROKEN, step, total)
    assert capsys.readouterr().err.count("--steps") == hints


def test_epoch_steps_end_the_epochs_of_an_endless_loader(tmp_path):
    source = """
import itertools
make = map(lambda step: range(500 * step, 500 * step + 500), itertools.count())
"""
    status, report = audit(tmp_path, source, "--ranks", "1", "--id", ".", "--epoch-steps", "3")
    assert (status, report["extent"]["epochs"]) == (0, 2)


def test_a_file_root_pipeline_has_ids_and_resumes(tmp_path):
    photographs = native.path("bin/feedline-photographs")
    subprocess.run([photographs, tmp_path / "train", "--count", "41"], check=True)
    source = """
from feedline import fn, pipeline_def
from feedline.plugin.numpy import DALIGenericIterator

@pipeline_def(batch_size=2, num_threads=1, device_id=None)
def photos(shard, shards):
    _, label = fn.readers.file(
        file_root="train", shard_id=shard, num_shards=shards, shuffle_after_epoch=True, name="r"
    )
    return label, fn.random.uniform()

def make(rank, world_size, seed=1):
    pipeline = photos(rank, world_size, seed=seed)
    return DALIGenericIterator(pipeline, ["label", "noise"], reader_name="r")
"""
    status, report = audit(tmp_path, source, "--set-epoch", "--histories", "kept")
    assert (status, report["notes"], report["extent"]["restores"]) == (0, [], 6)
    lines = [n for path in tmp_path.glob("kept/audit.rank*") for n in path.read_text().splitlines()]
    ids = [id for n in lines for batch in json.loads(n).get("batches", []) for id in batch["ids"]]
    assert sorted(ids) == sorted([*range(41)] * 2)


def test_audits_a_dali_script_under_feedline_run(tmp_path):
    source = """
import nvidia.dali
make = [[1, 2], [3]]
def hook(loader, epoch):
    loader.reverse()
"""
    options = ["--ranks", "1", "--id", ".", "--epoch-hook", "hook"]
    run = [sys.executable, "-m", "feedline", "run", *command(tmp_path, source, *options)[1:]]
    done = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_assertion():
    ids = list(range(8))
    feedline.assert_audit_passes(lambda rank, ranks: [ids[rank::ranks]], id=".", size=8)
    with pytest.raises(AssertionError, match="double-sharding: In epoch 0, only 16 samples"):
        feedline.assert_audit_passes(
            lambda rank, ranks: [range(32)[rank::ranks][rank::ranks]], id=".", size=32
        )
