"""Input past a limit is refused before memory is set aside: each case runs under a cap on it."""

import subprocess
import sys

import numpy as np
import pytest
from pipelines import pipeline

from feedline import fn

CAPPED = """
import resource, sys
import numpy as np, psutil
import feedline as dali
from feedline import fn

room = psutil.Process().memory_info().vms + 2**30
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
pipe = dali.Pipeline(1, 1, None)
try:
    pipe.set_outputs({graph})
    pipe.run()
except (RuntimeError, ValueError) as error:
    print(error)
"""


def refusal(graph, folder):
    command = [sys.executable, "-c", CAPPED.format(graph=graph)]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture
def folder(tmp_path):
    with (tmp_path / "archive.jpg").open("wb") as sparse:
        sparse.truncate(2**36)
    return tmp_path


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (
            "fn.readers.file(files=['archive.jpg'])[0]",
            "archive.jpg: a sample of 68719476736 bytes is over the limit of 4294967296",
        ),
        ("fn.readers.file(file_list='archive.jpg')[0]", "archive.jpg is not UTF-8 text"),
        (
            "fn.one_hot(fn.external_source(lambda: np.zeros((1, 1), int)), num_classes=2**31 - 1)",
            "`max_sample_bytes`",
        ),
        (
            "fn.pad(fn.external_source(lambda: np.zeros((1, 1, 1))), shape=[10**5, 10**5])",
            "`max_sample_bytes`",
        ),
        (
            "fn.resize(fn.external_source(lambda: np.zeros((1, 2, 2, 3), 'u1')), size=10**5)",
            "the limit is 268435456 pixels",
        ),
    ],
)
def test_the_default_limits(folder, graph, words):
    assert words in refusal(graph, folder)


@pytest.mark.parametrize("parallel", [False, True])
def test_a_sources_samples_have_the_limit_that_is_set(parallel):
    def sample(info):
        return np.zeros(100 + info.iteration, np.uint8)

    source = fn.external_source(sample, batch=False, parallel=parallel)
    pipe = pipeline(source, max_sample_bytes=100)
    assert pipe.run()[0].shape() == [(100,), (100,)]
    with pytest.raises(RuntimeError, match="101 bytes is over the limit of 100; raise"):
        pipe.run()


def test_so_have_fed_ones():
    pipe = pipeline(fn.external_source(name="x"), max_sample_bytes=100)
    with pytest.raises(RuntimeError, match="`max_sample_bytes`"):
        pipe.feed_input("x", np.zeros((2, 13)))
