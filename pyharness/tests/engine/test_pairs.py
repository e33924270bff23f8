"""What is paired in DALI is paired here, and what is independent there is independent here."""

import json

import dali_oracle
import numpy as np
import pytest
from pipelines import flat, pipeline

import feedline as dali
from feedline import fn, ops
from feedline._engine import operators

SIZE = 48
IMAGES = [np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)] * 8
#: `ids` and `coco_ids` are readers of the same 48 samples, and `crop` a random operator.
PRELUDE = """
files = [{root!r} + "/%02d.jpg" % i for i in range(48)]
ids = lambda **options: fn.readers.file(files=files, **options)[1]
coco_ids = lambda **options: fn.readers.coco(
    file_root={root!r}, annotations_file={annotations!r}, image_ids=True, **options)[3]
crop = lambda x, **options: fn.random_resized_crop(x, size=[4, 4], **options)
within, across = dict(random_shuffle=True), dict(shuffle_after_epoch=True)
"""
PAIRED = [
    "crop([x, y])",
    "crop([x, y], seed=3)",
    "crop([x, y], name='crop')",
    "crop([x, y])[::-1]",
    "ops.RandomResizedCrop(size=[4, 4])([x, y])",
    "fn.random.uniform([x, y])",
    "fn.random.normal([x, y])",
    "fn.random.coin_flip([x, y])",
    "fn.flip([x, y], horizontal=fn.random.coin_flip())",
    "crop(x, seed=3), crop(y, seed=3)",
    "crop(x, seed=-1), crop(y, seed=-1)",
    "map(ops.RandomResizedCrop(size=[4, 4], seed=3), [x, y])",
    "ids(**within, seed=3), ids(**within, seed=3)",
    "ids(**within, seed=-1), ids(**within, seed=-1)",
    "ids(**within, seed=3), coco_ids(**within, seed=3)",
    "ids(**within, initial_fill=1), ids(**within, initial_fill=1)",
    "ids(**within, initial_fill=1, seed=3), ids(**within, initial_fill=1, seed=4)",
    "ids(**within, initial_fill=1), coco_ids(**within, initial_fill=1)",
    "[ids(**within, initial_fill=1, shard_id=1, num_shards=2) for _ in range(2)]",
    "ids(**across), ids(**across)",
    "ids(**across), ids(**across, seed=4)",
    "ids(**across, seed=3), ids(**across)",
    "ids(**across, seed=3), ids(**across, seed=4)",
    "ids(**across), coco_ids(**across)",
]
INDEPENDENT = [
    "crop(x), crop(y)",
    "crop(x), crop(x)",
    "crop(x, seed=3), crop(y, seed=4)",
    "crop(x, seed=-1), crop(y, seed=-2)",
    "crop([x, y])[0], crop([x, y])[1]",
    "map(ops.RandomResizedCrop(size=[4, 4]), [x, y])",
    "ids(**within), ids(**within)",
    "ids(**within, seed=3), ids(**within, seed=4)",
    "ids(**within, initial_fill=1), ids(**within)",
    "ids(**within, initial_fill=1), ids(**across)",
    "ids(**within), coco_ids(**within)",
]


@pytest.fixture(scope="module")
def prelude(tmp_path_factory):
    root = tmp_path_factory.mktemp("pairs")
    names = [f"{i:02}.jpg" for i in range(SIZE)]
    for name in names:
        (root / name).write_bytes(b"never decoded")
    coco = {
        "images": [{"id": i, "file_name": names[i], "width": 9, "height": 9} for i in range(SIZE)],
        "categories": [{"id": 1, "name": "thing"}],
        "annotations": [
            {"id": i, "image_id": i, "category_id": 1, "bbox": [0, 0, 5, 5]} for i in range(SIZE)
        ],
    }
    (root / "coco.json").write_text(json.dumps(coco))
    return PRELUDE.format(root=str(root), annotations=str(root / "coco.json"))


def agreement(first, second):
    return np.mean([np.array_equal(a, b) for a, b in zip(first, second, strict=True)])


def agreement_in(engine, prelude, graph):
    """Over three epochs."""
    options = {"x": IMAGES, "y": IMAGES, "layouts": {"x": "HWC", "y": "HWC"}, "batches": 18}
    first, second = engine(f"{prelude}list(({graph}))", **options)
    return agreement(first.samples, second.samples)


ENGINES = pytest.mark.parametrize(
    "engine",
    [dali_oracle.ours, pytest.param(dali_oracle.theirs, marks=pytest.mark.peers)],
    ids=["feedline", "dali"],
)


@ENGINES
@pytest.mark.parametrize("graph", PAIRED)
def test_paired(engine, prelude, graph):
    assert agreement_in(engine, prelude, graph) == 1


@ENGINES
@pytest.mark.parametrize("graph", INDEPENDENT)
def test_independent(engine, prelude, graph):
    assert agreement_in(engine, prelude, graph) < 0.25


def ids(**options):
    return fn.readers.file(files=[__file__] * SIZE, **options)[1]


def run(pipe, output=0, batches=18):
    return [value for _ in range(batches) for value in flat(pipe.run()[output])]


