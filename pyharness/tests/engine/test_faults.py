import concurrent.futures
import contextlib
import ctypes
import mmap
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from multiprocessing.process import BaseProcess
from pathlib import Path

import numpy as np
import psutil
import pytest
from pipelines import counting, drain, flat, parallel

TESTS = Path(__file__).parents[1]
both_methods = pytest.mark.parametrize("method", ["fork", "spawn"])


def wait_for_status(pid, status):
    while psutil.Process(pid).status() != status:
        time.sleep(0.005)


def on_a_thread(function, *args):
    """The thread has ended by the time this returns."""
    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *args).result()


def python(code, prefix=()):
    return subprocess.run(
        [*prefix, sys.executable, "-c", code],
        cwd=TESTS,
        capture_output=True,
        text=True,
        timeout=200,
    )


@pytest.mark.parametrize(
    ("crash", "words"),
    [
        (lambda _: ctypes.string_at(8), "was killed by SIGSEGV"),
        (lambda _: os.abort(), "was killed by SIGABRT"),
        (lambda _: os._exit(0), "exited with status 0"),
        (lambda cut_off: cut_off, "was killed by SIGBUS"),
    ],
    ids=["segfault", "abort", "exit", "mid-write"],
)
def test_a_crash_is_named_after_the_batches_before_it(tmp_path, crash, words):
    # Copying this into a reply faults half way.
    with (tmp_path / "sample").open("w+b") as file:
        file.truncate(1 << 20)
        cut_off = np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)
        file.truncate(1 << 19)

    def sample(info):
        if info.idx_in_epoch < 21:
            return np.array([info.idx_in_epoch])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS):
            signal.signal(number, signal.SIG_DFL)  # Not pytest's handler, or a sanitizer's.
        return crash(cut_off)

    pipe = parallel(sample, batch_size=8)
    assert flat(pipe.run()[0]) + flat(pipe.run()[0]) == list(range(16))
    for _ in range(2):
        with pytest.raises(RuntimeError, match=f"{words}.*busy with sample 21 "):
            pipe.run()


@both_methods
def test_a_worker_killed_as_it_starts_is_named_though_multiprocessing_tidies_up(method):
    started = []
    start = BaseProcess.start

    def start_after_a_death(process):
        if started:
            os.kill(started[0], signal.SIGKILL)
            wait_for_status(started[0], psutil.STATUS_ZOMBIE)
        start(process)
        started.append(process.pid)

    pipe = parallel(counting(999), py_num_workers=2, py_start_method=method)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseProcess, "start", start_after_a_death)
        pipe.build()
    with pytest.raises(RuntimeError, match=f"process {started[0]} was killed by SIGKILL"):
        drain(pipe)


def test_a_worker_killed_between_epochs_fails_the_next():
    pipe = parallel(counting(4))
    assert drain(pipe) == [[0, 1], [2, 3]]
    (worker,) = pipe._py_pool.pids()
    os.kill(worker, signal.SIGTERM)
    wait_for_status(worker, psutil.STATUS_ZOMBIE)
    pipe.reset()
    with pytest.raises(RuntimeError, match="was killed by SIGTERM"):
        pipe.run()


@both_methods
def test_ctrl_c_does_not_reach_a_worker_that_is_starting(method):
    script = f"""if True:
        import os, signal
        from pipelines import counting, drain, parallel
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pipe = parallel(counting(2), py_start_method="{method}")
        pipe.start_py_workers()
        os.kill(pipe._py_pool.pids()[0], signal.SIGINT)
        print(drain(pipe), signal.pthread_sigmask(signal.SIG_BLOCK, []))
    """
    done = python(script)
    assert (done.stdout, done.stderr) == ("[[0, 1]] set()\n", "")


def test_a_worker_that_is_stopped_and_continued_loses_nothing():
    pipe = parallel(lambda info: np.full(20_000, info.idx_in_epoch), py_num_workers=2)
    for step in range(40):
        assert (pipe.run()[0].as_array() == [[2 * step], [2 * step + 1]]).all()
        worker = pipe._py_pool.pids()[step % 2]
        os.kill(worker, signal.SIGSTOP)
        wait_for_status(worker, psutil.STATUS_STOPPED)
        os.kill(worker, signal.SIGCONT)


@pytest.mark.parametrize("where", [lambda drop: drop(), on_a_thread], ids=["here", "elsewhere"])
def test_dropping_a_pipeline_mid_epoch_ends_even_a_stopped_worker(where):
    pipes = [parallel(counting(999), py_num_workers=2)]
    batch = pipes[0].run()[0]
    workers = pipes[0]._py_pool.pids()
    os.kill(workers[0], signal.SIGSTOP)
    wait_for_status(workers[0], psutil.STATUS_STOPPED)
    where(pipes.clear)
    assert not any(map(psutil.pid_exists, workers))
    assert flat(batch) == [0, 1]


