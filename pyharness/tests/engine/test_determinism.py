import hashlib
import subprocess

import numpy as np
import pytest
from pipelines import pipeline

from feedline import fn
from feedline._engine import native


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    subprocess.run([native.path("bin/feedline-photographs"), folder, "--count", "10"], check=True)
    return folder


def digest(jpegs, seed=1, **options):
    images = fn.random_resized_crop(fn.decoders.image(jpegs), size=64)
    output = fn.crop_mirror_normalize(images, mean=125, std=255, mirror=fn.random.coin_flip())
    pipe = pipeline(output, 7, seed=seed, **options)
    return hashlib.sha256(b"".join(pipe.run()[0].as_array().tobytes() for _ in range(3))).digest()


def test_a_reader_gives_the_same_bytes_for_any_threads_and_depth(photographs):
    jpegs, _ = fn.readers.file(file_root=photographs, random_shuffle=True)
    digests = {digest(jpegs, num_threads=n, prefetch_queue_depth=5 - n) for n in range(1, 5)}
    assert len(digests) == 1
    assert digest(jpegs, seed=2) not in digests


def test_a_source_gives_the_same_bytes_for_any_workers_depths_and_start_method(photographs):
    files = sorted(photographs.glob("*/*"))

    def run(workers, method):
        jpegs = fn.external_source(
            lambda info: np.fromfile(files[info.idx_in_epoch % len(files)], np.uint8),
            batch=False,
            parallel=True,
            prefetch_queue_depth=workers + 1,
        )
        return digest(
            jpegs, num_threads=workers or 1, py_num_workers=workers, py_start_method=method
        )

    settings = [(workers, "fork") for workers in range(5)] + [(1, "spawn"), (4, "spawn")]
    assert len({run(*setting) for setting in settings}) == 1