def test_every_random_operator_pairs_a_list(tmp_path):
    from PIL import Image

    Image.fromarray(IMAGES[0]).save(tmp_path / "image.png")
    encoded = fn.readers.file(files=[tmp_path / "image.png"])[0]
    image = fn.decoders.image(encoded)
    boxes = dali.types.Constant(np.float32([[0.2, 0.2, 0.8, 0.8]]))
    label, objects = dali.types.Constant([1]), dali.types.Constant([1, 0, 1, 0, 2])
    region = {"roi_start": [0, 0, 0], "roi_end": [4, 4, 3]}
    calls = {
        "decoders.image_random_crop": lambda: fn.decoders.image_random_crop([encoded] * 3),
        "random_resized_crop": lambda: ops.RandomResizedCrop(size=4)([image] * 3),
        "random_bbox_crop": lambda: fn.random_bbox_crop([boxes] * 3, scaling=[0.3, 1])[0],
        "random.uniform": lambda: fn.random.uniform([image] * 3),
        "random.normal": lambda: fn.random.normal([image] * 3),
        "random.coin_flip": lambda: fn.random.coin_flip([image] * 3),
        "random.choice": lambda: fn.random.choice([boxes[0]] * 3),
        "ssd_random_crop": lambda: fn.ssd_random_crop([image] * 3, boxes, label)[1],
        "roi_random_crop": lambda: fn.roi_random_crop([image] * 3, crop_shape=[2, 2, 1], **region),
        "segmentation.random_object_bbox": lambda: fn.segmentation.random_object_bbox(
            [objects] * 3
        )[0],
    }
    assert calls.keys() == {s.name for s in operators.public_schemas() if "random" in s.name}
    for name, call in calls.items():
        first, *others = (list(map(np.array, batch)) for batch in pipeline(call(), 32).run())
        assert [agreement(first, other) for other in others] == [1, 1], name
        assert len({sample.tobytes() for sample in first}) > 1, name


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"shuffle_after_epoch": True},
        {"random_shuffle": True, "initial_fill": 1},
        {"random_shuffle": True, "seed": 3},
    ],
)
def test_two_pipelines_with_one_seed_or_none_stay_in_step(options, shards, seed):
    images, masks = (
        run(pipeline([ids(num_shards=shards, **options), *extra], 8, seed=seed))
        for extra in ([], [fn.random.uniform()])
    )
    assert images == masks
    assert images[:16] != sorted(images[:16])
    assert images[:SIZE] != images[SIZE : 2 * SIZE]


@pytest.mark.parametrize(
    "options", [{"shuffle_after_epoch": True}, {"random_shuffle": True, "initial_fill": 1}]
)
def test_unseeded_pipelines_stay_in_step_wherever_the_reader_stands(options):
    first = pipeline(ids(**options), 8)
    second = pipeline([fn.random.uniform(), ids(**options)], 8)
    assert run(first) == run(second, output=1)


def test_two_pipelines_draw_alike_with_one_seed_and_apart_with_none():
    def draws(pipeline_seed, seed=None):
        outputs = [ids(random_shuffle=True, seed=seed), fn.random.uniform(seed=seed)]
        return [flat(batch) for batch in pipeline(outputs, SIZE, seed=pipeline_seed).run()]

    assert draws(1) == draws(1)
    assert draws(None, seed=3) == draws(None, seed=3) == draws(1, seed=3)
    for first, second in zip(draws(None), draws(None), strict=True):
        assert agreement(first, second) < 0.5


def test_another_dealing_seed_keeps_two_readers_independent():
    readers = [ids(shuffle_after_epoch=True, shuffle_after_epoch_seed=seed) for seed in (0, 1)]
    assert agreement(*map(flat, pipeline(readers, SIZE, seed=1).run())) < 0.25


def test_pairing_leaves_the_first_of_a_pair_and_later_calls_as_they_were():
    def outputs(paired):
        x = dali.types.Constant(np.zeros(2, np.float32))
        fill = {"initial_fill": 1} if paired else {}
        readers = [ids(random_shuffle=True, **fill) for _ in range(2)]
        draws = fn.random.uniform([x, x]) if paired else [fn.random.uniform(x) for _ in range(2)]
        pipe = pipeline(
            [*readers, *draws, fn.random.uniform()], 8, seed=1, enable_checkpointing=True
        )
        return [flat(batch) for batch in pipe.run()], pipe

    (apart, saver), (paired, restorer) = outputs(False), outputs(True)
    assert [a == b for a, b in zip(apart, paired, strict=True)] == [True, False, True, False, True]
    assert saver.checkpoint() == restorer.checkpoint()


@pytest.mark.parametrize(
    "options", [{"shuffle_after_epoch": True}, {"random_shuffle": True, "initial_fill": 1}]
)
def test_one_unseeded_ranks_checkpoint_restores_anothers_pairs(options):
    def rank(shard, **settings):
        readers = [ids(shard_id=shard, num_shards=2, **options) for _ in range(2)]
        return pipeline(readers, 8, enable_checkpointing=True, **settings)

    saver, unbroken = rank(0), rank(1)
    for pipe in (saver, unbroken):
        run(pipe, batches=2)
    restored = rank(1, checkpoint=saver.checkpoint())
    assert run(restored, output=1) == run(unbroken, output=0)
