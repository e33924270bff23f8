"""`feedline preview` reads a batch however it is spelt, and asks when it cannot tell."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from feedline._tools.common.errors import CommandError
from feedline._tools.preview.batch import Output
from feedline._tools.preview.outputs import Choices, interpret

# Between them, they fit their images as corners and in no other format.
CORNERS = [np.array([[0.0, 0.0, 0.5, 0.25], [0.75, 0.5, 1.0, 1.0]]), np.zeros((0, 4))]
LABELS = [np.array([7, 0], np.int32), np.zeros(0, np.int32)]
IMAGES = [
    np.random.default_rng(0).choice(np.array([0, 100, 255], np.uint8), (*size, 3))
    for size in [(20, 40), (30, 10)]
]
OBJECTS = [[([0, 0, 0.5, 0.25], 7), ([0.75, 0.5, 1, 1], 0)], []]


def read(*outputs, **options):
    choices = Choices(**dict.fromkeys(Choices.__annotations__) | options)
    batch = {str(index): Output(list(samples)) for index, samples in enumerate(outputs)}
    return interpret(batch, choices)[0]


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda image: image, {}),
        (lambda image: image.astype(np.float32), {}),
        (lambda image: (image / 255).astype(np.float16), {}),
        (lambda image: ((image - [124, 116, 104]) / [58, 57, 60]).transpose(2, 0, 1), {}),
        (lambda image: np.pad(image - 128.0, [(0, 0), (0, 0), (0, 1)]), {}),
        (lambda image: image[..., ::-1], {"bgr": True}),
    ],
    ids=["bytes", "floats", "unit", "normalised-chw", "padded", "bgr"],
)
def test_ragged_images_come_back_as_they_were(spell, options):
    for tile, image in zip(read(map(spell, IMAGES), **options), IMAGES, strict=True):
        np.testing.assert_array_equal(tile.pixels, image)


@pytest.mark.parametrize("scale", [1, [40, 20, 40, 20]], ids=["relative", "pixels"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda low, high: [low, high],
        lambda low, high: [low, high - low],
        lambda low, high: [(low + high) / 2, high - low],
    ],
    ids=["ltrb", "xywh", "cxcywh"],
)
def test_boxes_are_recognised_in_any_format(spell, scale):
    boxes = [np.hstack(spell(each[:, :2], each[:, 2:])) * scale for each in CORNERS]
    tiles = read(LABELS, IMAGES, boxes, [np.array([123456789]), np.array([5])])
    assert [tile.objects for tile in tiles] == OBJECTS
    assert [tile.caption for tile in tiles] == ["123456789", "5"]


def test_padding_and_the_background_are_left_out():
    padded = np.tile([0.0, 0, 0, 0, -1], (2, 3, 1))
    padded[0, :2] = np.column_stack([CORNERS[0], LABELS[0]])
    assert [tile.objects for tile in read(IMAGES, padded)] == OBJECTS
    assert read(IMAGES, padded, background=0, box_format="ltrb")[0].objects == OBJECTS[0][:1]


@pytest.mark.parametrize(
    ("outputs", "question", "answer"),
    [
        ([IMAGES, IMAGES], "--images", {"images": "1"}),
        ([[np.zeros((3, 8, 3))]], "--layout", {"layout": "CHW"}),
        ([IMAGES, CORNERS, CORNERS], "--boxes", {"boxes": "2"}),
        ([IMAGES, CORNERS, LABELS, LABELS], "--labels", {"labels": "3"}),
        ([IMAGES, [each / 4 for each in CORNERS]], "ltrb or xywh", {"box_format": "xywh"}),
        ([IMAGES, [each - 0.5 for each in CORNERS]], "--no-boxes", {"no_boxes": True}),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(outputs, question, answer):
    with pytest.raises(CommandError, match=question):
        read(*outputs)
    assert read(*outputs, **answer)


@pytest.fixture
def preview(tmp_path):
    (tmp_path / "mine.py").write_text(
        """
import numpy as np
from nvidia.dali import Pipeline, pipeline_def

@pipeline_def
def grey(level):
    return np.full((10, 20, 3), level, np.uint8), np.float32([[0.5, 0.5, 1, 1]]), np.int32([3])

class Numbers(Pipeline):
    def __init__(self, batch_size, num_threads, device_id):
        super().__init__(batch_size, num_threads, device_id)

    def define_graph(self):
        return 1
"""
    )

    def run(*arguments):
        command = [sys.executable, "-m", "feedline", "preview", *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return run


def test_the_sheet_has_the_box_where_it_belongs(preview, tmp_path):
    done = preview("mine.py:grey", "level=200", "batch_size=1", "--box-format=ltrb")
    assert (done.returncode, done.stderr) == (0, "")
    assert "(ltrb, relative) from output 1, labels from output 2" in done.stdout
    sheet = np.asarray(Image.open(tmp_path / "preview.png"))
    coloured = np.ptp(sheet, axis=2) > 0
    # Tall runs of grey are the picture, and not the caption.
    rows, columns = np.nonzero((sheet == 200).all(2) & (np.roll(sheet, -8, 0) == 200).all(2))
    picture = coloured[rows.min() :, columns.min() :][:160, :320]
    assert picture[-1].nonzero()[0][[0, -1]].tolist() == [160, 319]
    assert picture[:, -1].nonzero()[0][[0, -1]].tolist() == [80, 159]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mine.py:absent"], "has no function 'absent'"),
        (["mine.py:grey"], "add level=VALUE"),
        (["mine.py:grey", "level=light"], "raised ValueError"),
        (["mine.py:Numbers"], "no output is an image"),
        (["mine.py:grey", "level=1", "--no-boxes", "-o", "no/a.png"], "cannot write no/a.png"),
    ],
)
def test_a_mistake_is_one_sentence(preview, arguments, words):
    done = preview(*arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr
