import gc
import warnings

import numpy as np
import pytest
from pipelines import counting, drain, flat, id_reader, pipeline

import feedline as dali
from feedline import fn, ops, types


def test_the_three_styles_give_the_same_batches():
    @dali.pipeline_def(batch_size=9, num_threads=1)
    def decorated(size):
        return id_reader(size, random_shuffle=True), fn.random.uniform()

    class Subclass(dali.Pipeline):
        def __init__(self):
            super().__init__(4, 2, 0, 5)
            self.input = ops.FileReader(files=[__file__] * 20, random_shuffle=True)
            self.device = self.iterator = ops.Uniform()

        def define_graph(self):
            return [self.input(name="Reader")[1], self.device()]

        def __len__(self):
            return 0

    early = id_reader(20, random_shuffle=True)
    scoped = dali.Pipeline(4, 3, None, seed=5)
    with scoped:
        assert dali.Pipeline.current() is scoped
        scoped.set_outputs(early, fn.random.uniform())
    assert dali.Pipeline.current() is None

    pipes = [decorated(20, batch_size=4, seed=5), Subclass(), scoped]
    first, *others = ([flat(batch) for batch in pipe.run()] for pipe in pipes)
    assert len(set(first[0])) == len(set(first[1])) == 4
    assert others == [first, first]


def test_pipeline_def_on_a_method_and_with_a_parameter_that_captures_a_keyword():
    class Loader:
        @dali.pipeline_def(batch_size=2, num_threads=1)
        def graph(self, seed):
            return seed, np.arange(3.0)

    pipe = Loader().graph(seed=7)
    assert pipe.seed is None
    sevens, ranges = pipe.run()
    assert (flat(sevens), sevens.dtype) == ([7, 7], types.INT32)
    assert (ranges.shape(), ranges.dtype) == ([(3,), (3,)], types.FLOAT)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"batch_size": None}, ValueError, "batch_size"),
        ({"batch_size": 0}, ValueError, "batch_size"),
        ({"batch_size": 2.5}, TypeError, "batch_size"),
        ({"num_threads": 0}, ValueError, "num_threads"),
        ({"num_threads": None}, TypeError, "num_threads"),
        ({"prefetch_queue_depth": 0}, ValueError, "prefetch_queue_depth"),
        ({"py_start_method": "thread"}, ValueError, "py_start_method"),
        ({"output_dtype": types.FLOAT}, RuntimeError, "expected data of type float32"),
        ({"output_ndim": [2]}, RuntimeError, "2 dimensions"),
        ({"output_layout": "X"}, RuntimeError, 'layout "X"'),
    ],
)
def test_a_bad_option_is_named(options, error, words):
    pipe = pipeline(id_reader(3), **options)
    with pytest.raises(error, match=words):
        pipe.run()


def test_an_unknown_operator_or_argument_is_named():
    with pytest.raises(AttributeError, match=r"no operator `fn\.readers\.video`"):
        fn.readers.video()
    with pytest.raises(AttributeError, match=r"no operator `ops\.Warp`"):
        ops.Warp()
    with pytest.raises(TypeError, match=r"readers\.file.*`file_rot`; did you mean `file_root`"):
        fn.readers.file(file_rot="x")
    with pytest.raises(TypeError, match=r"readers\.file: `files`: .* dict"):
        fn.readers.file(files={})
    with pytest.raises(NotImplementedError, match="`debug` mode"):
        dali.pipeline_def(debug=True)(lambda: 1)()
    with pytest.raises(TypeError, match="condition"):
        bool(id_reader(1))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (fn.external_source, {"num_outputs": 1.5}, "`num_outputs` must be an integer, not 1.5"),
        (fn.external_source, {"ndim": -1}, "`ndim` must be 0 or more, not -1"),
        (fn.external_source, {"layout": 3}, "`layout` must be a string, not 3"),
        (fn.external_source, {"name": 3}, "`name` must be a string, not 3"),
        (fn.external_source, {"parallel": True, "prefetch_queue_depth": "2"}, "`prefetch_queue"),
        (types.Constant, {"value": 1, "dtype": np.uint8}, "a data type must be one of `types`"),
    ],
)
def test_a_wrong_type_is_one_sentence(function, arguments, message):
    with pytest.raises((TypeError, ValueError), match=f"^{message}.*$"):
        function(**arguments)


def test_a_list_may_hold_arrays_of_no_axes():
    node = fn.constant(idata=[np.array(3), np.bool_(True)])
    assert flat(pipeline([node]).run()[0]) == [3, 1, 3, 1]


def test_help_comes_from_the_schema():
    assert "num_shards (int, default 1)" in fn.readers.file.__doc__
    assert ops.readers.File.__doc__ == fn.file_reader.__doc__ == fn.readers.file.__doc__


def test_lists_of_inputs_give_lists_of_outputs():
    outputs = fn.cast([types.Constant(1), types.Constant(2)], dtype=types.UINT8)
    assert [flat(batch) for batch in pipeline(outputs).run()] == [[1, 1], [2, 2]]


@pytest.mark.parametrize("dtype", list(types.DALIDataType))
def test_batches_convert_without_a_copy_and_outlive_their_pipeline(dtype):
    data = np.arange(12).reshape(2, 3, 2).astype(types.to_numpy_type(dtype))
    pipe = pipeline(fn.external_source([data], layout="HW"))
    (batch,) = pipe.run()
    del pipe
    gc.collect()
    assert (len(batch), batch.layout(), batch.dtype) == (2, "HW", dtype)
    assert batch[-1].shape() == [3, 2]
    stack = batch.as_cpu().as_tensor()
    assert stack.layout() == "NHW"
    for array in (batch.as_array(), np.asarray(stack), np.from_dlpack(stack)):
        np.testing.assert_array_equal(array, data, strict=True)
        assert np.shares_memory(array, batch.at(1))
    with pytest.raises(IndexError):
        batch[2]


def test_gpu_pipelines_run_on_the_cpu_with_one_warning(monkeypatch):
    def build():
        node = fn.external_source(counting(2), batch=False).gpu()
        assert fn.cast(node, dtype=types.INT32).device == "gpu"
        return pipeline([node, fn.cast(node, dtype=types.INT32)])

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("FEEDLINE_DEVICE", raising=False)
    with pytest.warns(UserWarning, match="run on the CPU") as caught:
        assert drain(build()) == [[0, 1]]
    assert len(caught) == 1
    monkeypatch.setenv("FEEDLINE_DEVICE", "cuda")
    with pytest.raises(RuntimeError, match="no usable GPU"):
        build().build()
    monkeypatch.setenv("FEEDLINE_DEVICE", "cpu")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert drain(build()) == [[0, 1]]
