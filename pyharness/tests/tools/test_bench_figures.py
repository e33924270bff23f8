"""The arithmetic and the reports, on made-up turns."""

from pathlib import Path

import pytest

from feedline._tools.bench import rn50
from feedline._tools.bench.contender.workload import list_images
from feedline._tools.bench.results import Entry, Result, Turn, compare
from feedline._tools.bench.rounds import split_into_rounds


def result(name, seconds, memory=None):
    memory = memory or [100] * len(seconds)
    timed = [
        Turn(10, 500, each, each / 4, used) for each, used in zip(seconds, memory, strict=True)
    ]
    return Result(Entry(*name.split()), "1.0", warm_up=[Turn(4, 200, 8.0, 5.0, 90)], timed=timed)


def test_warm_up_counts_only_for_its_own_speed_and_for_memory():
    summary = result("feedline serial", [1.0, 3.0], memory=[50, 70]).summary()
    assert summary.images_per_second == 250
    assert summary.first_epoch_images_per_second == 25
    assert summary.mean_iteration_seconds == pytest.approx(0.2)
    assert summary.worst_iteration_seconds == 0.75
    assert summary.peak_memory_bytes == 90


@pytest.mark.parametrize(
    ("memory", "growth"), [([5, 9, 9, 5], 0), ([5, 6, 7, 8], 2), ([9, 5], -4), ([5], None)]
)
def test_growth_compares_the_peaks_of_the_two_halves(memory, growth):
    summary = result("feedline serial", [1.0] * len(memory), memory).summary()
    assert summary.memory_growth_bytes == growth


def test_a_ratio_is_of_totals_and_its_spread_pairs_the_rounds():
    ours = result("feedline serial", [1.0, 4.0], memory=[100, 100])
    peer = result("dali serial", [3.0, 8.0], memory=[400, 300])
    ratio = compare(ours, peer, "same")
    assert (ratio.speed, ratio.lowest_round, ratio.highest_round) == pytest.approx((2.2, 2, 3))
    assert ratio.memory == 0.25


def test_we_meet_the_same_pipeline_and_each_peers_fastest_at_the_same_work():
    seconds = {
        "feedline serial": 1.0,
        "feedline validation": 1.0,
        "dali serial": 4.0,
        "dali random_crop": 3.0,
        "dali validation": 0.5,
        "torch pillow": 2.0,
        "torch torchvision": 5.0,
    }
    found = rn50.comparisons([result(name, [each]) for name, each in seconds.items()])
    assert [(each.ours.pipeline, str(each.peer), each.role, each.speed) for each in found] == [
        ("serial", "dali serial", "same", 4),
        ("serial", "dali random_crop", "fastest", 3),
        ("serial", "torch pillow", "fastest", 2),
        ("validation", "dali validation", "same", 0.5),
    ]


def test_training_alternatives_run_only_beside_a_training_pipeline():
    assert [str(entry) for entry in rn50.line_up(["validation"], rn50.PEERS, "cpu")] == [
        "feedline validation",
        "dali validation",
    ]
    entries = rn50.line_up(["serial"], ["torch"], "cpu")
    assert {entry.library for entry in entries} == {"feedline", "torch"}


@pytest.mark.parametrize("iterations", [1, 4, 10, 11, 196])
def test_rounds_are_short_even_and_add_up(iterations):
    rounds = split_into_rounds(iterations, 10)
    assert sum(rounds) == iterations
    assert max(rounds) <= min(10, min(rounds) + 1)


def test_images_are_labelled_by_the_folders_that_hold_some(tmp_path):
    for name in ["b/2.JPEG", "b/1.png", "a/notes.txt", "c/deep/3.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    listed = [(Path(path).name, label) for path, label in list_images(str(tmp_path))]
    assert listed == [("1.png", 0), ("2.JPEG", 0), ("3.jpg", 1)]
