"""Under Lightning and Accelerate the data is sharded once, and the engine makes the batches."""

import json
from pathlib import Path

import lightning
import pytest
from data_sets import Drawing, lists
from pictures import image_folder
from ranks import finish

from feedline import DataLoader, Order

TESTS = Path(__file__).parents[1]
SIZE = 19


def run(ranks, script, folder, *arguments):
    image_folder(folder / "images", SIZE)
    finish(ranks, TESTS / script, folder, *arguments)
    return [json.loads((folder / f"rank{rank}.json").read_text()) for rank in range(ranks)]


def flat(lists):
    return [item for each in lists for item in each]


def assert_exact(batches_by_rank):
    assert len({len(batches) for batches in batches_by_rank}) == 1
    assert sorted(flat(flat(batches_by_rank))) == list(range(SIZE))


@pytest.mark.parametrize(("ranks", "names"), [(2, "injected order"), (1, "injected order stream")])
def test_lightning(ranks, names, tmp_path):
    results = run(ranks, "loader_under_lightning.py", tmp_path, *names.split())
    for name in names.split():
        runs = [each[name] for each in results]
        orders = set()
        for stage in "train", "validate":
            for epoch in range(3):
                steps = [[s[2] for s in run["whole"] if s[:2] == [stage, epoch]] for run in runs]
                assert_exact(steps)
                orders |= {str(steps)} if stage == "train" else set()
        assert len(orders) == (1 if name == "stream" else 3)
        assert sorted(flat(flat(run.pop("predicted") for run in runs))) == list(range(SIZE))

        for run_ in runs:
            trained = {key: [s for s in seen if s[0] == "train"] for key, seen in run_.items()}
            whole = trained.pop("whole")
            for checkpoint, steps in trained.items():
                kind, number = checkpoint.split("=")
                if (ranks, name, kind) == (1, "injected", "epoch"):
                    # There Lightning loads no loader's state, and a shuffle is told no epoch.
                    assert_exact([[step[2] for step in steps if step[1] == 1]])
                    continue
                rest = whole[int(number) if kind == "step" else len(whole) // 3 :]
                assert steps == rest, (name, checkpoint)


def test_accelerate(tmp_path):
    results = run(2, "loader_under_accelerate.py", tmp_path)
    for name in "shuffle", "order", "sampler":
        epochs = list(zip(*(each[name]["epochs"] for each in results), strict=True))
        for epoch in epochs:
            assert_exact(epoch)
        assert len(set(map(str, epochs))) == 4
        assert [each[name]["length"] for each in results] == [4, 4]
    for each in results:
        rows, labels, ends = zip(*each["gathered"], strict=True)
        assert (sum(rows), flat(labels)) == (SIZE, list(range(SIZE)))
        assert ends == (False, False, False, True)
        assert len(set(map(str, each["cut short"]))) == 3
        assert sorted(each["gathered later"]) == list(range(SIZE))
        assert each["steps left"] == [4, 3, 2, 1, 0, 5]
        assert each["skipped"][0] == each["skipped"][1][2:]
        assert each["twice"].startswith("ValueError: this loader is sharded already")
        assert "replaces this loader by PyTorch's" in each["replaced"]
        assert "the ranks disagree" in each["disagreeing"]
    assert [each["fillers"] for each in results] == [[False, True, False], [False] * 3]
    for name in "own sampler", "stream":
        assert sorted(flat(flat(each[name] for each in results))) == list(range(12))


def test_fabrics_count_of_epochs_goes_on_from_a_restore(monkeypatch):
    start = DataLoader.__iter__
    monkeypatch.setattr(DataLoader, "__iter__", lambda loader: start(loader))  # As watch does.

    def wrapped():
        loader = DataLoader(Drawing(8), 2, order=Order(1))
        return loader, lightning.Fabric(accelerator="cpu").setup_dataloaders(loader)

    loader, batches = wrapped()
    steps = [(lists([batch]), loader.state_dict()) for _ in range(4) for batch in batches]
    loader, batches = wrapped()
    loader.load_state_dict(steps[9][1])
    assert lists(batches) + lists(batches) == flat(step for step, _ in steps[10:])
