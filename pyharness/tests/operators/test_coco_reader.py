import codecs
import json
import re
import subprocess

import numpy as np
import pytest
from dali_oracle import assert_same
from pipelines import pipeline

from feedline import fn, ops
from feedline._engine import native

DOCUMENT = {
    "info": {"note": 'brackets ]}, a quote " and a backslash \\'},
    "annotations": [
        {"image_id": 7, "bbox": [10, 20, 30, 40], "category_id": 5, "segmentation": [[1, 2]]},
        {"category_id": 9, "bbox": [150, 0, 100, 0.1], "image_id": 3, "iscrowd": 1},
        {"image_id": 7, "bbox": [1, 2, 0.05, 4], "category_id": 5},
        {"bbox": [1, 2, 3, 0], "category_id": 5, "id": 41, "image_id": 7},
        {"image_id": 7, "bbox": [0.5, 1, 2, 3], "category_id": 4, "iscrowd": 0},
    ],
    "images": [
        {"id": 7, "file_name": "café }.jpg", "width": 100, "height": 200},
        {"id": 5, "file_name": "empty.jpg", "width": 10, "height": 10},
        {"id": 3, "file_name": "crowd.jpg", "width": 200, "height": 10},
    ],
    "categories": [{"id": 9, "name": "b"}, {"id": 5, "name": "a"}, {"id": 4}],
}
TEXT = json.dumps(DOCUMENT)


@pytest.fixture
def data(tmp_path):
    """Writes annotations, beside images that hold their own names."""

    def write(text=TEXT):
        for image in DOCUMENT["images"]:
            (tmp_path / image["file_name"]).write_text(image["file_name"])
        path = tmp_path / "instances.json"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return {"file_root": str(tmp_path), "annotations_file": str(path)}

    return write


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Several times the parser's window."""
    folder = tmp_path_factory.mktemp("coco")
    program = native.path("bin/feedline-photographs")
    subprocess.run([program, folder, "--coco", "--count=250", "--files=2"], check=True)
    return {"file_root": f"{folder}/images", "annotations_file": f"{folder}/instances.json"}


def read_all(**arguments):
    pipe = pipeline(fn.readers.coco(name="Reader", image_ids=True, **arguments), batch_size=1)
    return [[output.at(0) for output in pipe.run()] for _ in range(pipe.epoch_size("Reader"))]


def labels(**arguments):
    return [(image.item(), labels.tolist()) for _, _, labels, image in read_all(**arguments)]


def test_images_come_by_id_with_well_shaped_boxes(data):
    crowd, empty, cafe = read_all(**data())
    assert cafe[0].tobytes().decode() == "café }.jpg"
    assert cafe[1].tolist() == [[10, 20, 30, 40], [0.5, 1, 2, 3]]
    assert [(a.dtype, a.shape) for a in empty[1:]] == [("f4", (0, 4)), ("i4", (0,)), ("i4", (1,))]
    crowd = read_all(**data(), ltrb=True, ratio=True)[0]
    np.testing.assert_allclose(crowd[1], [[0.75, 0, 1.25, 0.01]], rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [(3, [1]), (5, []), (7, [2, 3])]),
        ({"avoid_class_remapping": True}, [(3, [9]), (5, []), (7, [5, 4])]),
        ({"skip_empty": True}, [(3, [1]), (7, [2, 3])]),
        ({"skip_empty": True, "include_iscrowd": False}, [(7, [2, 3])]),
        ({"skip_empty": True, "size_threshold": 3}, [(7, [2])]),
        ({"images": ["empty.jpg", "crowd.jpg", "empty.jpg"]}, [(5, []), (3, [1]), (5, [])]),
    ],
)
def test_options_choose_images_boxes_and_labels(data, arguments, expected):
    assert labels(**data(), **arguments) == expected


def test_the_older_spelling_works(data):
    assert len(ops.COCOReader(**data(), save_img_ids=True)()) == 4


