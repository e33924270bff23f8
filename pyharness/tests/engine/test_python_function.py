"""`python_function` runs on the caller's thread, in order."""

import gc
import threading
import weakref

import numpy as np
import pytest
import torch
from pipelines import flat, id_reader, pipeline

from feedline import Pipeline, fn, ops, pipeline_def
from feedline.plugin import pytorch


@pytest.mark.parametrize("depth", [1, 4])
def test_it_sees_only_what_is_asked_for_in_order_on_the_callers_thread(depth):
    seen = []

    def note(stage, x):
        seen.append((threading.get_ident(), stage, int(x[0])))
        x += 1  # Its own copy.
        return x

    ids = id_reader(99)
    first = fn.python_function(ids, function=lambda x: note("a", x))
    second = ops.PythonFunction(lambda x: note("b", x))(first * 10)
    pipe = pipeline([ids, second + 0], num_threads=3, prefetch_queue_depth=depth)
    assert [list(map(flat, pipe.run())) for _ in "12"] == [[[0, 1], [11, 21]], [[2, 3], [31, 41]]]
    wanted = zip("aabbaabb", [0, 1, 10, 20, 2, 3, 30, 40], strict=True)
    assert seen == [(threading.get_ident(), *each) for each in wanted]


def test_batches_several_outputs_layouts_and_no_input():
    def halves(xs):
        return [x / 2 for x in xs], np.zeros((len(xs), 2, 1), "u1")

    how = {"num_outputs": 2, "batch_processing": True, "output_layouts": ["", "HW"]}
    ones = fn.python_function(function=lambda: np.ones(1))
    a, b, c = pipeline([*fn.python_function(id_reader(4), function=halves, **how), ones]).run()
    assert (flat(a), b.layout(), b.shape(), flat(c)) == ([0, 0.5], "HW", [(2, 1)] * 2, [1, 1])


def test_an_error_keeps_its_type_and_the_batch_is_tried_again():
    faults = [KeyError("mine")]

    def function(x):
        if x == 3 and faults:
            raise faults.pop()
        return x

    pipe = pipeline(fn.python_function(id_reader(8), function=function))
    assert flat(pipe.run()[0]) == [0, 1]
    with pytest.raises(KeyError, match="mine"):
        pipe.run()
    assert flat(pipe.run()[0]) == [2, 3]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"function": lambda x: next(iter(()))}, "raised StopIteration"),
        ({"function": lambda x: (x, x)}, "`num_outputs` is 1, but the function gave 2"),
        ({"function": lambda x: None}, "expected an array"),
        ({"function": lambda xs: xs[:1], "batch_processing": True}, "given 2 samples, but gave 1"),
    ],
)
def test_a_wrong_result_is_named(arguments, words):
    with pytest.raises(RuntimeError, match=words):
        pipeline(fn.python_function(id_reader(4), **arguments)).run()


def test_in_a_branch_it_gets_only_that_branchs_samples():
    @pipeline_def(enable_conditionals=True, batch_size=4, num_threads=2)
    def graph():
        x = id_reader(8)
        if x > 4:
            x = pytorch.fn.torch_python_function(x, function=lambda xs: [sum(xs)] * len(xs))
        return pytorch.TorchPythonFunction(torch.neg, batch_processing=False)(x)

    pipe = graph()
    assert [flat(pipe.run()[0]) for _ in "12"] == [[0, -1, -2, -3], [-4, -18, -18, -18]]


def test_a_pipeline_that_calls_its_own_method_is_collected():
    class Own(Pipeline):
        def define_graph(self):
            return fn.python_function(function=self.draw)

        def draw(self):
            return np.zeros(1)

    pipe = Own(2, 1)
    pipe.run()
    gone = weakref.ref(pipe)
    del pipe
    gc.collect()
    assert gone() is None
