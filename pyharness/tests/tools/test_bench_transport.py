"""`feedline bench transport`. The harness that it shares with rn50 has tests of its own."""

import json
from pathlib import Path

import numpy as np
import pytest
from test_bench_figures import result
from test_cli import feedline as command

import feedline
from feedline._tools.bench import transport
from feedline._tools.bench.contender.transport import Samples, checked, open_source
from feedline._tools.bench.contender.workload import TransportWorkload

BRIEF = ["--batch-size=2", "--depths=2", "--iterations=3", "--rounds=1"]


def workload(stack=False):
    return TransportWorkload("", 5, 1, 2, 1, 2, 3, sample_bytes=10, workers=2, stack=stack)


@pytest.mark.parametrize("stack", [False, True])
@pytest.mark.parametrize("setup", ["sample/1", "batch/3"])
def test_every_set_up_carries_the_same_samples(setup, stack):
    steps = open_source(feedline, setup, workload(stack))
    got = [np.asarray(sample) for _ in range(3) for sample in next(steps)[0]]
    np.testing.assert_array_equal(got, [np.full(10, index % 7) for index in range(15)])


def test_a_batch_out_of_turn_is_refused():
    steps = checked(map(Samples(workload()).on_batch, [0, 2]), workload())
    next(steps)
    with pytest.raises(RuntimeError, match=r"are \(5, 10, 0\), not \(5, 10, 2\)"):
        next(steps)


def test_we_meet_each_peer_at_its_fastest():
    names = list(map(str, transport.line_up(transport.PEERS, [1, 4])))
    seconds = dict.fromkeys(names, 9) | {
        "feedline sample/1": 1,
        "dali batch/4": 4,
        "torch shared/1": 2,
    }
    assert list(seconds) == names
    found = transport.comparisons([result(name, [each]) for name, each in seconds.items()])
    assert [(str(each.peer), each.speed) for each in found[:2]] == [
        ("dali batch/4", 4),
        ("torch shared/1", 2),
    ]


def test_each_size_has_a_report_of_its_own(tmp_path):
    done = command("bench", "transport", *BRIEF, "--json", tmp_path / "run.json")
    assert (done.returncode, done.stderr) == (0, "")
    for size in 1000, 600000:
        assert f"Samples of {size:,} bytes" in done.stdout
        run = json.loads((tmp_path / f"run-{size}.json").read_text())
        assert (run["benchmark"], run["workload"]["sample_bytes"]) == ("transport", size)


@pytest.mark.parametrize("text", ["", "0", "1KB", "1,,2"])
def test_sizes_are_whole_numbers(text):
    done = command("bench", "transport", f"--sample-bytes={text}")
    assert done.returncode != 0
    assert "--sample-bytes takes positive whole numbers" in done.stderr


@pytest.mark.peers
def test_it_compares_with_both_peers():
    options = [*BRIEF, "--sample-bytes=100", "--stack", "--against=dali,torch"]
    done = command("bench", "transport", *options, cwd=Path(__file__).parents[3])
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("(fastest)") == 2
