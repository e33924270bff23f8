"""Input past a limit is refused before memory is set aside: each case runs under a cap on it."""

import functools
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from image_files import PICTURE, png, png_chunk, saved, tiled_tiff
from one_batch import noise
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
peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
assert int(peak) < 500_000, peak + " kB"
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


def patched(file, at, layout, *values):
    return file[:at] + struct.pack(layout, *values) + file[at + struct.calcsize(layout) :]


@functools.cache
def bombs():
    """Small files that ask for gigabytes or for minutes, and what is said of each."""
    side, too_many = 60000, "60000x60000, over the limit of 268435456 pixels"
    jpeg = saved(PICTURE, "JPEG", progressive=True)
    webp = saved(PICTURE, "WEBP", save_all=True, append_images=[PICTURE.rotate(90)])
    first_scan = jpeg[jpeg.index(b"\xff\xda") : jpeg.index(b"\xff\xc4", jpeg.index(b"\xff\xda"))]
    text = png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(7_000_000)))
    return {
        "jpeg": (patched(jpeg, jpeg.index(b"\xff\xc2") + 5, ">HH", side, side), too_many),
        "png": (png(noise(1, 1), 2, 8, size=(side, side)), too_many),
        "webp": (patched(webp, 24, "<HxHx", side - 1, side - 1), too_many),
        "bmp": (patched(saved(PICTURE, "BMP"), 18, "<ii", side, -side), too_many),
        "gif": (patched(saved(PICTURE, "GIF"), 6, "<HH", side, side), too_many),
        "pnm": (b"P4 60000 60000\n", too_many),
        "tiff": (
            tiled_tiff(noise(1, 1), tags={256: side, 257: side, 322: side, 323: side}),
            too_many,
        ),
        "tiles": (tiled_tiff(noise(1, 1), tags={322: side, 323: side}), "tiles are 60000x60000"),
        "scans": (
            jpeg.replace(first_scan, patched(first_scan, 13, "B", 0) * 1000),
            "more than 200 scans",
        ),
        "text": (png(noise(1, 1), 2, 8, chunks=text * 300), None),
    }


@pytest.mark.parametrize("name", bombs())
def test_an_image_that_asks_for_too_much(tmp_path, name):
    file, words = bombs()[name]
    (tmp_path / name).write_bytes(file)
    said = refusal(f"fn.decoders.image(fn.readers.file(files=['{name}'])[0])", tmp_path)
    assert words in said if words else not said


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


@pytest.mark.parametrize(
    "name", ["batch_size", "num_threads", "prefetch_queue_depth", "py_num_workers"]
)
def test_an_absurd_setting_is_refused_at_once(name):
    with pytest.raises(ValueError, match=f"{name.removeprefix('py_')}` must be at most"):
        pipeline(fn.random.uniform(), **{name: 10**9}).build()


@pytest.mark.parametrize("name", ["prefetch_queue_depth", "num_outputs"])
def test_an_absurd_setting_of_a_source_is_refused_at_once(name):
    with pytest.raises(ValueError, match=f"`{name}` must be (at most|below)"):
        fn.external_source(lambda step: [], parallel=True, **{name: 10**9})
