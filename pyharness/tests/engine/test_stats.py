"""Sleeps give lower bounds that hold on any machine, and nothing here sets an upper one."""

import threading
import time

import numpy as np
import pytest
from pipelines import counting, drain, id_reader, pipeline

from feedline import fn


def slow_sample(info):
    time.sleep(0.02)
    return counting(6)(info)


def test_a_serial_source_is_the_callers_own_time():
    pipe = pipeline(fn.external_source(slow_sample, batch=False))
    drain(pipe)
    stats = pipe.stats()
    assert (stats.batches, stats.samples) == (3, 6)
    assert stats.stages["external sources"] >= 0.12


def test_a_slow_worker_is_waited_for():
    pipe = pipeline(fn.external_source(slow_sample, batch=False, parallel=True), py_num_workers=1)
    pipe.build()
    started = time.monotonic()
    drain(pipe)
    elapsed, stats = time.monotonic() - started, pipe.stats()
    assert stats.waiting_for_sources > 0
    assert stats.waiting_for_gpu == 0
    assert stats.waiting + stats.stages["external sources"] <= elapsed


@pytest.mark.parametrize(
    ("fuse", "names"), [(True, ["resize + flip"]), (False, ["resize", "flip"])]
)
def test_each_operator_or_fused_chain_is_a_stage(fuse, names):
    images = fn.external_source(lambda: np.zeros((2, 600, 600, 3), np.uint8))
    outputs = fn.flip(fn.resize(images, size=500)), fn.one_hot(id_reader(4), num_classes=4)
    pipe = pipeline(outputs, fuse=fuse)
    pipe.run()
    stages = pipe.stats().stages
    assert list(stages) == [
        "external sources",
        *names,
        'readers.file "Reader"',
        "one_hot",
        "delivery",
    ]
    assert all(seconds > 0 for seconds in stages.values())


def test_a_stuck_pipeline_can_be_watched():
    entered, released = threading.Event(), threading.Event()

    def stuck():
        entered.set()
        released.wait()
        return np.zeros((2, 1))

    pipe = pipeline(fn.external_source(stuck))
    with pytest.raises(RuntimeError, match="build"):
        pipe.stats()
    runner = threading.Thread(target=pipe.run)
    runner.start()
    entered.wait()
    assert pipe.stats().batches == 0
    released.set()
    runner.join()
    assert pipe.stats().batches == 1