@both_methods
def test_a_pipeline_outlives_the_thread_that_built_it_and_serves_many(method):
    pipe = parallel(counting(600), py_start_method=method)
    assert flat(on_a_thread(pipe.run)[0]) == [0, 1]
    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        shares = list(threads.map(drain, [pipe] * 3))
    assert sorted(batch for share in shares for batch in share) == [
        [first, first + 1] for first in range(2, 600, 2)
    ]


def test_a_forked_copy_of_the_job_can_exit_without_harming_the_workers():
    script = """if True:
        import os, sys
        from pipelines import counting, drain, parallel
        pipe = parallel(counting(200))
        pipe.run()
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(len(drain(pipe)))
    """
    done = python(script)
    assert done.stdout == "99\n", done.stderr


@pytest.mark.parametrize(
    ("method", "trouble", "ending"),
    [
        ("fork", "asleep", "ctrl-c"),
        ("spawn", "asleep", "daemon-thread"),
        ("fork", "holding-the-gil", "ctrl-c"),
        ("spawn", "holding-the-gil", "ctrl-c"),
        ("fork", "holding-the-gil", "kill"),
        ("spawn", "holding-the-gil", "kill"),
        ("fork", "stopped", "ctrl-c"),
        ("fork", "stopped", "kill"),
        ("spawn", "stopped", "kill"),
        ("fork", "stopped", "exit"),
        ("spawn", "stopped", "daemon-thread"),
        ("fork", "deaf", "exception"),
        ("fork", "deaf", "daemon-thread"),
        ("spawn", "starting", "ctrl-c"),
        ("spawn", "starting", "kill"),
        ("spawn", "starting", "exit"),
    ],
)
def test_no_worker_outlives_its_job_or_keeps_it_from_ending(method, trouble, ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, TESTS / "faulty_job.py", method, trouble, ending]
    with subprocess.Popen(command, start_new_session=True, text=True, **pipes) as job:
        try:
            worker = int(job.stdout.readline())
            if trouble == "stopped":
                wait_for_status(worker, psutil.STATUS_STOPPED)
            if ending == "ctrl-c":
                os.killpg(job.pid, signal.SIGINT)
            elif ending == "kill":
                job.kill()
            # The pipes close only when every process that inherited them has gone.
            _, errors = job.communicate(timeout=60)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
            raise
    statuses = {"ctrl-c": -signal.SIGINT, "kill": -signal.SIGKILL, "exit": 7, "exception": 1}
    assert job.returncode == statuses.get(ending, 0), errors
    assert errors.count("Traceback") == (ending in ("ctrl-c", "exception")), errors


def test_batches_larger_than_dev_shm_leave_it_empty():
    mount = 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"'
    in_private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if not shutil.which("unshare") or subprocess.run([*in_private, "true"]).returncode != 0:
        pytest.skip("this machine does not allow a private mount namespace")
    script = """if True:
        import shutil
        import numpy as np
        from pipelines import parallel
        for method in ("fork", "spawn"):
            source = lambda info: np.full(20 << 20, info.idx_in_epoch, np.uint8)
            pipe = parallel(source, 4, py_start_method=method, prefetch_queue_depth=1)
            batch = pipe.run()[0]
            space = shutil.disk_usage("/dev/shm")
            print([int(np.asarray(sample)[-1]) for sample in batch], space.total >> 20, space.used)
    """
    done = python(script, in_private)
    assert done.stdout == "[0, 1, 2, 3] 64 0\n" * 2, done.stderr


def test_three_thousand_held_batches_fit_in_128_descriptors():
    script = """if True:
        import resource
        from pipelines import counting, flat, parallel
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        pipe = parallel(counting(6000), py_num_workers=4)
        held = [pipe.run()[0] for _ in range(3000)]
        del pipe
        print([id for batch in held for id in flat(batch)] == list(range(6000)))
    """
    done = python(script)
    assert done.stdout == "True\n", done.stderr


def test_running_out_of_descriptors_is_an_error_that_leaves_no_worker():
    script = """if True:
        import psutil, resource
        from pipelines import counting, drain, parallel
        drain(parallel(counting(2)))
        for limit in range(40, 48):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, 128))
            try:
                parallel(counting(2), py_num_workers=20).run()
            except (OSError, RuntimeError) as error:
                print("too many open files" in str(error).lower(), psutil.Process().children())
    """
    done = python(script)
    assert done.stdout == "True []\n" * 8, done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="it would use up this user's descriptors in transit")
def test_a_reply_that_cannot_be_sent_is_an_error_not_a_hang():
    kept = []

    def sample(_):
        os.setuid(65534)  # The limit is per user, and root has none.
        kept.extend(socket.socketpair())
        socket.send_fds(kept[0], [b"x"], [0] * 250)
        resource.setrlimit(resource.RLIMIT_NOFILE, (240, 240))
        return np.zeros(1)

    with pytest.raises(RuntimeError, match="exited with status 1"):
        parallel(sample, batch_size=1).run()
