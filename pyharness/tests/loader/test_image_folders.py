"""An ImageFolder runs on the engine's threads, and gives what it gives under PyTorch."""

import itertools
import shutil
from pathlib import Path

import pytest
import torch
from data_sets import assert_same
from pictures import image_folder, picture
from PIL import Image
from torch.utils import data
from torchvision import transforms as T
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import feedline
from feedline import DataLoader, Order

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")
VALIDATION = T.Compose([T.Resize(32), T.CenterCrop(28), T.ToTensor(), T.Normalize(0.5, 0.2)])
SQUASHED = v2.Compose([v2.Resize((28, 28)), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
TRAINING = T.Compose([T.RandomResizedCrop(16), T.RandAugment(), T.ToTensor(), T.RandomErasing()])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return image_folder(tmp_path_factory.mktemp("folder"), 22)


@pytest.fixture
def own_root(root, tmp_path):
    return shutil.copytree(root, tmp_path / "copy")


def without_python(loader, monkeypatch):
    """Its batches, with Pillow and worker processes out of reach."""
    with monkeypatch.context() as patch:
        patch.delattr(Image, "open")
        patch.delattr("os.fork")
        patch.delattr(feedline.compile(VALIDATION).__class__, "load")
        return list(loader)


class Relabelled(ImageFolder):
    def find_classes(self, directory):
        names, numbers = super().find_classes(directory)
        return names, {name: 7 * number for name, number in numbers.items()}


NATIVE = {
    "folder": lambda root: ImageFolder(root, VALIDATION),
    "compiled": lambda root: ImageFolder(root, feedline.compile(VALIDATION)),
    "subclass": lambda root: Relabelled(root, SQUASHED),
    "split": lambda root: data.random_split(ImageFolder(root, VALIDATION), [15, 7])[0],
    "nested": lambda root: data.Subset(
        data.ConcatDataset(
            [
                ImageFolder(root, VALIDATION),
                data.Subset(Relabelled(root, SQUASHED), torch.arange(5)),
            ]
        ),
        [-1, 3, 22, 21, 24, 0, 3],
    ),
}


@pytest.mark.parametrize("workers", [0, 3])
@pytest.mark.parametrize("name", NATIVE)
def test_the_engine_alone_makes_pytorchs_batches(root, name, workers, monkeypatch):
    dataset = NATIVE[name](root)
    torch.manual_seed(0)
    expected = list(data.DataLoader(dataset, 4, shuffle=True))
    torch.manual_seed(0)
    loader = DataLoader(dataset, 4, shuffle=True, num_workers=workers)
    assert f"wholly on {workers or 1} engine thread" in loader.explain()
    batches = without_python(loader, monkeypatch)
    assert_same(batches, expected)
    assert (batches[0][1].dtype, batches[0][1].shape) == (torch.int64, (4,))


class Mirrored(ImageFolder):
    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return image.flip(2), label


class Rotated(ImageFolder):
    loader = property(lambda self: lambda path: Image.open(path).rotate(180), lambda self, _: None)


class Reversed(data.Subset):
    def __getitems__(self, indices):
        return super().__getitems__(indices[::-1])


def change_transform(worker):
    data.get_worker_info().dataset.transform = SQUASHED


@pytest.mark.parametrize(
    ("make", "arguments", "reason"),
    [
        (lambda r: Mirrored(r, VALIDATION), {}, "Mirrored loads its samples in a way of its own"),
        (lambda r: Rotated(r, VALIDATION), {}, "Rotated loads its samples"),
        (lambda r: Reversed(ImageFolder(r, VALIDATION), range(9)), {}, "Reversed loads"),
        (lambda r: ImageFolder(r, VALIDATION, loader=Rotated(r).loader), {}, "`loader` of its own"),
        (lambda r: ImageFolder(r, VALIDATION, float), {}, "`target_transform`"),
        (lambda r: ImageFolder(r, T.Compose([VALIDATION, torch.abs])), {}, "In Python: abs"),
        (lambda r: ImageFolder(r, VALIDATION) + Mirrored(r, VALIDATION), {}, "Mirrored loads"),
        (NATIVE["folder"], {"collate_fn": list}, "`collate_fn`"),
        (NATIVE["folder"], {"batch_size": None}, "does not batch"),
        (NATIVE["folder"], {"worker_init_fn": change_transform}, "`worker_init_fn`"),
    ],
)
def test_anything_else_runs_in_workers_and_is_explained(root, make, arguments, reason):
    arguments = {"batch_size": 4, "num_workers": 2} | arguments
    loader = DataLoader(make(root), **arguments)
    assert loader.explain().startswith("Batches are made in 2 worker process(es), because")
    assert reason in loader.explain()
    assert_same(list(loader), list(data.DataLoader(make(root), **arguments)))


def test_workers_use_the_compiled_transform_too(root, monkeypatch):
    loader = DataLoader(ImageFolder(root, VALIDATION, float), 4, num_workers=1)
    monkeypatch.delattr(Image, "open")
    assert len(list(loader)) == 6


@pytest.mark.parametrize("how", [{"shuffle": True}, {"order": Order()}])
def test_draws_are_new_each_time_and_the_same_wherever_they_are_made(root, how):
    def two_epochs(**arguments):
        torch.manual_seed(0)
        loader = DataLoader(
            data.Subset(ImageFolder(root, TRAINING), [3] * 9), 4, **how, **arguments
        )
        return torch.cat([images for _ in range(2) for images, _ in loader])

    expected = two_epochs()
    assert len(expected.unique(dim=0)) == 18
    assert two_epochs(num_workers=3).equal(expected)
    for workers in 0, 2:
        assert two_epochs(num_workers=workers, collate_fn=lambda s: data.default_collate(s)).equal(
            expected
        )


def test_it_resumes_after_loops_that_were_left(root):
    loader = DataLoader(ImageFolder(root, TRAINING), 3, num_workers=2, order=Order())
    next(iter(loader))
    loop = iter(loader)
    list(itertools.islice(loop, 3))
    state, rest = loader.state_dict(), list(loop)
    list(loader)
    loader.load_state_dict(state)
    assert_same(list(loader), rest)


def test_changes_between_epochs_are_followed(root):
    dataset = ImageFolder(root, T.Compose([T.Resize((8, 8)), T.ToTensor()]))
    loader = DataLoader(dataset, 22)
    list(loader)
    dataset.transform.transforms[0].size = (9, 9)
    dataset.samples = dataset.samples[:5]
    assert [images.shape for images, _ in loader] == [(5, 3, 9, 9)]


def test_pillow_reads_the_files_that_the_engine_leaves_to_it(own_root):
    dataset = ImageFolder(own_root, VALIDATION)
    for index, kind in (1, "JPEG2000"), (6, "TIFF"), (7, "PNG"):
        picture(50, 40).save(dataset.samples[index][0], kind)
    assert "wholly" in DataLoader(dataset, 4).explain()
    assert_same(list(DataLoader(dataset, 4)), list(data.DataLoader(dataset, 4)))


def test_a_folder_of_such_files_goes_to_workers(tmp_path):
    dataset = ImageFolder(image_folder(tmp_path, 3, suffix=".ppm"), VALIDATION)
    assert "left to Pillow" in DataLoader(dataset, 2, num_workers=1).explain()


@pytest.fixture
def damaged(own_root):
    dataset = ImageFolder(own_root, VALIDATION)
    cut, missing = (Path(dataset.samples[index][0]) for index in (5, 9))
    cut.write_bytes(cut.read_bytes()[:900])
    missing.unlink()
    return dataset


def test_bad_files_raise_in_their_turn(damaged):
    loop = iter(DataLoader(damaged, 4, num_workers=2))
    next(loop)
    with pytest.raises(OSError, match="truncated") as raised:
        next(loop)
    assert Path(damaged.samples[5][0]).name in raised.value.__notes__[0]
    with pytest.raises(FileNotFoundError):
        next(loop)
    assert len(list(loop)) == 3


@pytest.mark.filterwarnings("ignore:skipped")
def test_bad_files_are_skipped_by_name(damaged):
    loader = DataLoader(damaged, 4, num_workers=2, on_error="skip")
    good = [damaged[index][0] for index in range(22) if index not in (5, 9)]
    assert torch.cat([images for images, _ in loader]).equal(torch.stack(good))
    assert [each.file for each in loader.skipped()] == [damaged.samples[i][0] for i in (5, 9)]


def test_unequal_sizes_and_wrong_indices_raise_as_under_pytorch(root):
    with pytest.raises(RuntimeError, match="stack expects each tensor to be equal size"):
        list(DataLoader(ImageFolder(root, T.ToTensor()), 4))
    loop = iter(DataLoader(ImageFolder(root, VALIDATION), sampler=[0, 99, 1]))
    next(loop)
    with pytest.raises(IndexError):
        next(loop)
    assert len(list(loop)) == 1
