import itertools
import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from pipelines import counting, flat, id_reader, pipeline

from feedline import fn
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

FIXTURES = Path(__file__).parents[3] / "fixtures"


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
        ({"seed": 2}, "the pipeline `seed` 1, but this one's is 2"),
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
        (whole.replace(b'"feedline_checkpoint":3', b'"feedline_checkpoint":4'), "upgrade feedline"),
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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("policy", list(LastBatchPolicy))
@pytest.mark.parametrize("stop", [1, 2, 3, 4])
def test_set_epoch_at_the_top_of_the_loop_goes_on_after_a_restore(policy, stop):
    def train(iterator, first_epoch):
        for epoch in range(first_epoch, 3):
            iterator.set_epoch(epoch)
            for (batch,) in iterator:
                yield epoch, batch["id"].tolist(), batch["x"].tolist()

    first = loader(policy=policy)
    before = list(itertools.islice(train(first, 0), stop))
    after = list(train(resumed(first.state_dict(), policy=policy), before[-1][0]))
    assert before + after == list(train(loader(policy=policy), 0))


def test_one_shard_keeps_the_saved_seed_and_so_its_whole_epoch():
    def build(seed):
        pipe = pipeline(id_reader(40, random_shuffle=True), 4, seed=seed)
        return DALIGenericIterator(pipe, ["id"])

    first, second = build(1), build(2)
    before = take(first, 5)
    second.load_state_dict(first.state_dict())
    assert sorted(i for step in before + take(second, 5) for (i,) in step["id"]) == list(range(40))


@pytest.mark.parametrize(("saved", "restored"), [(1, None), (None, 1)])
def test_one_shard_keeps_its_order_when_only_one_side_of_a_restore_has_a_seed(saved, restored):
    def make(**options):
        return pipeline(
            id_reader(40, shuffle_after_epoch=True), 8, enable_checkpointing=True, **options
        )

    saver = make(seed=saved)
    saver.run()
    restorer = make(seed=restored, checkpoint=saver.checkpoint())
    assert flat(restorer.run()[0]) == flat(saver.run()[0])


@pytest.mark.parametrize("moment", ["a serial source", "a wait", "the hand-over"])
def test_a_signal_handler_saves_the_state_after_the_last_delivered_batch(moment, tmp_path):
    job, saved, states = os.getpid(), tmp_path / "saved", []

    def source(info):
        if info.iteration == 2 and moment != "the hand-over" and not saved.exists():
            os.kill(job, signal.SIGTERM)
            while not saved.exists():
                time.sleep(0.01)
        return counting(10)(info)

    class Loader(DALIGenericIterator):
        def _wrap(self, part):
            batch = super()._wrap(part)
            if moment == "the hand-over" and batch["id"][0] == 4 and not saved.exists():
                signal.raise_signal(signal.SIGTERM)
            return batch

    def build():
        node = fn.external_source(source, batch=False, parallel=moment == "a wait")
        return Loader(pipeline(node, enable_checkpointing=True), ["id"], prepare_first_batch=False)

    def save(*_):
        states.append((len(delivered), first.state_dict(), first._pipes[0].checkpoint()))
        saved.touch()

    first, delivered = build(), []
    previous = signal.signal(signal.SIGTERM, save)
    try:
        for step in first:
            delivered.append(step)
    finally:
        signal.signal(signal.SIGTERM, previous)
    (count, state, _), second = states[0], build()
    second.load_state_dict(state)
    assert count <= 2
    assert [i for step in second for i in step[0]["id"].ravel()] == list(range(2 * count, 10))


@pytest.mark.parametrize(("version", "policy"), [(1, "MASK"), (2, "PARTIAL")])
def test_a_stored_checkpoint_resumes_where_it_did(version, policy):
    stored = json.loads((FIXTURES / f"checkpoint-v{version}.json").read_text())
    iterator = resumed(stored["state"], policy=LastBatchPolicy[policy])
    assert take(iterator, 4) == stored["next_steps"]
