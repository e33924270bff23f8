"""One file of pipelines runs under real DALI and under `feedline run`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from dali_oracle import PEERS
from image_files import PICTURE, saved
from shard_files import write_recordio, write_tfrecord

TESTS = Path(__file__).parents[1]
pytestmark = pytest.mark.peers


def write_data(folder):
    files = [saved(PICTURE.resize((61 + n, 45)), "JPEG") for n in range(6)]
    (folder / "train/0").mkdir(parents=True)
    images, objects, dice = [], [], np.random.default_rng(0)
    for n, file in enumerate(files):
        (folder / f"train/0/{n}.jpg").write_bytes(file)
        images.append({"id": n, "file_name": f"{n}.jpg", "width": 61 + n, "height": 45})
        outline = {"bbox": [5, 5, 40, 30], "segmentation": [[5, 5, 45, 5, 25, 35]], "iscrowd": 0}
        objects.append({"id": n, "image_id": n, "category_id": 1} | outline)
        np.save(folder / f"{n}_x.npy", volume := dice.random((2, 10 + n, 20, 24), "f4"))
        np.save(folder / f"{n}_y.npy", (volume[:1] > 0.9).astype("u1"))
    coco = {"images": images, "annotations": objects, "categories": [{"id": 1}]}
    (folder / "coco.json").write_text(json.dumps(coco))
    write_recordio(folder / "faces.rec", [(file, 1) for file in files])
    examples = [{"image/encoded": file, "image/class/label": [2]} for file in files]
    write_tfrecord(folder / "train.tfrecord", examples)


def test_both_engines_give_the_same_layouts_types_and_shapes(tmp_path):
    write_data(tmp_path)
    found = []
    for python in [sys.executable, "-m", "feedline", "run", sys.executable], [PEERS]:
        command = [*python, TESTS / "use_cases.py", "nvidia.dali", tmp_path, tmp_path / "result"]
        subprocess.run(command, check=True)
        found.append(json.loads((tmp_path / "result").read_text()))
    assert found[0] == found[1]
    assert len(found[0]) == 9


def test_the_references_list_of_dalis_operators_is_true():
    listed = subprocess.check_output([PEERS, TESTS / "dali_names.py"], text=True)
    assert listed == (TESTS.parents[1] / "ci/dali_operators.txt").read_text()
