import itertools
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from pipelines import counting, flat, id_reader, pipeline

from feedline import fn
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

FIXTURES = Path(__file__).parents[2] / "fixtures"


def loader(size=11, shard=0, reader=None, draw=None, policy=LastBatchPolicy.MASK, **options):
    arguments = {"num_shards": 2, "shard_id": shard, "random_shuffle": True, **(reader or {})}
    outputs = [id_reader(size, **arguments), fn.random.uniform(**(draw or {}))]
    pipe = pipeline(outputs, **{"seed": 1, **options})
    return DALIGenericIterator(pipe, ["id", "x"], reader_name="Reader", last_batch_policy=policy)


def resumed(state, **options):
    iterator = loader(**options)
    iterator.load_state_dict(state)
    return iterator


def take(iterator, count):
    """The next steps, running on through the ends of epochs as a training loop does."""
    endless = (step[0] for _ in itertools.count() for step in iterator)
    return [{k: v.tolist() for k, v in b.items()} for b in itertools.islice(endless, count)]


@pytest.mark.parametrize("policy", list(LastBatchPolicy))
@pytest.mark.parametrize("stop", range(8))
def test_a_state_resumes_exactly_with_other_threads_and_depths(policy, stop):
    expected = take(loader(policy=policy), 14)
    first = loader(policy=policy)
    before = take(first, stop)
    state = json.loads(json.dumps(first.state_dict()))
    assert len(json.dumps(state)) < 1000
    second = loader(policy=policy, num_threads=1, prefetch_queue_depth=4)
    second.load_state_dict(state)
    between = take(second, 2)
    first.load_state_dict(second.state_dict())
    assert before + between + take(first, 12 - stop) == expected


def test_dalis_spelling_restores_the_iterator_too_and_needs_its_flag():
    first = loader(enable_checkpointing=True)
    take(first, 4)
    (saved,) = first.checkpoints()
    assert take(loader(enable_checkpointing=True, checkpoint=saved), 5) == take(loader(), 9)[4:]
    with pytest.raises(RuntimeError, match="enable_checkpointing"):
        loader().checkpoints()
    with pytest.raises(RuntimeError, match="enable_checkpointing"):
        loader(checkpoint=saved)


@pytest.mark.parametrize("workers", [0, 3])
def test_an_unseeded_pipeline_with_a_callback_resumes_with_its_draws(tmp_path, workers):
    def source(info):
        return np.array([info.epoch_idx, info.idx_in_epoch, random.random() if workers else 0])

    def build(**options):
        outputs = [fn.external_source(source, batch=False, parallel=True), fn.random.uniform()]
        return pipeline(outputs, enable_checkpointing=True, **options)

    first = build(py_num_workers=min(workers, 1))
    first.set_epoch(2)
    first.run()
    saved = first.checkpoint(tmp_path / "place")
    assert (tmp_path / "place").read_bytes() == saved
    second = build(checkpoint=saved, py_num_workers=workers)
    for _ in range(3):
        assert list(map(flat, second.run())) == list(map(flat, first.run()))
    assert second.seed == first.seed


@pytest.mark.parametrize("seeds", [(1, 1), (1, 2), (None, None)])
def test_one_ranks_state_restores_another(seeds):
    ranks = [loader(shard=shard, seed=seed) for shard, seed in enumerate(seeds)]
    loops = [iter(rank) for rank in ranks]
    for loop in loops:
        next(loop)
    restored = take(resumed(ranks[0].state_dict(), shard=1, seed=seeds[1]), 2)
    expected = [step[0] for step in loops[1]]
    for key in ("id", "valid", "x") if seeds[1] else ("id", "valid"):
        assert [step[key] for step in restored] == [step[key].tolist() for step in expected]


