"""The RN50 training work, as PyTorch DataLoader set-ups."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2

from .gpu_decoding import augmented, read_files
from .workload import CROP, MEAN, SEED, STD, Shard, Step, Workload

VERSION = f"{torch.__version__}, torchvision {torchvision.__version__}"


def _normalize(images: Any) -> Any:
    return images.to(torch.float32).sub_(MEAN).div_(STD)


class Images:
    """Indexed by path and label, so that the order is the sampler's affair alone."""

    def __init__(self, setup: str) -> None:
        self._setup = setup
        self._crop = v2.RandomResizedCrop(CROP)
        self._mirror = v2.RandomHorizontalFlip()

    def __getitem__(self, item: tuple[str, int]) -> tuple[Any, int]:
        path, label = item
        if self._setup.startswith("pillow"):
            with Image.open(path) as file:
                rgb = file if file.mode == "RGB" else file.convert("RGB")
                image = v2.functional.pil_to_tensor(self._crop(rgb))
        else:
            image = self._crop(torchvision.io.decode_image(path, mode="RGB"))
        # The remaining steps are three times as fast on planar bytes as on interleaved ones.
        image = self._mirror(image.contiguous())
        return image if self._setup.endswith("_uint8") else _normalize(image), label


class _Paths:
    """Leaves the reading to the collate function, which sees the whole batch."""

    def __getitem__(self, item: tuple[str, int]) -> tuple[str, int]:
        return item


def endless_sampler(workload: Workload, device: int) -> Iterator[tuple[str, int]]:
    # Endless, so that the workers persist and, like a file reader, never drain between epochs.
    shard = Shard(workload, device)
    for epoch in itertools.count():
        for position in range(workload.iterations * workload.batch_size):
            yield shard.at(epoch, position)


def open_dataloaders(setup: str, workload: Workload) -> Iterator[Step]:
    if workload.device == "cuda" and not torch.cuda.is_available():
        raise RuntimeError(
            f"torch {torch.__version__} cannot use the GPU; give --python an interpreter whose "
            "torch can"
        )
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # The workers already fill the cores.
    loaders = [_batches(setup, workload, device) for device in range(workload.devices)]
    return map(list, zip(*loaders, strict=True))


def _batches(setup: str, workload: Workload, device: int) -> Iterator[tuple[Any, Any]]:
    on_gpu = workload.device == "cuda"
    target = torch.device("cuda", device) if on_gpu else torch.device("cpu")
    encoded = setup == "nvjpeg"
    loader = torch.utils.data.DataLoader(
        _Paths() if encoded else Images(setup),
        collate_fn=read_files if encoded else None,
        batch_size=workload.batch_size,
        sampler=endless_sampler(workload, device),
        num_workers=max(workload.threads, workload.workers),
        prefetch_factor=workload.prefetch,
        multiprocessing_context=workload.start_method,
        pin_memory=on_gpu,
    )
    for batch in augmented(loader, target) if encoded else loader:
        images, labels = (each.to(target, non_blocking=True) for each in batch)
        yield _normalize(images) if encoded or images.dtype == torch.uint8 else images, labels
