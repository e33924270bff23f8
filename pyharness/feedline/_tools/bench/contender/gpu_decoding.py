"""torchvision's batched GPU decoder, fed by DataLoader workers."""

import io
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2

from .workload import CROP

_CROPPING = v2.RandomResizedCrop(CROP)


class Files(NamedTuple):
    """A batch as a worker sends it. Its JPEGs come first."""

    # End to end, as each tensor sent costs a segment of shared memory.
    jpegs: Any
    sizes: Any
    # Already decoded, as nvJPEG would refuse them.
    others: list[Any]
    # Top, left, height and width.
    windows: Any
    labels: Any


def read_files(items: Sequence[tuple[str, int]]) -> Files:
    """Also draws the crops, from the headers, which spares the one thread that feeds the GPU."""
    jpegs, others = [], []
    for path, label in items:
        data = Path(path).read_bytes()
        with Image.open(io.BytesIO(data)) as image:
            window = _CROPPING.get_params(image, _CROPPING.scale, _CROPPING.ratio)
            if image.format == "JPEG" and image.mode in ("RGB", "L"):
                jpegs.append((data, window, label))
            else:
                others.append((v2.functional.pil_to_tensor(image.convert("RGB")), window, label))
    joined = bytearray().join(data for data, _, _ in jpegs)
    _, windows, labels = zip(*jpegs, *others, strict=True)
    return Files(
        jpegs=torch.frombuffer(joined, dtype=torch.uint8) if jpegs else None,
        sizes=torch.tensor([len(data) for data, _, _ in jpegs]),
        others=[pixels for pixels, _, _ in others],
        windows=torch.tensor(windows),
        labels=torch.tensor(labels),
    )


def augmented(batches: Iterable[Files], device: Any) -> Iterator[tuple[Any, Any]]:
    """Cropped, resized and mirrored float batches on `device`, from an endless loader."""
    remaining = iter(batches)

    def decode_next() -> tuple[Files, list[Any]]:
        files = next(remaining)
        return files, _decode(files, device)

    # Decoding blocks its caller, so the next batch's overlaps the launches of this one's kernels.
    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(decode_next)
        while True:
            files, images = coming.result()
            coming = decoder.submit(decode_next)
            yield _augment(images, files.windows.tolist()), files.labels


def _decode(files: Files, device: Any) -> list[Any]:
    images = []
    if files.jpegs is not None:
        encoded = list(files.jpegs.split(files.sizes.tolist()))
        images = torchvision.io.decode_jpeg(encoded, mode="RGB", device=device)
    return images + [image.to(device, non_blocking=True) for image in files.others]


def _augment(images: list[Any], windows: list[list[int]]) -> Any:
    # What v2's resized_crop does on a GPU, without its dispatch and its rounding back to bytes.
    batch = torch.cat(
        [
            torch.nn.functional.interpolate(
                image[None, :, top : top + height, left : left + width].float(),
                size=(CROP, CROP),
                mode="bilinear",
                antialias=True,
            )
            for image, (top, left, height, width) in zip(images, windows, strict=True)
        ]
    )
    mirrored = torch.rand(len(batch), 1, 1, 1, device=batch.device) < 0.5
    return torch.where(mirrored, batch.flip(-1), batch).contiguous()
