"""The first epoch meets each image once with an empty index, and is reported apart."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from PIL import Image
from rich.console import Console
from rich.progress import Progress
from test_bench_contenders import IMAGES, start, workload  # noqa: F401

from feedline._tools.bench import epoch_files
from feedline._tools.bench.contender.workload import list_images
from feedline._tools.bench.report import Report
from feedline._tools.bench.results import Entry, Result, Turn, compare
from feedline._tools.bench.rounds import run_rounds
from feedline._tools.common.machine import Machine

# ruff: noqa: F811

ROOT = Path(__file__).parents[3]


def files_of_an_epoch(workload, iterations):
    with epoch_files.for_one_epoch(replace(workload, iterations=iterations)) as (folder, count):
        found = []
        for path, _ in list_images(folder):
            with Image.open(path) as image:
                found.append((Path(path).read_bytes(), image.tobytes()))
    assert count == len(found) == len({content for content, _ in found})
    return [pixels for _, pixels in found]


def test_an_epoch_gets_a_different_file_for_each_image(workload):
    originals = files_of_an_epoch(workload, 2)
    assert len(originals) == IMAGES
    assert files_of_an_epoch(workload, 1) == originals[::2]
    assert sorted(files_of_an_epoch(workload, 6)) == sorted(originals * 3)


def test_copies_are_limited(workload, monkeypatch):
    monkeypatch.setattr(epoch_files, "_MOST_WITH_COPIES", 20)
    assert len(files_of_an_epoch(workload, 1000)) == 20


def test_the_first_epoch_ends_where_files_would_repeat(workload):
    entries, long = [Entry("feedline", "file_reader")], replace(workload, iterations=5)
    (result,) = run_rounds(entries, long, Path(sys.executable), Progress(disable=True), IMAGES)
    assert [turn.iterations for turn in result.warm_up] == [1, 1]
    assert [turn.iterations for turn in result.timed] == [8]


def test_each_contender_has_an_index_of_its_own(workload, tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDLINE_JPEG_INDEX_GROUP", "the user's")
    groups = {"the user's"}
    for _ in range(2):
        with start("feedline serial", workload, tmp_path) as contender:
            contender.wait_ready()
            groups.add(psutil.Process(contender.pid).environ()["FEEDLINE_JPEG_INDEX_GROUP"])
    assert len(groups) == 3


def result(library, warm_up, timed):
    turns = ([Turn(10, 60, each, 0.1, 1) for each in seconds] for seconds in (warm_up, timed))
    return Result(Entry(library, "serial"), "1.0", *turns)


def test_the_first_epoch_has_its_own_ratios_without_start_up():
    ours, peer = result("feedline", [9, 2, 2], [1]), result("dali", [50, 3, 5], [4])
    ratio = compare(ours, peer, "same")
    assert ours.summary().first_epoch_images_per_second == 30
    assert (ratio.speed, ratio.first_epoch_speed) == (4, 2)
    assert (ratio.first_epoch_lowest_round, ratio.first_epoch_highest_round) == (1.5, 2.5)


@pytest.mark.parametrize(("files", "seen"), [(120, "100%"), (150, "75%"), (9000, "0%")])
def test_the_report_states_the_conditions(workload, monkeypatch, files, seen):
    monkeypatch.setenv("FEEDLINE_JPEG_INDEX_MB", "3")
    results = [result("feedline", [1, 1], [1, 1])]
    report = Report(Machine("any", 2, None), workload, 100, False, results, [], files)
    console = Console(width=1000)
    with console.capture() as shown:
        console.print(report)
    assert f"{files - 100:,} of them copies" in shown.get()
    assert f"epochs {seen} of the images had been seen" in shown.get()
    assert "FEEDLINE_JPEG_INDEX_MB=3" in shown.get()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_plot_shows_both_figures_of_each_loader(tmp_path, version):
    sample, plot = ROOT / f"fixtures/bench-v{version}.json", tmp_path / "plot.svg"
    script = ROOT / "perf/plot_benchmark.py"
    subprocess.run([sys.executable, script, sample, plot, "--without="], check=True)
    texts = set(ElementTree.parse(plot).getroot().itertext())
    for each in json.loads(sample.read_text())["results"]:
        assert "{library} {pipeline}".format(**each["entry"]) in texts
        assert f"{each['summary']['images_per_second']:,.0f}" in texts
        assert f"{each['summary']['first_epoch_images_per_second']:,.0f}" in texts
