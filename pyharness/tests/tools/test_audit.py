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
from feedline._history.batches import BadField, checksum, describe
from feedline._tools.audit.factory import make_loader, tell_sampler
from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.audit.plan import Plan
from feedline._tools.audit.rank import run_rank
from feedline._tools.common.errors import CommandError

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


class Augmented(torch.utils.data.Dataset):
    """As ImageFolder is: no ids, and never the same pixels twice."""

    def __len__(self):
        return 41

    def __getitem__(self, index):
        return torch.rand(3), index % 2


@pytest.mark.parametrize(
    ("sampling", "loading", "hook", "steps", "kinds"),
    [
        ({}, {}, None, None, ["padding-counted", "frozen-shuffle"]),
        ({"drop_last": True}, {}, tell_sampler, None, []),
        ({}, {"num_workers": 2, "persistent_workers": True}, tell_sampler, 2, []),
    ],
)
def test_follows_a_dataloaders_indices(sampling, loading, hook, steps, kinds, tmp_path):
    def sampler(rank):
        return torch.utils.data.DistributedSampler(Augmented(), 2, rank, **sampling)

    def make(rank):
        return torch.utils.data.DataLoader(Augmented(), 4, sampler=sampler(rank), **loading)

    plan = Plan(make, 2, 2, 41, "@index", None, hook, gloo=False, steps=steps, deadline=1)
    for rank in range(plan.ranks):
        run_rank(plan, tmp_path, rank)
    report = judge("", [], histories_in(tmp_path))
    assert ([anomaly["kind"] for anomaly in report.anomalies], report.inconclusive) == (kinds, "")

    expected, wanted = sampler(0), []
    for epoch in range(plan.epochs):
        expected.set_epoch(epoch if hook else 0)
        wanted += list(expected)[: steps and 4 * steps]
    events = map(json.loads, (tmp_path / "audit.rank0.jsonl").read_text().splitlines())
    assert [id for e in events for batch in e.get("batches", []) for id in batch["ids"]] == wanted


@pytest.mark.parametrize(
    ("factory", "id", "hook", "words"),
    [
        (loaders.split_stream, "@index", None, "needs a DataLoader that batches a map-style"),
        (lambda: [[1]], "@index", None, "needs a DataLoader"),
        (loaders.split_stream, None, tell_sampler, "no sampler with set_epoch"),
        (lambda: None, None, None, "a NoneType is not a loader"),
        (lambda: (loaders.sampled(0, 1),) * 2, None, None, "a tuple of loaders"),
        (lambda root: [], None, None, "add root=VALUE"),
    ],
)
def test_refuses_what_it_cannot_audit(factory, id, hook, words, tmp_path):
    with pytest.raises(CommandError, match=words):
        run_rank(Plan(factory, 1, 1, None, id, None, hook, False, None, 1), tmp_path, 0)


@pytest.mark.parametrize(
    ("factory", "keywords", "given"),
    [
        (lambda: [], {}, []),
        (lambda r, w: [r, w], {}, [1, 4]),
        (lambda *place: list(place), {}, [1, 4]),
        (lambda shard=0, shards=1: [shard, shards], {}, [1, 4]),
        (lambda r=1, w=2: [r, w], {}, [1, 4]),
        (lambda rank=3, world=8: [rank, world], {}, [1, 4]),
        (lambda r, w, root: [r, w, root], {"root": "a"}, [1, 4, "a"]),
        (lambda world_size, rank: [rank, world_size], {}, [1, 4]),
        (lambda root, rank, world_size: [root, rank, world_size], {"root": "a"}, ["a", 1, 4]),
        (lambda root, size: [root, size], {"root": "a", "size": 8}, ["a", 8]),
        (lambda batch_size=8, workers=0: [batch_size, workers], {}, [8, 0]),
    ],
)
def test_a_factory_gets_its_place_only_if_it_takes_it(factory, keywords, given):
    assert make_loader(factory, keywords, rank=1, ranks=4) == given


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


def test_skimming_tells_large_rows_apart_and_still_finds_a_repeat():
    images = np.zeros((4, 3, 256, 256), np.float32)
    images[:, :, 100:140, 100:140] = np.array([1, 2, 3, 1]).reshape(4, 1, 1, 1)
    ids = describe(images, None, None, skim=True)["ids"]
    assert len(set(ids)) == 3
    assert ids[0] == ids[3]
