"""The workers under `parallel_test`, forked and with no model, which makes them quick."""

import contextlib
import multiprocessing
import os
import signal
import time
from pathlib import Path

import psutil
import pytest

from feedline._evaluation import shares


class Job:
    def __init__(self, compute, start=lambda worker: None):
        self.compute, self.start = compute, start


def run(job, size, workers=2, **options):
    share = shares.compute_share(
        job, size, workers=workers, rank=0, ranks=1, start_method="fork", **options
    )
    return share.results


def wait_until(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def test_no_sample_waits_behind_a_slow_one(tmp_path):
    def compute(sample):
        if sample == 0:
            wait_until(lambda: len(list(tmp_path.iterdir())) == 19)
        (tmp_path / str(sample)).touch()
        return b"%d" % sample

    assert run(Job(compute), 20) == [b"%d" % sample for sample in range(20)]


def test_results_of_any_size_keep_no_memory_or_descriptor():
    def held():
        return Path("/proc/self/maps").read_text().count("memfd:feedline"), len(
            os.listdir("/dev/fd")
        )

    def compute(sample):
        return bytes([sample % 256]) * (20 << 20 if sample == 5 else sample)

    before = held()
    results = run(Job(compute), 600)
    assert all(now <= then for now, then in zip(held(), before, strict=True))
    assert results == [compute(sample) for sample in range(600)]


def test_a_death_names_its_sample_and_signal():
    def compute(sample):
        if sample == 37:
            os.kill(os.getpid(), signal.SIGKILL)
        return b""

    with pytest.raises(RuntimeError, match=r"killed by SIGKILL.*busy with sample 37$"):
        run(Job(compute), 5000, workers=3)


def test_a_death_before_any_sample_blames_none():
    with pytest.raises(RuntimeError, match="status 3; it was busy with the start of a worker"):
        run(Job(bytes, lambda worker: os._exit(3)), 2)


def test_a_worker_that_fails_to_start_is_noticed_though_the_work_is_done(tmp_path):
    def start(worker):
        if worker == 1:
            wait_until((tmp_path / "1").exists)
            raise LookupError("no such device")

    with pytest.raises(LookupError, match="no such device"):
        run(Job(lambda sample: (tmp_path / str(sample)).touch() or b"", start), 2)


def test_an_error_does_not_wait_for_a_stuck_worker():
    with pytest.raises(ZeroDivisionError):
        run(Job(lambda sample: time.sleep(3600 / (1 - sample))), 2)


def test_ctrl_c_ends_the_workers_and_what_they_started(tmp_path):
    def compute(sample):
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[3600])
        child.start()
        (tmp_path / str(child.pid)).touch()
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(3600)

    def has_ended(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        return True

    # A shell starts a background job with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(Job(compute), 1)
    finally:
        signal.signal(signal.SIGINT, previous)
    (note,) = tmp_path.iterdir()
    wait_until(lambda: has_ended(int(note.name)))


def test_progress_counts_the_results():
    counts = []
    run(Job(bytes), 9, on_progress=counts.append)
    assert counts == sorted(counts)
    assert counts[-1] == 9


def test_ranks_with_different_data_sets_are_refused():
    with pytest.raises(ValueError, match=r"different lengths, \[2, 3\]"):
        shares.merge([shares.Share(2, [b""]), shares.Share(3, [b"", b""])])
