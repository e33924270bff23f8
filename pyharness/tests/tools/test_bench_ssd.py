"""`feedline bench ssd`. The harness that it shares with rn50 has tests of its own."""

import json
from pathlib import Path

import numpy as np
import pytest
from test_bench_figures import result
from test_cli import feedline as command

import feedline
from feedline._tools.bench import photographs, ssd
from feedline._tools.bench.contender.ssd import open_ssd
from feedline._tools.bench.contender.workload import SsdWorkload

BRIEF = ["--batch-size=2", "--iterations=1", "--epochs=2"]


@pytest.fixture(scope="module")
def data():
    with photographs.generated("--coco", count=4) as folder:
        yield str(folder / "images"), str(folder / "instances.json")


def test_the_spellings_do_the_same_work(data):
    workload = SsdWorkload(data[0], 8, 2, 1, 1, epochs=2, iterations=1, annotations=data[1])
    (first,), (second,) = (next(open_ssd(feedline, name, workload)) for name in ssd.PIPELINES)
    assert [output.shape()[0] for output in first] == [(3, 300, 300), (8732, 4), (8732,)]
    assert first[2].as_array().any(axis=1).all()
    for one, other in zip(first[1:], second[1:], strict=True):
        np.testing.assert_array_equal(one.as_array(), other.as_array())
    assert np.abs(first[0].as_array() - second[0].as_array()).mean() < 1 / 58  # One level.


def test_we_meet_the_same_spelling_and_the_peers_fastest():
    entries = ssd.line_up(["slice"], ["dali"])
    seconds = {"feedline slice": 1, "dali slice": 4, "dali image_slice": 3, "dali float_colour": 2}
    assert list(map(str, entries)) == list(seconds)
    found = ssd.comparisons([result(name, [each]) for name, each in seconds.items()])
    assert [(str(each.peer), each.role, each.speed) for each in found] == [
        ("dali slice", "same", 4),
        ("dali float_colour", "fastest", 2),
    ]


def test_it_runs_on_generated_data(tmp_path):
    done = command("bench", "ssd", *BRIEF, "--json", tmp_path / "run.json")
    assert (done.returncode, done.stderr) == (0, "")
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["benchmark"], run["data"]["generated"]) == ("ssd", True)
    assert [each["entry"]["pipeline"] for each in run["results"]] == list(ssd.PIPELINES)


@pytest.mark.peers
def test_it_compares_with_dali(data):
    done = command("bench", "ssd", *data, *BRIEF, "--against=dali", cwd=Path(__file__).parents[3])
    assert (done.returncode, done.stderr) == (0, "")
    assert "SSD on 3 images" in done.stdout
    assert done.stdout.count("(same)") == done.stdout.count("(fastest)") == 2 * 2  # Two tables.


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["."], "name a COCO annotation file"), ([".", __file__], Path(__file__).name)],
)
def test_a_mistake_is_one_sentence(arguments, words):
    done = command("bench", "ssd", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr
