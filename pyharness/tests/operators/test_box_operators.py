import numpy as np
import pytest
from dali_oracle import assert_same, both, ours

BOXES = np.float32([[0.1, 0.1, 0.5, 0.6], [0.6, 0.5, 0.9, 0.9], [0.3, 0.2, 0.8, 0.7]])
LABELS = np.int32([3, 4, 5])
SSD = "thresholds=[0, .1, .3, .5, .7, .9], scaling=[.3, 1.], aspect_ratio=[.5, 2.]"


def arrays(text, **inputs):
    return [output.samples for output in ours(text, **inputs)]


def shared_areas(boxes, window):
    sides = np.minimum(boxes[:, 2:], window[2:]) - np.maximum(boxes[:, :2], window[:2])
    return sides.clip(0).prod(1)


def scenes():
    """Boxes on a coarse grid, so that many tie, and boxes anywhere."""
    random = np.random.default_rng(0)
    corners = [random.integers(0, 17, (n, 2, 2)) / 16 for n in range(12)]
    corners += [random.random((n, 2, 2)) for n in range(12)]
    boxes = [np.float32(np.sort(c, 1).reshape(-1, 4) + np.r_[0, 0, 1, 1] / 16) for c in corners]
    return {"b": boxes, "l": [np.arange(1, len(b) + 1, dtype=np.int32) for b in boxes]}


def test_bb_flip_mirrors_either_layout_by_sample():
    box = np.float32([[0.125, 0.25, 0.5, 0.375]])
    corners, sizes = arrays(
        "fn.bb_flip(b, ltrb=True, horizontal=h), fn.bb_flip(b, horizontal=h, vertical=1)",
        b=[box, box],
        h=[np.int32([1]), np.int32([0])],
    )
    assert np.array_equal(corners, [[[0.5, 0.25, 0.875, 0.375]], box])
    assert np.array_equal(sizes, [[[0.375, 0.375, 0.5, 0.375]], [[0.125, 0.375, 0.5, 0.375]]])


def test_the_last_box_and_the_last_anchor_win_ties():
    anchors = [0, 0, 0.5, 0.5] + [0.5, 0.5, 1, 1] * 2 + [0, 0, 0.5, 0.25]
    boxes = np.float32([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.5], [0.5, 0.5, 0.625, 0.625]])
    (rows,), (labels,) = arrays(f"fn.box_encoder(b, l, anchors={anchors})", b=[boxes], l=[LABELS])
    # The last anchor's IoU is exactly the criterion, which is not enough.
    assert labels.tolist() == [4, 0, 5, 0]
    assert rows[1:3].tolist() == [[0.75, 0.75, 0.5, 0.5], [0.5625, 0.5625, 0.125, 0.125]]


def test_offsets_are_relative_to_the_anchor():
    (rows, nothing), _ = arrays(
        "fn.box_encoder(b, l, anchors=[0, 0, .5, .5], offset=True, stds=[.1, .1, .2, .2])",
        b=[BOXES[:1], BOXES[:0]],
        l=[LABELS[:1], LABELS[:0]],
    )
    np.testing.assert_allclose(rows, [[1, 2, 5 * np.log(0.8), 0]], atol=1e-5)
    assert nothing.tolist() == [[0, 0, 0, 0]]


@pytest.mark.parametrize("prune", [None, 0.4])
def test_a_crop_meets_its_constraints_and_moves_the_boxes(prune):
    outputs = arrays(
        "fn.random_bbox_crop(b, l, thresholds=[.8], threshold_type='overlap', scaling=[.3, 1.], "
        "aspect_ratio=[.8, 2.], all_boxes_above_threshold=False, allow_no_crop=False, "
        f"bbox_prune_threshold={prune}, output_bbox_indices=True)",
        b=[BOXES] * 200,
        l=[LABELS] * 200,
    )
    for anchor, shape, boxes, labels, kept in zip(*outputs, strict=True):
        window = np.r_[anchor, anchor + shape]
        assert 0 <= window.min() <= window.max() <= 1 + 1e-6
        assert shape.min() >= 0.3
        assert 0.8 <= shape[0] / shape[1] <= 2
        inside = shared_areas(BOXES, window) / (BOXES[:, 2:] - BOXES[:, :2]).prod(1)
        assert inside.max() >= 0.8
        centres = (BOXES[:, :2] + BOXES[:, 2:]) / 2
        centred = ((window[:2] <= centres) & (centres < window[2:])).all(1)
        assert kept.tolist() == np.flatnonzero(inside >= prune if prune else centred).tolist()
        assert labels.tolist() == LABELS[kept].tolist()
        moved = (BOXES[kept] - np.tile(anchor, 2)) / np.tile(shape, 2)
        np.testing.assert_allclose(boxes, moved.clip(0, 1), atol=1e-5)


