"""`parallel_test` whole. A spawned worker takes seconds to import PyTorch, so these are few."""

import io
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
import ranks
import torch

from feedline.evaluate import parallel_test


class Net(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(3, width), torch.nn.Dropout(0.9))

    def forward(self, x):
        return {"y": self.layers(x), "grad": torch.is_grad_enabled()}


class Uneven:
    def __len__(self):
        return 23

    def __getitem__(self, index):
        time.sleep(0.2 if index % 11 == 0 else 0.002 * (index % 3))
        return torch.arange(3.0) + index


def keywords(sample, device):
    return {"x": sample.to(device)}


def workers_left():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


@pytest.mark.parametrize(
    ("devices", "each"),
    [(2, 2), *(pytest.param(*more, marks=pytest.mark.full) for more in [(1, 1), (2, 1), (1, 3)])],
)
def test_it_equals_a_serial_loop(devices, each, tmp_path, capfd):
    model, dataset = Net(4).eval(), Uneven()
    torch.save({"state_dict": model.state_dict()}, tmp_path / "net.pt")
    with torch.no_grad():
        serial = [model(x=dataset[index]) for index in range(len(dataset))]
    before = workers_left()
    results = parallel_test(
        Net, {"width": 4}, tmp_path / "net.pt", dataset, keywords, ["cpu"] * devices, each
    )
    torch.testing.assert_close(results, serial, rtol=0, atol=0)
    assert set(workers_left()) <= set(before)
    assert capfd.readouterr() == ("", "")


def test_three_ranks_give_rank_0_the_whole_list():
    lines = ranks.finish(3, Path(__file__).parents[1] / "evaluation_job.py")
    first, *others = sorted(map(json.loads, lines), key=lambda seen: seen["rank"])
    assert first["no group"] == [
        [sample, rank, sample * (3_000_000 if sample == 6 else 1)]
        for sample, rank in enumerate([0, 0, 1, 1, 2, 2, 2])
    ]
    assert first["few"] == [[0, 1, 0], [1, 2, 1]]
    assert first["empty"] == []
    assert [seen[key] for seen in others for key in ("no group", "few", "empty")] == [None] * 6
    cause = "FileNotFoundError: there is no checkpoint file at /missing.pt"
    heard = f"RuntimeError: rank 1 failed with {cause}"
    assert [seen["failure"] for seen in (first, *others)] == [heard, cause, heard]


def test_a_worker_raises_its_own_exception():
    class Unlabelled(KeyError):
        pass

    def label(sample, device):
        raise Unlabelled(sample)

    with pytest.raises(Unlabelled, match="cat") as caught:
        parallel_test(Net, {"width": 1}, None, ["cat"], label, ["cpu"])
    assert "sample 0" in caught.value.__notes__[0]
    assert caught.traceback[-1].name == "label"
    assert "raise Unlabelled(sample)" in str(caught.traceback[-1].statement)


def call(**changes):
    arguments = {"checkpoint": None, "dataset": [1], "data_func": keywords, "gpus": ["cpu"]}
    return parallel_test(Net, {"width": 1}, **{**arguments, **changes})


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"checkpoint": "absent.pt"}, FileNotFoundError, "no checkpoint file at /.*absent.pt"),
        ({"gpus": []}, ValueError, "must list devices"),
        ({"gpus": 2}, ValueError, "must list devices"),
        ({"gpus": "cpu"}, ValueError, "must list devices"),
        ({"gpus": ["gpu0"]}, ValueError, "'gpu0' is not a device"),
        ({"gpus": [-1]}, ValueError, "-1 is not a device"),
        ({"workers_per_gpu": 0}, ValueError, "1 or more"),
        ({"dataset": iter([1])}, TypeError, "a length and an index"),
        ({"dataset": [threading.Lock()]}, TypeError, "must be picklable.*lock"),
    ],
)
def test_bad_arguments_are_refused(changes, error, words):
    with pytest.raises(error, match=words):
        call(**changes)


def test_an_empty_data_set_gives_an_empty_list():
    assert call(dataset=[]) == []


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    call(dataset=[])
    assert "Evaluating" in sys.stderr.getvalue()


def test_pytorch_is_optional():
    script = """
import sys, feedline
assert "torch" not in sys.modules
sys.modules["torch"] = None
feedline.evaluate.parallel_test(None, {}, None, [], None, ["cpu"])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert b"ImportError: parallel_test needs PyTorch" in run.stderr
