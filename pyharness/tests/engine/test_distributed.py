import json
import subprocess
from pathlib import Path

import pytest
from ranks import finish, torchrun

from feedline._engine import native

TESTS = Path(__file__).parents[1]
EXAMPLE = TESTS.parent / "examples/train_distributed.py"
DYING_EXAMPLE = """
import itertools, os, runpy, signal, sys

lines = itertools.count(1)

def print_then_die(*args, **kwargs):
    print(*args, **kwargs)
    if next(lines) == 9:
        os.kill(os.getpid(), signal.SIGKILL)

del sys.argv[0]
runpy.run_path(sys.argv[0], {"print": print_then_die}, "__main__")
"""


def test_the_example_validates_exactly_and_resumes_to_the_same_weights(tmp_path):
    import torch

    data = tmp_path / "data"
    subprocess.run([native.path("bin/feedline-photographs"), data, "--count", "61"], check=True)

    def arguments(name):
        return EXAMPLE, data, data, "--epochs=4", "--checkpoint", tmp_path / name

    *steps, result = map(json.loads, finish(3, *arguments("whole.pt")))
    assert [step["epoch"] for step in steps] == sorted([0, 1, 2, 3] * 6)
    assert result["samples"] == 61

    # With nothing left to train, one rank validates the same weights.
    weights = torch.load(tmp_path / "whole.pt")["model"]
    torch.save({"model": weights}, tmp_path / "alone.pt")
    (alone,) = finish(1, *arguments("alone.pt"), "--epochs=0")
    assert json.loads(alone) == pytest.approx(result, rel=1e-6)

    # Rank 0 kills itself after its ninth step, so that the place does not depend on timing.
    dying = tmp_path / "dying.py"
    dying.write_text(DYING_EXAMPLE)
    with torchrun(3, dying, *arguments("broken.pt")) as job:
        assert len(job.communicate()[0].splitlines()) == 9
        assert job.returncode != 0
    assert len(finish(3, *arguments("broken.pt"))) == len(steps) - 9 + 1
    for name, tensor in torch.load(tmp_path / "broken.pt")["model"].items():
        assert tensor.equal(weights[name]), name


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
