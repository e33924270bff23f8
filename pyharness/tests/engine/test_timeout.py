import contextlib
import os
import signal
import time

import numpy as np
import pytest
from pipelines import counting, drain, flat, pipeline

from feedline import fn


def until_it_times_out(pipe, words):
    """On a busy machine an earlier sample may be slow too."""
    ids = []
    while True:
        try:
            ids += flat(pipe.run()[0])
        except TimeoutError as error:
            if words in str(error):
                return ids, str(error)


def test_a_stuck_sample_is_named_and_nothing_is_lost(tmp_path):
    def sample(info):
        while info.idx_in_epoch == 21 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return counting(32)(info)

    source = fn.external_source(sample, batch=False, parallel=True, name="photos")
    pipe = pipeline(source, batch_size=16, py_num_workers=2, timeout=0.1)
    before, _ = until_it_times_out(pipe, "batch 1 has not come")
    _, message = until_it_times_out(pipe, "sample 21 ")
    assert 'is busy with sample 21 of external_source "photos", batch 1 of epoch 0' in message
    (tmp_path / "go").touch()
    while len(before) < 32:
        with contextlib.suppress(TimeoutError):
            before += flat(pipe.run()[0])
    assert before == list(range(32))


def test_a_suspended_worker_is_called_so():
    pipe = pipeline(fn.external_source(counting(9), batch=False, parallel=True), timeout=0.1)
    pipe.build()
    (worker,) = pipe._py_pool.pids()
    os.kill(worker, signal.SIGSTOP)
    until_it_times_out(pipe, f"worker process {worker} is suspended with sample 0 ")


def test_a_source_that_is_never_fed():
    pipe = pipeline(fn.external_source(name="x", blocking=True), timeout=0.05)
    with pytest.raises(TimeoutError, match="has not been fed"):
        pipe.run()


def test_a_death_names_its_sample():
    def sample(info):
        if info.idx_in_epoch == 22:
            os.kill(os.getpid(), signal.SIGKILL)
        return np.zeros(1)

    pipe = pipeline(fn.external_source(sample, batch=False, parallel=True), batch_size=16)
    with pytest.raises(RuntimeError, match=r"SIGKILL.*it was busy with sample 22 of"):
        drain(pipe)


@pytest.mark.parametrize("timeout", [0, -1, float("nan")])
def test_it_must_be_positive(timeout):
    with pytest.raises(ValueError, match="`timeout`"):
        pipeline(fn.external_source(counting(1), batch=False), timeout=timeout).build()
