"""`feedline preview` reads a PyTorch DataLoader's batch, however it is collated."""

import subprocess
import sys
from collections import UserDict, namedtuple
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, Subset, default_collate

from feedline._tools.common.data_loaders import samples_in
from feedline._tools.common.errors import CommandError
from feedline._tools.preview.batch import first_batch
from feedline._tools.preview.outputs import Choices, Tile, interpret
from feedline._tools.preview.sheet import as_png

# Dull and tinted, so that stretching them from black to white would show.
IMAGES = np.random.default_rng(0).integers(
    [130, 120, 110], [250, 160, 140], (5, 10, 20, 3), np.uint8
)
IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
Pair = namedtuple("Pair", "image label")


def chw(n):
    return torch.from_numpy(IMAGES[n]).permute(2, 0, 1) / 255


def pillow(n):
    return Image.fromarray(IMAGES[n])


def normalised(n, mean, std):
    return (chw(n) - torch.tensor(mean)[:, None, None]) / torch.tensor(std)[:, None, None]


def zipped(samples):
    return tuple(zip(*samples, strict=True))


def read(loader, **options):
    choices = Choices(**dict.fromkeys(Choices.__annotations__) | options)
    return interpret(first_batch(loader), choices)[0]


@pytest.mark.parametrize("batch_size", [1, 2, 3, 4, 8])
@pytest.mark.parametrize(
    ("sample", "collate", "caption"),
    [
        (chw, None, ""),
        (chw, list, ""),
        (pillow, list, ""),
        (lambda n: (IMAGES[n], n), None, "0"),
        (lambda n: Pair(chw(n), "a cat"), None, "a cat"),
        (lambda n: (pillow(n), Path("a é.JPG")), zipped, "a é.JPG"),
        (lambda n: (pillow(n), n), list, "0"),
        (lambda n: {"x": {"y": chw(n)}, "about": {"id": "cat", "n": n}}, None, "cat | 0"),
        (lambda n: {"mask": chw(n)[:1], "image": chw(n), "nothing": None}, list, ""),
        (lambda n: {"pixel_values": chw(n)}, lambda s: UserDict(default_collate(s)), ""),
        (chw, lambda s: SimpleNamespace(epoch=torch.tensor(1), x=torch.stack(s)), ""),
        (lambda n: normalised(n, *IMAGENET).requires_grad_(), None, ""),
        (lambda n: normalised(n, [0.5], [0.5]), list, ""),
    ],
)
def test_images_and_captions_come_back_as_they_were(sample, collate, caption, batch_size):
    loader = DataLoader([sample(n) for n in range(5)], batch_size, collate_fn=collate)
    tiles = read(loader)
    np.testing.assert_array_equal([tile.pixels for tile in tiles], IMAGES[:batch_size])
    assert tiles[0].caption == caption
    assert samples_in(next(iter(loader)), batch_size) == len(tiles)


def test_a_transform_tells_the_mean_and_deviation():
    class Data(list):
        transform = SimpleNamespace(
            transforms=[len, SimpleNamespace(mean=[0.6, 0.1, 0.3], std=[0.2])]
        )

    data = Data(normalised(n, [0.6, 0.1, 0.3], [0.2]).bfloat16() for n in range(2))
    tiles = read(DataLoader(Subset(data, [0, 1]), 2))
    np.testing.assert_allclose([tile.pixels.astype(int) for tile in tiles], IMAGES[:2], atol=1)


def test_an_unknown_normalisation_is_stretched():
    [tile] = read(DataLoader([normalised(0, [0.61], [0.21])]))
    assert tile.pixels.min((0, 1)).tolist() == [0, 0, 0]
    assert tile.pixels.max((0, 1)).tolist() == [255, 255, 255]


@pytest.mark.parametrize("collate", [zipped, list])
@pytest.mark.parametrize(
    "target",
    [
        lambda boxes: {
            "boxes": torch.tensor(boxes).reshape(-1, 4),
            "labels": torch.full([len(boxes)], 7),
            "area": torch.ones(len(boxes)),
        },
        lambda boxes: [{"bbox": box, "category_id": 7, "area": 1} for box in boxes],
    ],
    ids=["torchvision", "coco"],
)
def test_boxes_are_drawn_from_a_target_for_each_image(target, collate):
    data = [(chw(0), target([])), (chw(1)[:, :5], target([[10.0, 0, 20, 5]]))]
    tiles = read(DataLoader(data, 2, collate_fn=collate))
    assert [tile.objects for tile in tiles] == [[], [([0.5, 0, 1, 1], 7)]]


@pytest.mark.parametrize("batch_size", [2, 8])
def test_zipped_images_and_masks_are_two_outputs(batch_size):
    loader = DataLoader([(pillow(n), pillow(4)) for n in range(2)], batch_size, collate_fn=zipped)
    np.testing.assert_array_equal([t.pixels for t in read(loader, images="0")], IMAGES[:2])


def test_two_views_are_not_taken_for_two_samples():
    loader = DataLoader([([chw(n), chw(n + 2)], n) for n in range(2)], 2)
    with pytest.raises(CommandError, match=r"outputs 0\.0 and 0\.1 may each be the images"):
        read(loader)
    np.testing.assert_array_equal([t.pixels for t in read(loader, images="0.1")], IMAGES[2:4])


@pytest.mark.parametrize(
    "items",
    [[(chw(n), n) for n in range(5)], [(IMAGES, np.arange(5))] * 2],
    ids=["samples", "batches"],
)
def test_a_loader_that_does_no_batching_gives_samples_or_batches(items):
    tiles = read(DataLoader(items, None))
    np.testing.assert_array_equal([tile.pixels for tile in tiles], IMAGES)
    assert [tile.caption for tile in tiles] == list("01234")


def test_any_caption_stays_above_its_own_image(tmp_path):
    def sheet(caption):
        (tmp_path / "sheet.png").write_bytes(as_png([Tile(IMAGES[0], caption), Tile(IMAGES[1])]))
        return np.asarray(Image.open(tmp_path / "sheet.png"))

    rows, columns, _ = np.nonzero(sheet("a\nlong \udce9 é " * 100) != sheet(""))
    assert rows.max() < 26
    assert columns.max() < 330


def test_the_command_uses_a_subclass_with_its_workers(tmp_path):
    (tmp_path / "mine.py").write_text(
        """
import torch
from torch.utils.data import DataLoader

class Named(DataLoader):
    def __iter__(self):
        return ({"image": batch, "name": ["a"] * len(batch)} for batch in super().__iter__())

def make(rank, world_size, batch_size):
    return Named(torch.rand(20, 3, 8, 8), batch_size, num_workers=1)
"""
    )
    command = [sys.executable, "-m", "feedline", "preview", "mine.py:make"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "16 images from output image, captions from output name." in done.stdout
