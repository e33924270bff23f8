"""`feedline audit` and the assertion that does the same."""

import collections
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import torch
import torch_loaders as loaders
from torch_loaders import SIZE, set_epoch

import feedline
from feedline._auditing.batches import BadField, checksum, describe
from feedline._auditing.judging import histories_in, judge
from feedline._auditing.plan import Plan
from feedline._auditing.rank import run_rank

HOOK = {"epoch_hook": set_epoch}
CASES = [
    (loaders.sampled, {}, ["frozen-shuffle"]),
    (loaders.sampled, HOOK, []),
    (loaders.unsplit_stream, {}, ["replicated-stream"]),
    (loaders.split_stream, {}, []),
    (loaders.seed_per_rank, HOOK, ["rank-disagreement"]),
    (loaders.unequal_shards, {}, ["uneven-ranks"]),
    (loaders.equal_shards, {}, []),
    (loaders.recycled, {}, ["buffer-reuse"]),
    (loaders.cloned, {}, []),
    (loaders.padded, HOOK | {"size": SIZE + 1}, ["padding-counted"]),
    (loaders.tail_dropped, HOOK | {"size": SIZE + 1}, []),
    (loaders.padding_masked, {"size": SIZE + 1, "valid": 2}, []),
]


@pytest.mark.parametrize("sized", [True, False], ids=["size", "no size"])
@pytest.mark.parametrize("id", [1, None], ids=["ids", "content"])
@pytest.mark.parametrize(("factory", "options", "kinds"), CASES)
def test_names_faults_in_pytorch_code(factory, options, kinds, id, sized, tmp_path):
    settings = {"size": SIZE, "valid": None, "epoch_hook": None} | options
    settings |= {} if sized else {"size": None}
    plan = Plan(factory, ranks=2, epochs=3, id=id, gloo=False, steps=None, deadline=1, **settings)
    # In this process, since importing torch for each rank of each case would take minutes.
    for rank in range(plan.ranks):
        run_rank(plan, tmp_path, rank)
    report = judge("", [], histories_in(tmp_path))
    assert [anomaly["kind"] for anomaly in report.anomalies] == kinds
    assert not report.inconclusive
    assert bool(report.unjudged) == (id is None or not sized)


Pair = collections.namedtuple("Pair", "image label")


@pytest.mark.parametrize(
    ("batch", "field", "record"),
    [
        ((None, torch.tensor([7, -3])), "1", {"ids": [7, -3]}),
        ([{"label": torch.tensor([[7], [3]])}], "0.label", {"ids": [7, 3]}),
        ([{"label": np.array([[7]])}, {"label": np.array([[3]])}], "label", {"ids": [7, 3]}),
        ([{"id": 7}, {"id": 3}], "id", {"ids": [7, 3]}),
        ({"a.b": [np.int8(7), torch.tensor(3)]}, "a.b", {"ids": [7, 3]}),
        ({0: np.array([7.0, 3.0])}, "0", {"ids": [7, 3]}),
        (Pair(None, [7, 3]), "label", {"ids": [7, 3]}),
        (torch.tensor([7, 3]), ".", {"ids": [7, 3]}),
        ({"id": 7}, "id", {"ids": [7]}),
        ({"path": ("é.jpg", "\udcff")}, "path", {"keys": ["é.jpg", "\\udcff"]}),
    ],
)
def test_reads_ids(batch, field, record):
    assert describe(batch, field, None) == record


@pytest.mark.parametrize(
    ("id", "valid", "words"),
    [("ids", None, "the keys 'id'"), ("id.0", None, "bare ndarray"), ("id", "id", "truth value")],
)
def test_refuses_a_wrong_field(id, valid, words):
    with pytest.raises(BadField, match=words):
        describe({"id": np.arange(3)}, id, valid)


@pytest.mark.parametrize(
    "make",
    [
        lambda ids: torch.tensor(ids, dtype=torch.bfloat16),
        lambda ids: [{"data": np.outer(ids, [1, 2]), "label": np.array(ids)}],
        lambda ids: {"text": [str(id) for id in ids], "split": "train", "extra": None},
        lambda ids: [{"id": id, "tokens": [1, 2]} for id in ids],
        lambda ids: ([np.zeros(id) for id in ids], list(ids)),
    ],
)
def test_knows_rows_by_their_content(make):
    first, second = (describe(make(ids), None, None)["ids"] for ids in ([1, 2, 3], [3, 4, 1]))
    assert len({*first, *second}) == 4
    assert first[::2] == second[::-2]
    assert checksum(make([1, 2])) == checksum(make([1, 2])) != checksum(make([1, 3]))


def command(folder, source, *options):
    (folder / "mý loader.py").write_text(source)
    target = "mý loader.py:make"
    return [sys.executable, "-m", "feedline", "audit", target, "--json", "out.json", *options]


def audit(folder, source, *options):
    run = subprocess.run(command(folder, source, *options), cwd=folder, capture_output=True)
    return run.returncode, json.loads((folder / "out.json").read_text())


def test_audits_in_a_gloo_group_with_a_hook_and_siblings(tmp_path):
    source = """
import os, torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler
from sibling import DATA

def make(rank, world_size):
    assert (os.environ["RANK"], dist.get_world_size()) == (str(rank), world_size)
    print('{"call": "rubbish"}')
    return DataLoader(DATA, 4, sampler=DistributedSampler(DATA), num_workers=1)

def hook(loader, epoch):
    loader.sampler.set_epoch(epoch)
"""
    (tmp_path / "sibling.py").write_text("DATA = [{'path': f'{i}.jpg'} for i in range(41)]")
    options = ["--gloo", "--id", "path", "--epoch-hook", "mý loader.py:hook"]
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


def test_the_assertion():
    ids = list(range(8))
    feedline.assert_audit_passes(lambda rank, ranks: [ids[rank::ranks]], id=".", size=8)
    with pytest.raises(AssertionError, match="double-sharding: In epoch 0, only 16 samples"):
        feedline.assert_audit_passes(
            lambda rank, ranks: [range(32)[rank::ranks][rank::ranks]], id=".", size=32
        )


def test_skimming_tells_large_rows_apart_and_still_finds_a_repeat():
    images = np.zeros((4, 3, 256, 256), np.float32)
    images[:, :, 100:140, 100:140] = np.array([1, 2, 3, 1]).reshape(4, 1, 1, 1)
    ids = describe(images, None, None, skim=True)["ids"]
    assert len(set(ids)) == 3
    assert ids[0] == ids[3]
