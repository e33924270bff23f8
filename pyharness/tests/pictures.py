"""Images and image folders for the tests of compiled transforms and of the DataLoader."""

import numpy as np
from PIL import Image


def picture(width, height, seed=0, mode="RGB"):
    """Smooth in one half, with flat patches and full-range noise in the rest."""
    dice = np.random.default_rng(seed)
    coarse = Image.fromarray(dice.integers(20, 230, (4, 5, 3), np.uint8))
    pixels = np.array(coarse.resize((width, height), Image.Resampling.BICUBIC))
    rough = pixels[height // 2 :, width // 3 :]
    rough[...] = dice.integers(0, 256, rough.shape, np.uint8)
    pixels[: height // 4, : width // 4] = dice.integers(0, 256, 3, np.uint8)
    return Image.fromarray(pixels).convert(mode)


def image_folder(root, count, classes=3, suffix=".jpg"):
    for number in range(count):
        folder = root / f"class {number % classes} é"
        folder.mkdir(parents=True, exist_ok=True)
        picture(40 + 7 * number % 50, 70 - 5 * number % 30, number).save(
            folder / f"{number:03}{suffix}", quality=95
        )
    return root


def coordinates(width, height):
    """An image whose red is its column and whose green its row."""
    x, y = np.meshgrid(np.arange(width), np.arange(height))
    return Image.fromarray(np.stack([x, y, 0 * x], axis=-1).astype(np.uint8))


def engine_only_folder(root):
    """An ImageFolder whose labels are its indices. Pillow can open no file afterwards."""
    from torchvision import datasets, transforms

    steps = [transforms.RandomResizedCrop(8), transforms.ToTensor()]
    dataset = datasets.ImageFolder(root, transforms.Compose(steps))
    dataset.samples = [(path, index) for index, (path, _) in enumerate(dataset.samples)]
    Image.open = None
    return dataset
