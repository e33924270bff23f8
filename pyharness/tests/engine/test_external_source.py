import itertools
import pickle
import threading
import weakref

import numpy as np
import pytest
from pipelines import counting, drain, flat, id_reader, pipeline

import feedline as dali
from feedline import fn, ops, types

either_way = pytest.mark.parametrize("parallel", [False, True], ids=["serial", "parallel"])


def test_a_serial_source_is_asked_depth_minus_one_ahead_on_the_callers_thread():
    calls = []

    def source(iteration):
        calls.append((iteration, threading.get_ident()))
        return np.zeros((2, 1))

    pipe = pipeline(fn.external_source(source), prefetch_queue_depth=3)
    pipe.build()
    assert not calls
    pipe.run()
    pipe.run()
    assert calls == [(i, threading.get_ident()) for i in range(4)]


def test_a_callable_with_no_argument_runs_again_after_a_reset():
    ids = itertools.count()

    def source():
        if (value := next(ids)) % 3 == 2:
            raise StopIteration
        return [np.array(value)]

    pipe = pipeline(fn.external_source(source))
    assert drain(pipe) == [[0], [1]]
    assert drain(pipe) == []
    pipe.reset()
    assert drain(pipe) == [[3], [4]]


def test_a_quiet_per_sample_source_spans_the_seam():
    pipe = pipeline(fn.external_source(list(np.arange(5)), batch=False, cycle=True))
    assert [flat(pipe.run()[0]) for _ in range(4)] == [[0, 1], [2, 3], [4, 0], [1, 2]]


@either_way
def test_a_sample_is_copied_when_it_is_returned(parallel):
    recycled = np.zeros(1)

    def source(info):
        recycled[0] = info.idx_in_epoch
        return recycled

    pipe = pipeline(fn.external_source(source, batch=False, parallel=parallel), batch_size=8)
    assert flat(pipe.run()[0]) == list(range(8))


@either_way
@pytest.mark.parametrize(
    "batch",
    [
        np.array([[0], [1]]),
        np.array([[0, 9], [1, 9]])[:, :1],
        np.array([[0], [1]], ">i4"),
        (np.int16(0), np.int16(1)),
        dali.tensors.TensorListCPU(np.array([[0], [1]])),
    ],
    ids=["array", "strided", "big-endian", "scalars", "tensor-list"],
)
def test_any_kind_of_array_is_a_batch(parallel, batch):
    assert drain(pipeline(fn.external_source([batch], parallel=parallel))) == [[0, 1]]


@either_way
@pytest.mark.parametrize(
    ("batch", "options", "error", "words"),
    [
        ([1, 2], {}, RuntimeError, "got int"),
        ([b"jpeg"], {}, RuntimeError, "np.frombuffer"),
        (None, {}, RuntimeError, "got NoneType"),
        ([], {}, RuntimeError, "no sample"),
        (np.array(["a"]), {}, RuntimeError, "not supported"),
        (np.zeros(3), {}, RuntimeError, "more samples than the batch size"),
        ([np.zeros(1), np.zeros(1, np.int8)], {}, RuntimeError, "one type"),
        (np.zeros(2), {"dtype": types.FLOAT}, RuntimeError, "expected data of type float32"),
        (np.zeros(2), {"layout": "X"}, RuntimeError, "cannot describe"),
        ([np.zeros(2)], {"num_outputs": 2}, IndexError, "`num_outputs` is 2"),
        ([np.zeros(2), np.zeros(1)], {"num_outputs": 2}, RuntimeError, "1 for output 1"),
    ],
)
def test_a_bad_batch_is_an_error_that_names_the_source(parallel, batch, options, error, words):
    pipe = pipeline(fn.external_source(lambda _: batch, name="mine", parallel=parallel, **options))
    for _ in range(2):
        with pytest.raises(error, match=words) as caught:
            pipe.run()
        assert "mine" in str(caught.value) + str(getattr(caught.value, "__notes__", ""))


@pytest.mark.parametrize(
    ("source", "options", "error", "words"),
    [
        (3, {}, TypeError, "must be a callable"),
        (lambda a, b: a, {}, TypeError, "exactly one"),
        (lambda *a: a, {}, TypeError, "exactly one"),
        ((x for x in []), {"cycle": True}, TypeError, "Cannot cycle through a generator"),
        ([], {"cycle": "loud"}, ValueError, "loud"),
        (lambda: 0, {"cycle": "no"}, ValueError, "cycle"),
        ([], {"parallel": True, "batch": False}, TypeError, "must be run in a batch mode"),
        (lambda: 0, {"parallel": True}, TypeError, "must accept exactly one argument"),
        ([], {"parallel": True, "prefetch_queue_depth": 0}, ValueError, "at least 1"),
        ([], {"prefetch_queue_depth": 2}, ValueError, "parallel"),
        ([], {"dtype": np.float32}, TypeError, "types"),
    ],
)
def test_a_source_that_cannot_work_is_refused_at_once(source, options, error, words):
    with pytest.raises(error, match=words):
        fn.external_source(source, **options)


