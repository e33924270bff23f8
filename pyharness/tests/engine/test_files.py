"""A file that feedline writes is the old one or the new one, and whole."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedline import Pipeline, fn
from feedline._engine import files
from feedline._engine.files import rehearse, write_whole


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    return tmp_path / "old"


def run(code, *arguments, **options):
    """With the module alone, which needs only the standard library."""
    start = f"import os, runpy, sys; globals().update(runpy.run_path({files.__file__!r}))\n"
    return subprocess.run([sys.executable, "-S", "-c", start + code, *arguments], **options)


def test_a_kill_leaves_the_old_file(old):
    code = "with replacing(sys.argv[1]) as f: f.write(b'new'); f.flush(); os.kill(os.getpid(), 9)"
    assert run(code, old).returncode == -signal.SIGKILL
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("size", [200, 200_000], ids=["on flushing", "on writing"])
def test_a_full_disk_leaves_the_old_file_and_no_draft(old, size):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    done = run(f"{limit}; write_whole(sys.argv[1], bytes({size}))", old, capture_output=True)
    assert b"File too large" in done.stderr
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o750], ids=oct)
def test_permissions_are_kept(old, mode):
    old.chmod(mode)
    os.utime(old, (0, 0))
    write_whole(old, b"")
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"", mode)
    assert old.stat().st_mtime > 0


def test_a_new_file_has_the_usual_permissions_and_may_have_the_longest_name(old):
    new = old.with_name("n" * 255)
    write_whole(new, b"new")
    assert new.stat().st_mode == old.stat().st_mode


@pytest.mark.parametrize("target", ["old", "absent"])
def test_a_link_is_written_through(old, target):
    link = old.with_name("link")
    link.symlink_to(target)
    write_whole(link, b"new")
    assert link.is_symlink()
    assert old.with_name(target).read_bytes() == b"new"


def test_a_named_pipe_stays_one(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    rehearse(pipe)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_bytes)
        write_whole(pipe, b"new")
    assert read.result() == b"new"
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_is_added_to(old, name):
    code = "os.write(1, b' before '); write_whole(sys.argv[1], b'new'); os.write(1, b' after')"
    assert run(code, name, capture_output=True).stdout == b" before new after"
    with old.open("ab") as log:
        run(code, name, stdout=log, check=True)
    assert old.read_bytes() == b"old before new after"


def test_a_rehearsal_changes_nothing_and_its_error_names_the_file(old):
    rehearse(old)
    rehearse(old.with_name("new"))
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")
    with pytest.raises(FileNotFoundError, match="absent/new"):
        rehearse(old.parent / "absent/new")
    with pytest.raises(IsADirectoryError):
        rehearse(old.parent)


def test_a_checkpoint_is_written_in_this_way(old):
    old.chmod(0o600)
    (link := old.with_name("latest")).symlink_to(old)
    pipeline = Pipeline(batch_size=1, num_threads=1, enable_checkpointing=True)
    pipeline.set_outputs(fn.random.coin_flip())
    pipeline.build()
    assert pipeline.checkpoint(link) == old.read_bytes()
    assert stat.S_IMODE(old.stat().st_mode) == 0o600
