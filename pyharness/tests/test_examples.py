"""The examples deliver what they say, on images whose objects can be found by their colour."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from dali_oracle import PEERS
from pictures import picture
from PIL import Image

TESTS = Path(__file__).parent
IDS = [100 + 7 * index for index in range(11)]
# Each image's objects, as class and relative corners. Class 1 is red, and class 2 green.
SCENES = [[], [], [(1, [0.1, 0.2, 0.4, 0.7])], [(2, [0.5, 0.1, 0.9, 0.4]), (1, [0.1, 0.5, 0.5, 1])]]
OBJECTS = {image_id: SCENES[index % 4] for index, image_id in enumerate(IDS)}
SIZES = {image_id: (300 + 10 * index, 240) for index, image_id in enumerate(IDS)}
WITH_OBJECTS = [image_id for image_id in IDS if OBJECTS[image_id]]


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coco")
    images, annotations = [], []
    for image_id, (width, height) in SIZES.items():
        image = Image.new("RGB", (width, height), (0, 0, 200))
        for label, corners in OBJECTS[image_id]:
            left, top, right, bottom = (round(x) for x in np.multiply(corners, image.size * 2))
            image.paste((200, 0, 0) if label == 1 else (0, 200, 0), (left, top, right, bottom))
            box = [left, top, right - left, bottom - top]
            annotations.append({"image_id": image_id, "category_id": label, "bbox": box})
        name = f"{image_id}.jpg"
        image.save(folder / name, quality=95, subsampling=0)
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
    content = {"images": images, "annotations": annotations, "categories": [{"id": 1}, {"id": 2}]}
    (folder / "instances.json").write_text(json.dumps(content))
    return folder, folder / "instances.json"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(TESTS.parent / "examples")
    monkeypatch.setenv("FEEDLINE_DEVICE", "cpu")
    monkeypatch.delenv("RANK", raising=False)
    monkeypatch.delenv("WORLD_SIZE", raising=False)
    return importlib.import_module


@pytest.fixture
def run_main(example, monkeypatch, capsys):
    def run(name, *arguments, rank=None):
        """`rank` is one of two, as torchrun would announce it."""
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        if rank is not None:
            monkeypatch.setenv("RANK", str(rank))
            monkeypatch.setenv("WORLD_SIZE", "2")
        example(name).main()
        return capsys.readouterr().out.splitlines()

    return run


def assert_box_shows(image, corners, label):
    """Its own colour leads all over the box, but for a blurred edge."""
    left, top, right, bottom = np.rint(corners).astype(int)
    inside = np.asarray(image)[:, top + 10 : bottom - 10, left + 10 : right - 10]
    assert inside.size
    assert (inside.argmax(0) == label - 1).all()


def test_ssd_targets_decode_to_the_objects_in_the_augmented_images(example, coco):
    ssd = example("ssd_training")
    anchors = ssd.anchors()
    loader = ssd.loader_for_devices(*coco, batch_size=4, devices=2)
    for _ in range(4):
        batches = [batch for step in loader for batch in step]
        assert sum(batch["valid"].sum() for batch in batches) == len(WITH_OBJECTS)
        for batch in batches:
            shapes = [batch[name].shape for name in ssd.OUTPUTS]
            assert shapes == [(2, 3, 300, 300), (2, 8732, 4), (2, 8732)]
            for image, offsets, classes in zip(
                *(batch[k].numpy() for k in ssd.OUTPUTS), strict=True
            ):
                assert classes.any()
                for row in classes.nonzero()[0]:
                    shift, growth = np.split(offsets[row] * ssd.STDS, 2)
                    centre = anchors[row, :2] + shift * anchors[row, 2:]
                    half = anchors[row, 2:] * np.exp(growth) / 2
                    assert_box_shows(image, [*(centre - half), *(centre + half)], classes[row])


def test_ssd_ranks_take_equal_steps(example, run_main, coco):
    for rank in range(2):
        assert len(run_main("ssd_training", *coco, "--batch-size=2", rank=rank)) == 2
        loader = example("ssd_training").loader_for_rank(*coco, batch_size=2)
        epochs = [[len(batch["images"]) for (batch,) in loader] for _ in range(3)]
        assert epochs == [[[1, 1], [1, 2]][rank]] * 3


@pytest.mark.parametrize(("batch_size", "devices"), [(2, 1), (3, 3), (5, 2), (16, 2)])
def test_validation_gives_each_image_once_with_its_own_boxes(example, coco, batch_size, devices):
    loader = example("ssd_validation").ValidationLoader(*coco, batch_size, devices)
    for _ in range(2):
        steps = list(loader)
        assert len(steps) == len(loader)
        batches = [step[device] for step in steps for device in range(devices)]
        assert [image_id for batch in batches for image_id in batch.ids.tolist()] == IDS
        for batch in batches:
            scenes = [OBJECTS[image_id] for image_id in batch.ids.tolist()]
            wanted = np.tile([0.0, 0, 0, 0, -1], (len(scenes), max([1, *map(len, scenes)]), 1))
            for row, (image, scene) in enumerate(zip(batch.images, scenes, strict=True)):
                for column, (label, corners) in enumerate(scene):
                    wanted[row, column] = [*np.multiply(corners, 300), label]
                    assert_box_shows(image, wanted[row, column, :4], label)
            np.testing.assert_allclose(batch.objects.double(), wanted, atol=1e-3, strict=True)


def test_validation_lists_the_objects(run_main, coco):
    wanted = [f"image {image_id}: {len(OBJECTS[image_id])} objects" for image_id in IDS]
    assert run_main("ssd_validation", *coco) == wanted


def test_inference_gives_each_id_once_with_its_original_shape(run_main, coco):
    ranks = [run_main("ssd_inference", *coco, "--batch-size=5", rank=rank) for rank in range(2)]
    assert ranks[0] + ranks[1] == [f"image {each}: {w}x{h}" for each, (w, h) in SIZES.items()]


def test_rn50_gives_each_image_once(example, run_main, tmp_path):
    for label in range(5):
        (tmp_path / str(label)).mkdir()
        Image.new("RGB", (64, 48)).save(tmp_path / f"{label}/image.jpg")
    assert run_main("rn50_training", tmp_path, "--batch-size=3") == [
        "step 0: 3 images of [3, 224, 224]",
        "step 1: 2 images of [3, 224, 224]",
    ]
    ((batch,),) = example("rn50_training").loader(tmp_path, 8, training=False)
    assert batch["label"][batch["valid"]].flatten().tolist() == list(range(5))


def test_rn50_validates_on_torchvisions_very_pixels(example, tmp_path):
    (tmp_path / "class").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(333, 500).save(tmp_path / "class/turned.jpg", exif=exif)
    rn50 = example("rn50_training")
    ((batch,),) = rn50.loader(tmp_path, 1, training=False)
    assert batch["data"][0].cpu().equal(rn50.VALIDATION(Image.open(tmp_path / "class/turned.jpg")))


def epochs_of_the_older_style_job(python, coco, device):
    command = [*python, TESTS / "older_style_job.py", *coco, device]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def older_style_epochs(coco):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEEDLINE_DEVICE", "cpu")
        return epochs_of_the_older_style_job([sys.executable, "-m", "feedline", "run"], coco, "gpu")


def test_an_older_style_script_runs_unchanged(older_style_epochs):
    assert len(older_style_epochs) == 2
    for epoch in older_style_epochs:
        batches = [batch for step in epoch for batch in step]
        assert sorted(each for batch in batches for each in batch["ids"]) == WITH_OBJECTS
        assert batches[0]["shapes"]["images"][1:] == [4, 48, 48, "torch.float32"]


@pytest.mark.peers
def test_that_script_gets_the_same_ids_and_shapes_from_dali(older_style_epochs, coco):
    def by_sample(epoch):
        """Each pipeline's steps and samples. Where DALI's last batch is empty, ours are shared."""
        pipelines = []
        for batches in zip(*epoch, strict=True):
            assert all(shape[0] == len(b["ids"]) for b in batches for shape in b["shapes"].values())
            samples = [
                (each, batch["size"], {name: shape[1:] for name, shape in batch["shapes"].items()})
                for batch in batches
                for each in batch["ids"]
            ]
            pipelines.append((len(batches), samples))
        return pipelines

    theirs = epochs_of_the_older_style_job([PEERS], coco, "cpu")
    assert list(map(by_sample, older_style_epochs)) == list(map(by_sample, theirs))
