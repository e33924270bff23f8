"""Seeds, failures, memory and leftovers of feedline.DataLoader."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from data_sets import Calling, Drawing, Plain, lists, rows
from torch.utils.data import DistributedSampler, default_collate

from feedline import DataLoader, Order

pytestmark = [
    pytest.mark.filterwarnings("ignore:This DataLoader will create"),
    pytest.mark.filterwarnings("ignore:skipped"),
]
any_workers = pytest.mark.parametrize("workers", [0, 2])


def two_epochs(**arguments):
    torch.manual_seed(4)
    loader = DataLoader(Drawing(21), 4, **arguments)
    return rows(loader) + rows(loader)


@pytest.mark.parametrize("how", [{"shuffle": True}, {"order": Order()}])
def test_the_same_bytes_for_any_workers(how):
    expected = two_epochs(**how)
    assert two_epochs(num_workers=1, prefetch_factor=1, **how) == expected
    assert two_epochs(num_workers=3, prefetch_factor=5, **how) == expected


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("kind", ["whole", "distributed", "order"])
def test_no_draw_repeats_over_workers_ranks_and_epochs(kind, persistent, monkeypatch):
    drawn = []
    for rank in range(2):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "2")
        how = {
            "whole": {},
            "distributed": {"sampler": DistributedSampler(range(21), 2, rank)},
            "order": {"order": Order()},
        }[kind]
        epochs = two_epochs(num_workers=2, persistent_workers=persistent, **how)
        drawn += [number for row in epochs for number in row[1:]]
    assert len(set(drawn)) == len(drawn) == 3 * 2 * 21 * (2 if kind == "whole" else 1)


def test_ranks_that_a_sampler_gives_one_share_draw_alike(monkeypatch):
    class Share(list):
        rank = 0

    results = []
    for rank in range(2):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "2")
        results.append(two_epochs(sampler=Share(range(8))))
    assert results[0] == results[1]


def test_without_workers_the_jobs_own_draws_are_left_alone():
    results = []
    for dataset in Plain(5), Drawing(5):
        torch.manual_seed(0), random.seed(0), np.random.seed(0)
        results.append(
            [
                (random.random(), np.random.randn(), float(torch.rand(())))
                for _ in DataLoader(dataset)
            ]
        )
    assert results[0] == results[1]
    assert len(set(results[0])) == 5


class Unreadable(Exception):
    def __init__(self, index, why):
        super().__init__(f"{index}: {why}")


def failing_at(*bad, error=None):
    def load(index):
        if index in bad:
            raise error or Unreadable(index, "torn")
        time.sleep(0.02 if index == 0 else 0)
        return index

    return load


@any_workers
def test_an_error_comes_in_its_turn_with_its_type_and_the_loop_may_go_on(workers):
    loop = iter(DataLoader(Calling(6, failing_at(3)), 2, num_workers=workers))
    assert next(loop).tolist() == [0, 1]
    with pytest.raises(Unreadable, match="3: torn") as raised:
        next(loop)
    assert "at sample 3 of the data set" in raised.value.__notes__
    assert "load" in [frame.name for frame in traceback.extract_tb(raised.tb)]
    assert lists(loop) == [[4, 5]]


@any_workers
def test_a_data_sets_stop_iteration_does_not_end_the_epoch_unseen(workers):
    with pytest.raises(RuntimeError, match="raised StopIteration"):
        list(DataLoader(Calling(4, failing_at(2, error=StopIteration())), num_workers=workers))


def test_a_samplers_error_comes_after_the_batches_before_it():
    loop = iter(DataLoader(Plain(9), sampler=(6 // (2 - n) for n in range(3)), num_workers=2))
    assert [int(next(loop)), int(next(loop))] == [3, 6]
    with pytest.raises(ZeroDivisionError):
        next(loop)


def test_a_failed_start_and_an_unpicklable_batch_are_errors():
    with pytest.raises(ZeroDivisionError):
        list(DataLoader(Plain(4), num_workers=2, worker_init_fn=lambda worker: 1 / worker))
    with pytest.raises(TypeError, match="pickle"):
        list(DataLoader(Plain(4), num_workers=1, collate_fn=lambda batch: (n for n in batch)))


def test_a_dead_worker_is_an_error_that_names_its_sample():
    dataset = Calling(
        8, lambda index: os.kill(os.getpid(), signal.SIGKILL) if index == 5 else index
    )
    loader = DataLoader(dataset, 2, num_workers=1, persistent_workers=True)
    loop = iter(loader)
    assert lists([next(loop), next(loop)]) == [[0, 1], [2, 3]]
    with pytest.raises(RuntimeError, match=r"killed by SIGKILL.*sample 5 of the data set"):
        next(loop)


def test_a_timeout_names_the_sample_and_loses_nothing(tmp_path):
    def load(index):
        while index == 1 and not (tmp_path / "go").exists():
            (tmp_path / "stuck").touch()
            time.sleep(0.01)
        return index

    loop = iter(DataLoader(Calling(4, load), 2, num_workers=1, timeout=0.2))
    while not (tmp_path / "stuck").exists():
        with pytest.raises(RuntimeError, match=r"timed out after 0\.2 seconds"):
            next(loop)
    with pytest.raises(TimeoutError, match="busy with sample 1 of"):
        next(loop)
    (tmp_path / "go").touch()
    loop._timeout = 0
    assert lists(loop) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("collate", [None, lambda samples: default_collate(samples)])
def test_held_batches_never_change_and_use_no_dev_shm(collate):
    def load(index):
        mapped = [
            line
            for line in Path("/proc/self/maps").read_text().splitlines()
            if "/dev/shm/torch" in line
        ]
        return torch.full((50_000,), index), torch.tensor(len(mapped))

    before = Path("/proc/self/maps").read_text().count("/dev/shm/torch")
    held = list(DataLoader(Calling(40, load), 2, num_workers=2, collate_fn=collate))
    assert [batch.unique().tolist() for batch, _ in held] == [[n, n + 1] for n in range(0, 40, 2)]
    assert {int(count) for _, counts in held for count in counts} == {before}
    assert not any(part.is_shared() for batch in held for part in batch)


def test_a_kept_label_does_not_hold_its_batchs_memory():
    loader = DataLoader(Calling(60, lambda index: (torch.zeros(100_000), index)), num_workers=1)
    before = Path("/proc/self/maps").read_text().count("/memfd:")
    labels = [label for _, label in loader]
    assert Path("/proc/self/maps").read_text().count("/memfd:") <= before
    assert rows(labels) == list(range(60))


@pytest.mark.parametrize("persistent", [False, True])
def test_workers_end_with_their_loop_and_loader_even_if_stuck(persistent):
    dataset = Calling(9, lambda index: time.sleep(3600) if index > 1 else os.getpid())
    loader = DataLoader(dataset, num_workers=2, persistent_workers=persistent)
    loop = iter(loader)
    workers = rows([next(loop), next(loop)])
    del loop
    assert [psutil.pid_exists(worker) for worker in workers] == [persistent] * 2
    del loader
    assert not any(map(psutil.pid_exists, workers))


def test_a_forked_child_leaves_its_parents_workers_alone():
    loader = DataLoader(Plain(4), 2, num_workers=1, persistent_workers=True)
    expected = lists(loader)
    if (child := os.fork()) == 0:
        try:
            os._exit(lists(loader) != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert lists(loader) == expected


def test_ctrl_c_ends_a_job_whose_worker_hangs():
    script = """if True:
        import os, signal, time, feedline
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Hanging:
            def __len__(self): return 2
            def __getitem__(self, index): print(os.getpid(), flush=True); time.sleep(3600)
        list(feedline.DataLoader(Hanging(), num_workers=1))
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as job:
        worker = int(job.stdout.readline())
        job.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in job.stderr.read()
    assert not psutil.pid_exists(worker)


