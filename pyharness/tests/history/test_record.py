"""`feedline.record` and `feedline verify`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch_loaders
from pipelines import id_reader, pipeline
from ranks import finish
from torch.utils.data import DataLoader, DistributedSampler

import feedline
from feedline._tools.audit.judging import histories_in, judge
from feedline.plugin.numpy import DALIGenericIterator

SAMPLE = Path(__file__).parents[3] / "fixtures" / "histories" / "v1-recorded"


def verify(folder):
    return judge("", [], histories_in(folder))


def kinds(report):
    return [anomaly["kind"] for anomaly in report.anomalies]


def events(path):
    return [json.loads(line) for line in path.read_text().splitlines()[1:]]


def calls(path):
    return " ".join(each.get("outcome", each["call"]) for each in events(path))


def test_returns_the_loader_itself_with_its_own_iterator(tmp_path):
    loader = torch_loaders.sampled(0, 1)
    kind, other = type(iter(loader)), torch_loaders.sampled(0, 1)
    assert feedline.record(loader, tmp_path) is loader
    assert type(iter(loader)) is kind
    given = [ids.tolist() for _, ids in loader]
    list(other)
    steps = [each for each in events(tmp_path / "loader.rank0.jsonl") if "batches" in each]
    assert [step["batches"][0]["ids"] for step in steps] == given


def test_stands_in_for_a_list_or_a_generator(tmp_path):
    assert len(feedline.record([[0], [1]], tmp_path)) == 2
    recorded = feedline.record(([n] for n in range(3)), tmp_path, id=".", name="once")
    assert not hasattr(recorded, "__len__")
    assert [next(recorded), next(recorded), next(recorded), next(recorded, None)] == [
        *([n] for n in range(3)),
        None,
    ]
    assert calls(tmp_path / "once.rank0.jsonl") == "open next next next stop end"


def test_a_bare_next_and_a_reset_make_epochs(tmp_path):
    loader = DALIGenericIterator(pipeline(id_reader(6, random_shuffle=True)), ["id"])
    feedline.record(loader, tmp_path, size=6)
    for _ in range(2):
        for _ in range(len(loader)):
            next(loader)
        loader.reset()
    epoch = "length next next next stop"
    assert calls(tmp_path / "loader.rank0.jsonl") == f"open {epoch} reset {epoch} end"


def test_a_look_at_one_batch_is_no_epoch(tmp_path):
    data = range(64)
    loader = feedline.record(DataLoader(data, 32, sampler=DistributedSampler(data, 1, 0)), tmp_path)
    for epoch in range(2):
        next(iter(loader))
        loader.sampler.set_epoch(epoch)
        list(loader)
    path = tmp_path / "loader.rank0.jsonl"
    assert [each["told"] for each in events(path) if "told" in each] == [0, 1]
    assert verify(tmp_path).verdict.status == 0


def test_follows_the_copies_that_trainers_make(tmp_path):
    from accelerate.data_loader import prepare_data_loader
    from lightning.pytorch.utilities.data import _update_dataloader

    for rank in range(2):
        place = {"rank": rank, "world_size": 2}
        first, second = (
            feedline.record(DataLoader(range(64), 8), tmp_path, name=name, **place) for name in "ab"
        )
        sampler = DistributedSampler(range(64), 2, rank)
        assert len(list(_update_dataloader(first, sampler))) == 4
        assert len(list(prepare_data_loader(second, num_processes=2, process_index=rank))) == 4
    assert [len(paths) for paths in histories_in(tmp_path)] == [2, 2]
    assert verify(tmp_path).verdict.status == 0


def test_declared_intent_is_judged_in_place_of_coverage(tmp_path):
    batches = [[3, 3], [0, 0], [2, 2], [1, 1]]
    list(feedline.record(batches, tmp_path / "unsaid", id=".", size=4))
    list(feedline.record(batches, tmp_path / "said", id=".", size=4, repeats=2))
    assert [verify(tmp_path / each).verdict.status for each in ("unsaid", "said")] == [1, 0]
    with pytest.raises(ValueError, match="repeats is 0"):
        feedline.record(batches, tmp_path, repeats=0)


@pytest.mark.parametrize(("gathered", "status"), [([0, 1, 2], 0), ([0, 1], 1)])
def test_a_gather_is_compared_with_what_was_given(tmp_path, gathered, status):
    loader = feedline.record([[0, 1], [2]], tmp_path, id=".", size=3)
    list(loader)
    feedline.record_gather(loader, iter(gathered))
    assert verify(tmp_path).verdict.status == status


RESTARTED = """
import os, pickle, random, sys, feedline
class Loader:
    epoch = step = 0
    def __iter__(self):
        order = random.Random(self.epoch).sample(range(40), 40)
        while self.step < 10:
            self.step += 1
            yield order[4 * self.step - 4 : 4 * self.step]
        self.epoch, self.step = self.epoch + 1, 0
    def state_dict(self):
        return {"epoch": self.epoch, "step": self.step}
    def load_state_dict(self, state):
        self.epoch, self.step = state["epoch"], state["step"] + int(sys.argv[1])
loader = feedline.record(Loader(), "histories", id=".", size=40)
if resumes := os.path.exists("state"):
    loader.load_state_dict(pickle.load(open("state", "rb")))
while loader.epoch < 3:
    for batch in loader:
        if (loader.epoch, loader.step, resumes) == (1, 4, False):
            with open("state", "wb") as file:
                pickle.dump(loader.state_dict(), file)
        if (loader.epoch, loader.step, resumes) == (1, 6, False):
            os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize(
    ("offset", "found"), [(0, []), (-2, ["resume-replay"]), (2, ["resume-skip"])]
)
def test_a_restart_continues_the_history(tmp_path, offset, found):
    command = [sys.executable, "-c", RESTARTED, str(offset)]
    assert subprocess.run(command, cwd=tmp_path).returncode == -9
    with (tmp_path / "histories/loader.rank0.jsonl").open("a") as history:
        history.write('{"call":"ne')
    subprocess.run(command, cwd=tmp_path, check=True)
    report = verify(tmp_path / "histories")
    assert (kinds(report), report.inconclusive) == (found, "")


def test_only_the_first_batch_may_raise_for_its_field(tmp_path):
    with pytest.raises(ValueError, match="no field 'id'"):
        list(feedline.record([{"key": [0]}], tmp_path / "wrong", id="id"))
    batches = [{"id": [0]}, None, {"id": [1]}]
    with pytest.warns(RuntimeWarning, match="stopped recording"):
        assert list(feedline.record(batches, tmp_path, id="id")) == batches
    assert verify(tmp_path).verdict.status == 2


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
    list(recorded)
    monkeypatch.setattr(os, "pwrite", fail)
    with pytest.warns(RuntimeWarning, match="stopped recording"):
        assert list(recorded) == [[0], [1]]
    assert verify(tmp_path).verdict.status == 2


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
