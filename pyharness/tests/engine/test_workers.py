import _thread
import copyreg
import gc
import os
import random
import signal
import sys
import threading
import time
import traceback
import types
from pathlib import Path

import numpy as np
import psutil
import pytest
from pipelines import counting, drain, flat, parallel

import feedline as dali
from feedline import fn

both_methods = pytest.mark.parametrize("method", ["fork", "spawn"])


def test_global_generators_differ_by_sample_but_not_by_worker_count_or_start_method():
    def draws(seed=1, **options):
        source = lambda _: np.array([random.random(), np.random.rand()])  # noqa: E731
        pipe = parallel(source, 10, seed=seed, **options)
        return [value for _ in range(3) for value in flat(pipe.run()[0])]

    states = random.getstate(), np.random.get_state()[1].tolist()
    reference = draws()
    assert len(set(reference)) == 60
    assert draws(py_num_workers=3, prefetch_queue_depth=1) == reference
    assert draws(py_num_workers=2, py_start_method="spawn") == reference
    assert set(draws(seed=2)).isdisjoint(reference)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == states


@both_methods
def test_an_exception_that_pickle_cannot_rebuild_keeps_its_type_and_traceback(method):
    class Awkward(LookupError):
        def __init__(self, table, row):
            super().__init__(f"{table} lacks {row}")
            self.row = row

    def lookup(info):
        if info.idx_in_epoch == 5:
            raise Awkward("index", 5)
        return np.array(info.idx_in_epoch)

    pipe = parallel(lookup, py_start_method=method, prefetch_queue_depth=4)
    assert [flat(pipe.run()[0]) for _ in range(2)] == [[0, 1], [2, 3]]
    with pytest.raises(Awkward, match="index lacks 5") as caught:
        pipe.run()
    assert caught.value.row == 5
    assert '"mine", batch 2 of epoch 0: sample 5' in caught.value.__notes__[0]
    innermost = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (innermost.name, innermost.line) == ("lookup", 'raise Awkward("index", 5)')


def test_a_workers_exception_keeps_its_cause_however_deep_that_was_raised():
    def descend():
        descend()

    def source(info):
        try:
            descend()
        except RecursionError as error:
            error.__context__ = wrapper = ValueError("too deep")
            raise wrapper from error

    with pytest.raises(ValueError, match="too deep") as caught:
        parallel(source).run()
    cause = caught.value.__cause__
    assert isinstance(cause, RecursionError)
    assert [frame.name for frame in traceback.extract_tb(cause.__traceback__)].count(
        "descend"
    ) > 500
    assert types.TracebackType not in copyreg.dispatch_table


def test_an_exit_in_a_worker_is_an_error_not_an_exit():
    with pytest.raises(RuntimeError, match="SystemExit"):
        parallel(lambda _: sys.exit(0)).run()
    with pytest.raises(RuntimeError, match="exited with status 3"):
        parallel(lambda _: os._exit(3)).run()


def test_an_unpicklable_source_is_refused_under_spawn():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="must be picklable"):
        parallel(lambda _: lock, py_start_method="spawn").build()


def test_a_source_that_cannot_be_unpickled_gives_the_reason():
    class Broken:
        def __call__(self, info):
            return np.zeros(1)

        def __reduce__(self):
            return open, ("/no/such/file",)

    with pytest.raises(FileNotFoundError):
        parallel(Broken(), py_start_method="spawn").run()


def test_with_no_workers_a_parallel_source_runs_here():
    pipe = parallel(lambda _: np.array(os.getpid()), py_num_workers=0)
    assert flat(pipe.run()[0]) == [os.getpid()] * 2
    assert pipe._py_pool is None


def test_closing_the_pool_ends_the_workers_and_later_batches_fail():
    pipe = parallel(counting(999), py_num_workers=2)
    pipe.run()
    pids = pipe._py_pool.pids()
    pipe._py_pool.close()
    assert [psutil.pid_exists(pid) for pid in pids] == [False, False]
    with pytest.raises(RuntimeError, match="have been stopped"):
        drain(pipe)


def test_the_memory_of_batches_that_were_held_is_given_back():
    def chunks(pid):
        return Path(f"/proc/{pid}/maps").read_text().count("memfd:feedline")

    pipe = parallel(counting(9999), batch_size=1)
    pipe.build()
    before = {pid: chunks(pid) for pid in [os.getpid(), *pipe._py_pool.pids()]}
    for first in (0, 800):
        held = [pipe.run()[0] for _ in range(200)]
        assert all(chunks(pid) > 200 for pid in before)
        assert [flat(batch)[0] for batch in held] == list(range(first, first + 200))
        del held
        assert [flat(pipe.run()[0])[0] for _ in range(600)] == list(range(first + 200, first + 800))
        assert all(chunks(pid) < count + 20 for pid, count in before.items())


def test_a_pipeline_whose_source_is_its_own_method_is_collected_with_its_workers():
    class Cyclic(dali.Pipeline):
        def define_graph(self):
            return [
                fn.external_source(self.batches, parallel=True),
                fn.external_source(self.batches),
                fn.external_source(self.fails_later),
            ]

        def batches(self):
            while True:
                yield np.zeros(1)

        def fails_later(self, iteration):
            return np.zeros(1 - iteration) if iteration < 1 else self.missing

    pipe = Cyclic(1, 1, None)
    pipe.run()
    (pid,) = pipe._py_pool.pids()
    del pipe
    gc.collect()
    assert not psutil.pid_exists(pid)


def test_large_stacked_batches_reuse_only_memory_that_nobody_holds():
    pipe = parallel(lambda info: np.full(3 << 20, info.iteration, np.uint8))
    held = []
    for iteration in range(9):
        stacked = pipe.run()[0].as_array()
        if iteration % 3 == 0:
            held.append(stacked)
    assert [(each.min(), each.max()) for each in held] == [(0, 0), (3, 3), (6, 6)]


def test_none_means_the_default():
    unset = dict.fromkeys(["py_num_workers", "py_start_method", "prefetch_queue_depth"])
    pipe = parallel(counting(2), **unset)
    assert flat(pipe.run()[0]) == [0, 1]
    assert (len(pipe._py_pool.pids()), pipe.py_start_method, pipe.prefetch_queue_depth) == (
        1,
        "fork",
        2,
    )


@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_while_a_pipeline_is_dropped_is_not_swallowed(workers):
    pipes = [parallel(counting(100), py_num_workers=workers)]
    pipes[0].run()
    pids = pipes[0]._py_pool.pids()

    def interrupt_and_drop():
        # No Python runs between the two, so the signal is pending when the workers are reaped.
        list(map(type(len).__call__, [_thread.interrupt_main, pipes.clear]))
        time.sleep(0)

    # A shell starts a background job with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupt_and_drop()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not pipes
    assert not any(map(psutil.pid_exists, pids))