def test_the_class_form_is_per_sample_when_parallel():
    assert drain(pipeline(ops.ExternalSource(counting(5), parallel=True)())) == [
        [0, 1],
        [2, 3],
        [4],
    ]


def test_a_serial_exception_arrives_itself_in_order_and_a_retry_loses_nothing():
    failures = [KeyError("flaky")]
    original = failures[0]

    def source(info):
        if info.idx_in_epoch == 5 and failures:
            raise failures.pop()
        return counting(8)(info)

    pipe = pipeline(fn.external_source(source, batch=False), prefetch_queue_depth=4)
    assert [flat(pipe.run()[0]) for _ in range(2)] == [[0, 1], [2, 3]]
    with pytest.raises(KeyError) as caught:
        pipe.run()
    assert caught.value is original
    assert "idx_in_epoch=5" in caught.value.__notes__[0]
    assert caught.traceback[-1].name == "source"
    assert drain(pipe) == [[4, 5], [6, 7]]


def test_a_keyboard_interrupt_in_a_callback_is_not_kept_waiting_and_loses_nothing():
    interrupts = [KeyboardInterrupt()]

    def source(info):
        if info.idx_in_epoch == 3 and interrupts:
            raise interrupts.pop()
        return counting(4)(info)

    pipe = pipeline(fn.external_source(source, batch=False))
    with pytest.raises(KeyboardInterrupt):
        pipe.run()
    assert drain(pipe) == [[0, 1], [2, 3]]


def test_running_a_pipeline_from_its_own_callback_is_an_error_not_a_deadlock():
    pipe = pipeline(fn.external_source(lambda: pipe.run()))
    with pytest.raises(RuntimeError, match="its own callback"):
        pipe.run()


def test_a_source_that_ends_the_epoch_does_not_move_a_reader():
    for depth in (1, 4):
        source = fn.external_source(counting(4), batch=False, parallel=True)
        pipe = pipeline([id_reader(50), source], prefetch_queue_depth=depth)
        assert drain(pipe) == [[0, 1], [2, 3]]
        pipe.reset()
        assert drain(pipe) == [[4, 5], [6, 7]]


def test_feed_input_copies_queues_and_reports_underflow():
    node = fn.external_source(name="x")
    pipe = pipeline([node, fn.external_source(counting(99), batch=False, name="y")])
    data = np.array([[1], [2]])
    pipe.feed_input("x", data, layout="C")
    data += 2
    pipe.feed_input(node, data, layout="C")
    first, second = pipe.run()[0], pipe.run()[0]
    assert (flat(first), flat(second), first.layout()) == ([1, 2], [3, 4], "C")
    with pytest.raises(IndexError, match='"x" has no data'):
        pipe.run()
    assert [flat(batch) for batch in pipe.run(x=data)] == [[3, 4], [4, 5]]
    with pytest.raises(KeyError, match="z"):
        pipe.feed_input("z", data)
    with pytest.raises(RuntimeError, match="cannot be fed"):
        pipe.feed_input("y", data)


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_iter_setup_feeds_and_ends_the_epoch(depth):
    class Legacy(dali.Pipeline):
        def define_graph(self):
            self.ids = ops.ExternalSource()()
            self.left = iter(range(3))
            return self.ids

        def iter_setup(self):
            try:
                self.feed_input(self.ids, [np.array(next(self.left))])
            except StopIteration:
                self.left = iter(range(3))
                raise

    pipe = Legacy(1, 1, None, prefetch_queue_depth=depth)
    for _ in range(3):
        assert drain(pipe) == [[0], [1], [2]]
        pipe.reset()


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (
            types.SampleInfo,
            {"idx_in_epoch": 2**40, "idx_in_batch": 1, "iteration": 2, "epoch_idx": 3},
        ),
        (types.BatchInfo, {"iteration": 2, "epoch_idx": 3}),
    ],
)
def test_an_info_can_be_made_changed_and_pickled(kind, fields):
    info = kind(**fields)
    assert repr(kind(*fields.values())) == repr(info)
    assert repr(info) == f"{kind.__name__}({', '.join(f'{k}={v}' for k, v in fields.items())})"
    info.epoch_idx = fields["epoch_idx"] = -1
    copy = pickle.loads(pickle.dumps(info))
    assert {name: getattr(copy, name) for name in fields} == fields
    assert type("Mine", (kind,), {})(**fields).iteration == 2
    with pytest.raises(TypeError):
        kind(1)
    reference = weakref.ref(info)
    del info
    assert reference() is None


def test_a_source_may_keep_the_infos_that_it_is_given():
    kept = []
    source = fn.external_source(lambda info: kept.append(info) or np.zeros(1), batch=False)
    pipeline(source, 3, prefetch_queue_depth=1).run()
    assert [info.idx_in_epoch for info in kept] == [0, 1, 2]
