"""The RN50 training work, in TurboLoader."""

import importlib.metadata
import itertools
import tarfile
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import turboloader

from .workload import CROP, SEED, Shard, Step, Workload

VERSION = importlib.metadata.version("turboloader")


def _batches(workload: Workload, device: int) -> Iterator[tuple[Any, Any]]:
    """Its fast path reads only tar files. This one has no name, so nothing is left behind."""
    images = Shard(workload, device).images
    labels = np.array([label for _, label in images])
    with tempfile.TemporaryFile() as file:
        with tarfile.open(
            fileobj=file, mode="w", dereference=True, format=tarfile.USTAR_FORMAT
        ) as tar:
            for number, (path, _) in enumerate(images):
                tar.add(path, f"{number:09}.jpg")
        file.flush()
        loader = turboloader.DataLoader(
            f"/proc/self/fd/{file.fileno()}",
            batch_size=workload.batch_size,
            num_workers=workload.threads,
            shuffle=True,
            seed=SEED,
            drop_last=True,
            prefetch_batches=workload.prefetch,
            transform=turboloader.ImageNetNormalize(),
            image_size=CROP,
            output_format="numpy_chw",
            train_aug=True,
            antialias=True,
        )
        yield None, None
        for epoch in itertools.count():
            loader.set_epoch(epoch)
            for batch, about in loader:
                yield batch, labels[about["indices"]]


def open_turboloader(workload: Workload) -> Iterator[Step]:
    loaders = [_batches(workload, device) for device in range(workload.devices)]
    for loader in loaders:
        next(loader)  # Making the tar file is not timed.
    return map(list, zip(*loaders, strict=True))
