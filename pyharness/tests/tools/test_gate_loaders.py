"""`feedline bench gate` on PyTorch DataLoaders. Verdicts are tested on counts, never on times."""

import gc
import os
import shutil
import subprocess
import sys
from itertools import islice

import pytest
import torch
from torch.utils.data import DataLoader

from feedline._tools.common.errors import CommandError
from feedline._tools.gate import data_loader, subject

LOADERS = """
import os, random
import numpy as np, torch
from torch.utils.data import DataLoader, get_worker_info

ON_IMPORT = torch.rand(1).item()

class Sums:
    def __len__(self):
        return 5

    def __getitem__(self, index):
        assert get_worker_info()
        total = sum(range(int(os.environ.get("WORK", 50_000))))
        return {"name": "a", "x": [total, index, random.random(), np.random.rand(), torch.rand(1)]}

class Logged(DataLoader):
    def __iter__(self):
        for batch in super().__iter__():
            with open(os.environ["LOG"], "a") as log:
                print(ON_IMPORT, batch, file=log)
            yield batch

def logged():
    generator = torch.Generator()
    generator.seed()
    return Logged(Sums(), 2, shuffle=True, num_workers=2, generator=generator, timeout=1e-9)

def summing():
    return DataLoader(Sums(), 2, shuffle=True, num_workers=2)
"""


@pytest.fixture(autouse=True)
def thawed():
    yield
    gc.unfreeze()


def test_a_subclass_keeps_its_workers_across_epochs_and_repeats_its_batches(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(LOADERS)
    [case] = subject.cases_of(f"{tmp_path}/mine.py:logged", [])
    for log in "ab":
        monkeypatch.setenv("LOG", str(tmp_path / log))
        with subject.started(case) as running:
            pids = running.pids()
            assert (len(pids), running.prefetch) == (3, 4)
            assert running.run(6).samples == 10
            assert running.pids() == pids
    assert (tmp_path / "a").read_text().count("name") == 7
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()


@pytest.mark.parametrize(
    ("options", "sizes"),
    [({"batch_size": None}, [1, 1, 1]), ({"batch_sampler": [[0], [1, 2]]}, [1, 2, 1])],
)
def test_samples_are_counted_without_a_batch_size(options, sizes):
    loader = DataLoader(torch.zeros(3, 7), **options)
    assert list(islice(data_loader.batch_sizes(loader, "it"), 3)) == sizes


class Restarting(DataLoader):
    def __iter__(self):
        yield from DataLoader(self.dataset, num_workers=1)


@pytest.mark.parametrize(
    ("loader", "words"),
    [
        (DataLoader([1], 2, drop_last=True), "ran out of batches"),
        (Restarting([1]), "starts new processes in each epoch"),
    ],
)
def test_what_cannot_be_measured_is_refused(loader, words):
    with pytest.raises(CommandError, match=words):
        list(islice(data_loader.batch_sizes(loader, "it"), 3))


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("valgrind"), reason="ci/setup installs it")
def test_a_tenth_more_work_in_a_data_set_fails_and_none_passes(tmp_path):
    def gate(*arguments, **environment):
        command = [sys.executable, "-m", "feedline", "bench", "gate", "mine.py:summing", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | environment).returncode

    (tmp_path / "mine.py").write_text(LOADERS)
    assert [gate("--record", "--only=instructions"), gate(), gate(WORK="55000")] == [0, 0, 1]
