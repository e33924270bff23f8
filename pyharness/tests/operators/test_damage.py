"""Whether a file is refused depends on the file alone."""

import os
import subprocess
import sys

import numpy as np
import pytest
from image_files import KINDS, saved
from one_batch import noise
from PIL import Image
from pipelines import pipeline

from feedline import fn
from feedline._engine import native

pytestmark = pytest.mark.filterwarnings("ignore:skipped ")

PHOTO = Image.fromarray(noise(40, 48)).resize((144, 120), Image.Resampling.BICUBIC)
GOOD_FILES = {kind: saved(PHOTO, kind) for kind in KINDS} | {
    "4:4:4": saved(PHOTO, "JPEG", subsampling=0, optimize=True),
    "4:2:2": saved(PHOTO, "JPEG", subsampling=1, quality=95),
    "restarts": saved(PHOTO, "JPEG", restart_marker_rows=1),
    "grey": saved(PHOTO.convert("L"), "JPEG"),
    "inks": saved(PHOTO.convert("CMYK"), "JPEG"),
    "progressive": saved(PHOTO, "JPEG", progressive=True),
    "under 2 KiB": saved(PHOTO.resize((48, 40)), "JPEG", quality=30),
    "LZW": saved(PHOTO, "TIFF", compression="tiff_lzw", strip_size=4096),
}


def corner(files, side, **arguments):
    return fn.decoders.image_slice(files, start=[0, 0], shape=[side] * 2, axes=[0, 1], **arguments)


CROPS = {
    "corner": lambda files: corner(files, 2),
    "nothing": lambda files: corner(files, 0),
    "random": fn.decoders.image_random_crop,
    "fused": lambda files: fn.random_resized_crop(fn.decoders.image(files), size=8),
    "mixed": lambda files: corner(files, 2, device="mixed"),
}


def damaged(file, random):
    """Some bytes past the header are zeroed, garbled or dropped."""
    start = random.integers(len(file) // 3, len(file) - 2)
    end = min(start + random.choice([1, 16, 256, 4096]), len(file) - 2)
    patch = [bytes(end - start), random.bytes(end - start), b""][random.integers(3)]
    return file[:start] + patch + file[end:]


def refused(graph, files):
    """For each file, whether it is skipped."""
    source = fn.external_source(lambda: [np.frombuffer(file, np.uint8) for file in files])
    pipe = pipeline(graph(source), len(files), 1, seed=1, on_error="skip", prefetch_queue_depth=1)
    pipe.run()
    rows = {int(each.file.split()[1]) for each in pipe.skipped()}
    return [row in rows for row in range(len(files))]


@pytest.mark.parametrize("kind", GOOD_FILES)
@pytest.mark.parametrize("crop", CROPS)
def test_a_crop_refuses_just_what_the_whole_decode_refuses(kind, crop, monkeypatch):
    backend = native.path("stand-in-driver/libstand_in_gpu.so")
    monkeypatch.setenv("FEEDLINE_GPU_BACKEND", str(backend))
    monkeypatch.delenv("FEEDLINE_DEVICE", raising=False)
    random = np.random.default_rng(list((kind + crop).encode()))
    files = [GOOD_FILES[kind]] + [damaged(GOOD_FILES[kind], random) for _ in range(60)]
    at_first_sight = refused(CROPS[crop], files)
    whole = refused(fn.decoders.image, files)
    assert at_first_sight == whole == refused(CROPS[crop], files)
    assert any(whole)
    assert not whole[0]


@pytest.mark.parametrize("kind", GOOD_FILES)
def test_a_damaged_header_is_the_samples_fault_under_any_crop(kind):
    random = np.random.default_rng(0)
    files = [bytearray(GOOD_FILES[kind]) for _ in range(90)]
    for file in files[1:]:
        file[random.integers(-100, 200)] = random.integers(256)
    whole = refused(fn.decoders.image, files)
    assert refused(CROPS["fused"], files) == whole
    assert any(whole)


def test_it_is_so_without_the_index():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    command += ["-k", "(corner or random) and (JPEG or 4:4:4 or grey or restarts)"]
    subprocess.run(command, check=True, env=os.environ | {"FEEDLINE_JPEG_INDEX_MB": "0"})