class Together(Calling):
    def __getitems__(self, indices):
        return [self[index] for index in indices]


@any_workers
@pytest.mark.parametrize("kind", [Calling, Together])
def test_skipping_leaves_out_only_the_bad_samples(workers, kind):
    loader = DataLoader(kind(8, failing_at(1, 4, 5)), 2, num_workers=workers, on_error="skip")
    with pytest.warns(UserWarning, match="skipped"):
        assert lists(loader) == lists(loader) == [[0], [2, 3], [6, 7]]
    assert loader.skipped() == [(f"sample {n}", f"Unreadable: {n}: torn") for n in (1, 4, 5)]


@pytest.mark.parametrize("kind", [Calling, Together])
def test_a_rank_keeps_its_step_if_a_whole_batch_fails(kind):
    order = Order(shuffle=False, rank=0, world_size=2)
    loader = DataLoader(kind(8, failing_at(4, 5)), 2, order=order, on_error="skip")
    first, ((stand_in,), is_filler) = [(batch.tolist(), loader.is_filler) for batch in loader]
    assert first == ([0, 1], False)
    assert is_filler
    assert stand_in not in (4, 5)


def caused_by(cause):
    error = RuntimeError("cannot load")
    error.__cause__ = cause
    return error


@any_workers
@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.EIO, "storage"),
        OSError(errno.EMFILE, "descriptors"),
        ConnectionResetError(),
        MemoryError(),
        ImportError(),
        caused_by(OSError(errno.ESTALE, "mount")),
    ],
)
def test_only_a_samples_own_fault_is_skipped(workers, error):
    loader = DataLoader(
        Calling(4, failing_at(2, error=error)), num_workers=workers, on_error="skip"
    )
    with pytest.raises(type(error)):
        list(loader)


def test_skipping_stops_when_too_much_fails():
    with pytest.raises(RuntimeError, match="too many samples have failed"):
        list(DataLoader(Calling(20, failing_at(*range(9, 15))), 2, on_error="skip", max_skipped=3))
    with pytest.raises(RuntimeError, match="every sample has failed"):
        list(DataLoader(Calling(4, failing_at(*range(4))), 2, on_error="skip"))
