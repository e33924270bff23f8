"""Contenders do the work they claim to, and run only in their turns."""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from dali_oracle import PEERS
from PIL import Image

import feedline
from feedline._tools.bench.contender.pipelines import open_pipelines
from feedline._tools.bench.contender.workload import Workload
from feedline._tools.bench.errors import BenchError
from feedline._tools.bench.process import ContenderProcess
from feedline._tools.bench.results import Entry

IMAGES = 12


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    """A class per image, each of one grey that tells its label."""
    folder = tmp_path_factory.mktemp("greys")
    for label in range(IMAGES):
        (folder / f"{label:02}").mkdir()
        Image.new("RGB", (96, 64), (20 * label,) * 3).save(folder / f"{label:02}/grey.jpg")
    return Workload(
        folder=str(folder),
        batch_size=3,
        threads=2,
        workers=2,
        start_method="fork",
        prefetch=2,
        source_prefetch=2,
        source_mode="sample",
        decode="engine",
        devices=2,
        epochs=2,
        iterations=2,
    )


def labels_of_an_epoch(loader, workload):
    seen = []
    for _ in range(workload.iterations):
        for images, labels in next(loader):
            for image, label in zip(images, labels, strict=True):
                seen.append(np.asarray(label).item())
                grey = np.full((3, 224, 224), (20 * seen[-1] - 125) / 255)
                np.testing.assert_allclose(np.asarray(image), grey, atol=2 / 255)
    return seen


@pytest.mark.parametrize(
    ("pipeline", "options"),
    [
        ("file_reader", {}),
        ("file_reader", {"decode": "callback"}),
        ("serial", {}),
        ("serial", {"source_mode": "batch", "decode": "callback"}),
        ("serial", {"source_mode": "generator"}),
        ("parallel", {"decode": "callback"}),
        ("parallel", {"source_mode": "batch"}),
        ("parallel", {"source_mode": "generator", "start_method": "spawn"}),
    ],
    ids=str,
)
def test_a_training_epoch_has_each_image_once_normalised_in_a_new_order(
    workload, pipeline, options
):
    loader = open_pipelines(feedline, pipeline, replace(workload, **options))
    first, second = (labels_of_an_epoch(loader, workload) for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(IMAGES))
    assert first != second


def test_validation_keeps_the_order(workload):
    workload = replace(workload, devices=1, iterations=4)
    loader = open_pipelines(feedline, "validation", workload)
    assert labels_of_an_epoch(loader, workload) == list(range(IMAGES))


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def family_of(pid):
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start(name, workload, scratch, python=Path(sys.executable)):
    return closing(ContenderProcess(Entry(*name.split()), workload, python, scratch))


@pytest.mark.parametrize(
    ("name", "python"),
    [
        ("feedline parallel", Path(sys.executable)),
        pytest.param("dali parallel", PEERS, marks=pytest.mark.peers),
        pytest.param("torch torchvision_uint8", PEERS, marks=pytest.mark.peers),
    ],
)
def test_all_processes_are_stopped_between_turns_and_end_with_the_run(
    workload, tmp_path, name, python
):
    with start(name, workload, tmp_path, python) as contender:
        contender.wait_ready()
        turn = contender.take_turn(5)
        assert turn.images == 5 * workload.batch_size * workload.devices
        assert 0 < turn.worst_seconds < turn.seconds
        family = family_of(contender.pid)
        assert len(family) > workload.devices * workload.workers
        eventually(lambda: all(each.status() == psutil.STATUS_STOPPED for each in family))
        ours_is_loaded = any("libfeedline" in each.path for each in family[0].memory_maps())
        assert ours_is_loaded == name.startswith("feedline")
    eventually(lambda: all(map(has_ended, family)))


@pytest.mark.peers
@pytest.mark.parametrize("name", ["spdl torchvision", "turboloader tar"])
def test_the_other_peers_take_their_turns(name, workload, tmp_path):
    with start(name, workload, tmp_path, PEERS) as contender:
        contender.wait_ready()
        assert contender.take_turn(3).images == 3 * workload.images_per_iteration


def test_a_killed_contender_is_an_error_that_names_the_signal(workload, tmp_path):
    with start("feedline parallel", workload, tmp_path) as contender:
        contender.wait_ready()
        os.kill(contender.pid, signal.SIGKILL)
        with pytest.raises(BenchError, match=r"feedline parallel died \(Killed\)"):
            contender.take_turn(1)


def test_stopped_contenders_do_not_outlive_a_killed_benchmark(workload, tmp_path):
    command = [sys.executable, "-m", "feedline", "bench", "rn50", workload.folder]
    command += ["--batch-size=2", "--epochs=10000", "--pipelines=serial,parallel"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as benchmark:
        try:
            eventually(lambda: len(family_of(benchmark.pid)) == 5)
            family = family_of(benchmark.pid)
            eventually(lambda: any(each.status() == psutil.STATUS_STOPPED for each in family))
        finally:
            benchmark.kill()
    eventually(lambda: all(map(has_ended, family)))


KILLED_AS_IT_STOPS_ONE = """
import os, pickle, signal, sys
from feedline._tools.bench.process import ContenderProcess

contender = ContenderProcess(*pickle.load(sys.stdin.buffer))
print(contender.pid, flush=True)
contender.wait_ready()
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_nor_does_one_that_has_yet_to_stop(workload, tmp_path):
    arguments = Entry("feedline", "serial"), workload, Path(sys.executable), tmp_path
    command = [sys.executable, "-c", KILLED_AS_IT_STOPS_ONE]
    done = subprocess.run(
        command, input=pickle.dumps(arguments), stdout=subprocess.PIPE, start_new_session=True
    )
    assert done.returncode == -signal.SIGKILL
    with suppress(psutil.NoSuchProcess):
        contender = psutil.Process(int(done.stdout))
        eventually(lambda: has_ended(contender))
