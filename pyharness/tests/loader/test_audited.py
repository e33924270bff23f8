"""The auditor sees into feedline.DataLoader as it does into PyTorch's."""

import json

import numpy as np
import pytest
import torch
from data_sets import Calling, Plain
from pictures import image_folder
from torch.utils.data import DistributedSampler
from torchvision import datasets, transforms

import feedline
from feedline import DataLoader, Order

pytestmark = pytest.mark.filterwarnings("ignore:skipped")


def recorded_ids(folder):
    [history] = folder.rglob("*.jsonl")
    events = map(json.loads, history.read_text().splitlines())
    return [batch["ids"] for event in events for batch in event.get("batches", ())]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_history_has_the_samples_that_were_delivered(workers, tmp_path):
    dataset = Calling(6, lambda index: 60 // (index - 2))
    loader = DataLoader(dataset, 2, num_workers=workers, on_error="skip")
    assert [batch.tolist() for batch in feedline.record(loader, tmp_path)] == [
        [-30, -60],
        [60],
        [30, 20],
    ]
    assert recorded_ids(tmp_path) == [[0, 1], [3], [4, 5]]


def test_so_has_that_of_the_engines_threads(tmp_path):
    steps = transforms.Compose([transforms.RandomCrop(8), transforms.ToTensor()])
    dataset = datasets.ImageFolder(image_folder(tmp_path / "images", 5), steps)
    loader = DataLoader(dataset, 2, sampler=[4, 2, 0])
    assert all(
        type(images) is torch.Tensor for images, _ in feedline.record(loader, tmp_path / "h")
    )
    assert recorded_ids(tmp_path / "h") == [[4, 2], [0]]


class HoldsAGenerator(Plain):
    def __init__(self):
        super().__init__(40)
        self.dice = np.random.default_rng(0)

    def __getitem__(self, index):
        return index, self.dice.random()


def ordered(rank, world_size):
    return DataLoader(Plain(41), 4, num_workers=1, order=Order())


def never_told_the_epoch(rank, world_size):
    return DataLoader(Plain(41), 4, sampler=DistributedSampler(range(41), world_size, rank))


def cloned():
    return DataLoader(HoldsAGenerator(), 4, num_workers=2)


def test_an_audit_passes_an_order_and_names_faults_that_the_loader_cannot_mend():
    feedline.assert_audit_passes(ordered, ranks=2)
    with pytest.raises(AssertionError, match="frozen-shuffle"):
        feedline.assert_audit_passes(never_told_the_epoch, ranks=2)
    with pytest.raises(AssertionError, match="cloned"):
        feedline.assert_audit_passes(cloned, ranks=1)
