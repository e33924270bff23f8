import json
import subprocess
from pathlib import Path

import pytest
from ranks import finish, torchrun

from feedline._engine import native

TESTS = Path(__file__).parents[1]
EXAMPLE = TESTS.parent / "examples/train_distributed.py"
#: Runs the example, and notes a hash of each row that it trains on. With DIE set, rank 0 kills
#: itself after its ninth step, so that the place does not depend on timing.
OBSERVED_EXAMPLE = """
import hashlib, itertools, json, os, runpy, signal, sys

del sys.argv[0]
example = runpy.run_path(sys.argv[0])["main"].__globals__
train_step, report, steps = example["train_step"], example["report"], itertools.count(1)

def observed_step(model, optimizer, batch):
    rows = zip(batch["data"][batch["valid"]].numpy(), batch["label"].tolist())
    hashes = [hashlib.sha1(row.tobytes()).hexdigest() + str(label) for row, label in rows]
    global everyones
    everyones = [None] * example["dist"].get_world_size()
    example["dist"].all_gather_object(everyones, hashes)
    train_step(model, optimizer, batch)

def report_then_die(**fields):
    report(**fields, **{"rows": sum(everyones, [])} if "epoch" in fields else {})
    is_first_try = os.environ["TORCHELASTIC_RESTART_COUNT"] == "0"
    if next(steps) == 9 and os.environ["RANK"] == "0" and "DIE" in os.environ and is_first_try:
        os.kill(os.getpid(), signal.SIGKILL)

example.update(train_step=observed_step, report=report_then_die)
example["main"]()
"""


def test_the_example_resumes_on_any_ranks_with_the_same_batches_and_weights(tmp_path, monkeypatch):
    import torch

    data, observer = tmp_path / "data", tmp_path / "observer.py"
    subprocess.run([native.path("bin/feedline-photographs"), data, "--count", "61"], check=True)
    observer.write_text(OBSERVED_EXAMPLE)

    def arguments(name):
        return observer, EXAMPLE, data, data, "--epochs=4", "--checkpoint", tmp_path / name

    def weights(name):
        return torch.load(tmp_path / name)["model"]

    *steps, result = lines = list(map(json.loads, finish(3, *arguments("whole.pt"))))
    assert [step["epoch"] for step in steps] == sorted([0, 1, 2, 3] * 6)
    assert len({row for step in steps for row in step["rows"]}) == 4 * 61
    assert result["samples"] == 61

    monkeypatch.setenv("DIE", "1")
    restarted = finish(3, *arguments("restarted.pt"), restarts=1)
    assert list(map(json.loads, restarted)) == lines
    torch.testing.assert_close(weights("restarted.pt"), weights("whole.pt"), rtol=0, atol=0)

    with torchrun(3, *arguments("broken.pt")) as job:
        before = job.communicate()[0].splitlines()
        assert (len(before), job.returncode != 0) == (9, True)
    monkeypatch.delenv("DIE")
    *resumed, validated = map(json.loads, [*before, *finish(2, *arguments("broken.pt"))])
    assert resumed == steps
    assert validated == pytest.approx(result, rel=1e-5)
    torch.testing.assert_close(weights("broken.pt"), weights("whole.pt"), rtol=1e-5, atol=1e-6)


def test_ranks_that_disagree_are_refused_and_a_loader_of_one_rank_hangs_nothing():
    results = dict(json.loads(line) for line in finish(2, TESTS / "disagreeing_job.py"))
    expected = {
        "another length": "the number of samples is 1000 on rank 0, but 999 on rank 1",
        "another listing": "the hash of the samples' names, order and labels is",
        "another listing in shards": "the hash of the samples' names, order and labels is",
        "another dealing": "the `shuffle_after_epoch_seed` is 0 on rank 0, but 1 on rank 1",
        "a seed for each rank": "is 10 on rank 0, but 11 on rank 1",
        "other weights": "the order's `shuffle`, `weights`, `epoch_size` and `block` is",
        "another batch size": "the `batch_size` is 4 on rank 0, but 5 on rank 1",
        "another source": "the number of samples is 8 on rank 0, but 9 on rank 1",
        "one of several": "the number of samples is 20 on rank 0, but 30 on rank 1",
    }
    for name, words in expected.items():
        assert [words in outcome for outcome in results.pop(name)] == [True, True], name
    fine = "alike", "seeds of shards", "another folder", "data of its own", "only rank 0"
    fine += ("in another order",)
    assert results == {name: ["ran", "ran"] for name in fine}


def test_lightning_runs_three_epochs_on_two_ranks_and_resumes(tmp_path):
    finish(2, TESTS / "lightning_job.py", tmp_path)
    ranks = [json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in range(2)]

    def steps(run, stage):
        return [(epoch, ids) for kind, epoch, ids in run if kind == stage]

    assert len(steps(ranks[0]["whole"], "sanity")) == 2
    for stage, size in (("train", 19), ("validate", 17)):
        for epoch in range(3):
            both = [step for rank in ranks for step in steps(rank["whole"], stage)]
            assert sorted(i for e, ids in both if e == epoch for i in ids) == list(range(size))
    for rank in ranks:
        whole = steps(rank["whole"], "train")
        orders = [str([ids for e, ids in whole if e == epoch]) for epoch in range(3)]
        assert (len(whole), len(set(orders))) == (12, 3)
        assert steps(rank["reloading"], "train") == whole
        resumed = {name: run for name, run in rank.items() if "=" in name}
        assert len(resumed) == 8
        for name, run in resumed.items():
            unit, number = name.split()[0].split("=")
            done = int(number) if unit == "step" else 4 * (int(number) + 1)
            assert steps(run, "train") == whole[done:], name