@pytest.mark.parametrize(
    "text",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        "\r\n" + json.dumps(DOCUMENT, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\n",
        TEXT.replace('"id": 7', '"id": 7.0').replace('"iscrowd": 0', '"iscrowd": false'),
        TEXT.replace('"iscrowd": 0', '"iscrowd": null, "area": NaN'),
        TEXT.replace("[[1, 2]]", json.dumps({"counts": '\\"]' * 200_000})),
    ],
    ids=["bom", "crlf", "types", "nan", "huge-record"],
)
def test_files_as_people_save_them(data, text):
    assert labels(**data(text), include_iscrowd=False) == [(3, []), (5, []), (7, [2, 3])]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        *(
            ("[0.5, 1, 2, 3]", box, '"annotations"[4]: "bbox" must be four finite numbers')
            for box in ["[1, 2, 3]", "[1, 2, 3, 4, 5]", '[1, 2, "3", 4]', "[1, NaN, 3, 4]", "null"]
        ),
        ('"bbox": [10, 20, 30, 40], ', "", '"annotations"[0]: it has no "bbox"'),
        ('"id": 5, "f', '"id": "five", "f', '"images"[1]: "id" must be an integer'),
        ('"id": 5, "f', '"id": 7, "f', "image with id 7: both"),
        ('"id": 5, "f', '"id": 5000000000, "f', "ids that fit in 32 bits"),
        ('"width": 100, ', "", 'image with id 7: `ratio` needs a positive "width"'),
        ('"width": 100, ', '"width": nil, ', '"images"[0]: "width" must be a number'),
        ("empty.jpg", "gone.jpg", "image with id 5: cannot open"),
        ('"image_id": 7}', '"image_id": 99}', '"annotations"[3], id 41: no image has the id 99'),
        ("[1, 2, 3, 0]", "[1, 2, -3, 4]", '"annotations"[3], id 41: its size is -3x4'),
        ("[10, 20, 30, 40]", "[10, 20, 30, -1]", '"annotations"[0]: its size is 30x-1'),
        ('"category_id": 4', '"category_id": 0', '"annotations"[4]: no category has the id 0'),
        ('"categories"', '"classes"', '"annotations"[0]: no category has the id 5'),
        ('{"id": 4}', '{"id": 9}', '"categories"[2]: an earlier category has the id 9'),
        ('"annotations": [', '"annotations": {"0": {}}, "x": [', '"annotations" must be a list'),
        ('"images"', '"pictures"', "is not a COCO annotation file"),
        ("}]}", "", '"categories"[2] is incomplete'),
        ("}]}", "}]}{}", "expected the end of the file"),
        ("{", "[{", "does not hold a JSON object"),
    ],
)
def test_errors_name_the_file_and_the_record(data, old, new, message):
    with pytest.raises(RuntimeError, match=r"instances\.json.*" + re.escape(message)):
        read_all(**data(TEXT.replace(old, new, 1)), ratio=True)


def test_other_encodings_and_unknown_images_are_named(data):
    with pytest.raises(RuntimeError, match="save it as UTF-8"):
        read_all(**data(TEXT.encode("utf-16")))
    with pytest.raises(RuntimeError, match='`images` has "other'):
        read_all(**data(), images=["crowd.jpg", "other.jpg"])


def test_a_name_in_images_must_be_of_one_image(data):
    with pytest.raises(RuntimeError, match="of several images"):
        read_all(**data(TEXT.replace("empty.jpg", "crowd.jpg")), images=["crowd.jpg"])


def test_category_ids_as_labels_need_no_list_but_must_agree_with_one(data):
    unlisted = data(TEXT.replace('"categories"', '"classes"'))
    assert labels(**unlisted, avoid_class_remapping=True) == [(3, [9]), (5, []), (7, [5, 4])]
    with pytest.raises(RuntimeError, match="no category has the id 4"):
        labels(**data(TEXT.replace(', {"id": 4}', "")), avoid_class_remapping=True)


def test_a_checkpoint_follows_moved_data_but_not_changed_boxes(data, tmp_path):
    def reader(arguments, **options):
        return pipeline(
            fn.readers.coco(**arguments, image_ids=True)[3], 1, enable_checkpointing=True, **options
        )

    first = reader(data())
    first.run()
    saved = first.checkpoint()
    moved = (tmp_path / "instances.json").rename(tmp_path / "moved.json")
    resumed = reader(data() | {"annotations_file": moved}, checkpoint=saved)
    assert resumed.run()[0].at(0) == [5]
    with pytest.raises(RuntimeError, match="other data"):
        reader(data(TEXT.replace("[10, 20", "[11, 20")), checkpoint=saved).run()


def test_generated_data_agrees_with_pycocotools(generated):
    from pycocotools.coco import COCO

    coco = COCO(generated["annotations_file"])
    samples = read_all(**generated, avoid_class_remapping=True)
    assert [sample[3].item() for sample in samples] == sorted(coco.getImgIds())
    for _, boxes, categories, image in samples:
        objects = coco.loadAnns(coco.getAnnIds(image.item()))
        assert categories.tolist() == [o["category_id"] for o in objects]
        np.testing.assert_array_equal(
            boxes.ravel(), np.float32([o["bbox"] for o in objects]).ravel()
        )


@pytest.mark.peers
@pytest.mark.parametrize(
    "options",
    [
        "",
        "ltrb=True, avoid_class_remapping=True",
        "ratio=True, include_iscrowd=False, skip_empty=True",
        "ratio=True, ltrb=True, size_threshold=150, skip_empty=True",
        "num_shards=3, shard_id=1, pad_last_batch=True",
    ],
)
def test_outputs_are_dalis(data, generated, options):
    for files in data(), generated:
        if files is generated or "150" not in options:
            graph = f"fn.readers.coco(**{files}, image_ids=True, {options})[1:]"
            assert_same(graph, atol=1e-7, batch_size=20, batches=13)


@pytest.mark.peers
def test_listed_images_are_dalis(data):
    names = ["café }.jpg", "empty.jpg", "crowd.jpg", "café }.jpg"]
    assert_same(f"fn.readers.coco(**{data()}, images={names}, skip_empty=True)", batch_size=4)