def test_layouts_change_only_the_spelling():
    def respell(boxes):
        return np.c_[boxes[:, 1::-1], boxes[:, :1:-1] - boxes[:, 1::-1]]

    crop = f"fn.random_bbox_crop(b, {SSD}, bbox_layout='%s')[2]"
    (corners,) = arrays(crop % "xyXY", b=[BOXES] * 20)
    (sizes,) = arrays(crop % "yxHW", b=[respell(BOXES)] * 20)
    np.testing.assert_allclose(np.vstack(sizes), respell(np.vstack(corners)), atol=1e-5)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("fn.random_bbox_crop(b, thresholds=[.9], allow_no_crop=False)", "total_num_attempts"),
        (
            "fn.random_bbox_crop(b, scaling=[.5, .5], aspect_ratio=[2, 3], allow_no_crop=False)",
            "widen",
        ),
        ("fn.random_bbox_crop(b, ltrb=False)", "box 1 is"),
        ("fn.random_bbox_crop(b, bbox_layout='xyzXYZ')", "`bbox_layout` must be"),
        ("fn.random_bbox_crop(b, crop_shape=[3, 3])", "needs `input_shape`"),
        ("fn.box_encoder(b, l, anchors=[0, 0, 1, 1])", "3 boxes but 2 labels"),
        ("fn.box_encoder(b, l, anchors=[0, 0, 1])", "4 values for each anchor"),
        ("fn.bb_flip(l)", "must be float32"),
    ],
)
def test_what_cannot_work_is_an_error_and_not_a_hang(graph, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        ours(graph, b=[BOXES], l=[LABELS[:2]])


@pytest.mark.peers
@pytest.mark.parametrize("options", ["", "ltrb=True, vertical=1", "horizontal=0, vertical=1"])
def test_bb_flip_is_dalis(options):
    assert_same(f"fn.bb_flip(b, {options})", atol=1e-6, **scenes())


@pytest.mark.peers
@pytest.mark.parametrize(
    "options",
    [
        "",
        "criteria=0.",
        "offset=True, stds=[.1, .1, .2, .2], scale=300.",
        "offset=True, means=[.1, .2, .3, .4], criteria=.25",
    ],
)
def test_box_encoder_is_dalis(options):
    anchors = [
        min(max(edge, 0.0), 1.0)
        for cells, w, h in [(19, 0.1, 0.1), (8, 0.125, 0.25), (8, 0.25, 0.125), (3, 0.4, 0.4)]
        for x, y in ((np.argwhere(np.ones((cells, cells))) + 0.5) / cells).tolist()
        for edge in (x - w, y - h, x + w, y + h)
    ]
    assert_same(f"fn.box_encoder(b, l, anchors={anchors}, {options})", atol=1e-5, **scenes())


@pytest.mark.peers
@pytest.mark.parametrize(
    "options",
    [
        SSD,
        f"{SSD}, num_attempts=20, all_boxes_above_threshold=False",
        f"{SSD}, threshold_type='overlap', bbox_prune_threshold=.3, input_shape=[200, 100]",
        "scaling=[.3, 1.], aspect_ratio=[2., 2.]",
        "scaling=[.3, 1.], aspect_ratio=[2., 2.], input_shape=[128, 64], shape_layout='HW'",
        "scaling=[1., 2.], aspect_ratio=[.5, 2.]",
        "scaling=[.1, .4], aspect_ratio=[.5, 2.], allow_no_crop=False",
        "crop_shape=[30, 120], input_shape=[100, 100]",
    ],
)
def test_crops_are_distributed_as_dalis(options):
    count = 2000
    draws = both(f"fn.random_bbox_crop(b, l, {options})", b=[BOXES] * count, l=[LABELS] * count)
    tables = [
        np.c_[
            anchors.samples,
            shapes.samples,
            [(a.sum(), len(a)) for a in labels.samples],
            [a.sum() for a in boxes.samples],
        ].round(4)
        for anchors, shapes, boxes, labels in draws
    ]
    for a, b in zip(*(np.sort(table, 0).T for table in tables), strict=True):
        points = np.r_[a, b]
        distance = np.abs(a.searchsorted(points) - b.searchsorted(points)).max() / count
        assert distance < 0.07  # Kolmogorov and Smirnov's, at a level of 0.0001.