def test_data_may_move_and_devices_hints_and_spelt_defaults_may_change(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDLINE_DEVICE", "cpu")
    (tmp_path / "old/a").mkdir(parents=True)
    for name in "123":
        (tmp_path / f"old/a/{name}.jpg").write_text(name)

    def build(folder, **arguments):
        data, _ = fn.readers.file(file_root=tmp_path / folder, name="Reader", **arguments)
        node = data.gpu() if arguments else data
        return DALIGenericIterator(pipeline(node, 1), ["byte"], reader_name="Reader")

    first = build("old")
    next(first)
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    second = build("new", read_ahead=True, num_shards=1)
    second.load_state_dict(first.state_dict())
    assert next(second)[0]["byte"].tobytes() == b"2"

    (tmp_path / "new/a/3.jpg").rename(tmp_path / "new/a/4.jpg")
    with pytest.raises(RuntimeError, match="other data"):
        build("new").load_state_dict(first.state_dict())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"size": 12}, "samples in the data is 11, but this pipeline's is 12"),
        ({"batch_size": 3}, "batch size is 2"),
        ({"reader": {"num_shards": 3}}, "number of shards is 2"),
        ({"reader": {"random_shuffle": False}}, "other operators or arguments"),
        ({"reader": {"seed": 5}}, "reader's `seed`"),
        ({"draw": {"range": [0, 9]}}, "other operators or arguments"),
        ({"policy": LastBatchPolicy.DROP}, "was MASK by reader, but this one is DROP"),
        ({"seed": None}, "saved with a pipeline `seed`"),
    ],
)
def test_a_foreign_state_is_refused_and_changes_nothing(change, words):
    other = loader()
    take(other, 2)
    iterator = loader(**change)
    with pytest.raises(RuntimeError, match=words):
        iterator.load_state_dict(other.state_dict())
    assert (iterator.current_epoch, iterator._counter) == (0, 0)


def test_a_damaged_newer_or_alien_checkpoint_is_refused_with_the_reason():
    (whole,) = loader(enable_checkpointing=True).checkpoints()
    cases = [(whole[:cut], "cut off") for cut in range(0, len(whole), 37)]
    cases += [
        (whole.replace(b'"rows":0', b'"rows":2'), "damaged"),
        (whole.replace(b'"rows":0', b'"rows":1e300'), "damaged"),
        (whole.replace(b'"rows":0', b'"rows":"x"'), "damaged"),
        (whole.replace(b'"feedline_checkpoint":1', b'"feedline_checkpoint":2'), "upgrade feedline"),
        (b"\x0a\x12\xff", "not one of feedline's"),
        (b"[" * 10**6, "too long"),
    ]
    for data, words in cases:
        with pytest.raises(RuntimeError, match=words):
            loader(enable_checkpointing=True, checkpoint=data)
    with pytest.raises(RuntimeError, match="not a state_dict of feedline's"):
        loader().load_state_dict({"epoch": 3})


def test_saving_never_raises_and_loading_refuses_an_iterable():
    def build():
        return DALIGenericIterator(pipeline(fn.external_source([np.zeros(1)], name="list")), ["x"])

    with pytest.raises(RuntimeError, match='"list" is an iterable'):
        build().load_state_dict(build().state_dict())


def test_a_state_saved_after_a_failure_resumes_at_the_batch_that_failed():
    def build(source):
        return DALIGenericIterator(pipeline(fn.external_source(source, batch=False)), ["id"])

    failing = build(lambda info: np.array([1 // (2 - info.iteration)]))
    with pytest.raises(ZeroDivisionError):
        list(failing)
    mended = build(counting(6))
    mended.load_state_dict(failing.state_dict())
    assert [step[0]["id"].ravel().tolist() for step in mended] == [[4, 5]]


def test_undoing_a_restore_with_set_epoch_warns():
    first = loader()
    take(first, 1)
    with pytest.warns(UserWarning, match="just restored"):
        resumed(first.state_dict()).set_epoch(0)


def test_a_stored_version_1_checkpoint_resumes_where_it_did():
    stored = json.loads((FIXTURES / "checkpoint-v1.json").read_text())
    assert take(resumed(stored["state"]), 4) == stored["next_steps"]
