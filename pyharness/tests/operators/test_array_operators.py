import ctypes
import itertools

import numpy as np
import pytest
from dali_oracle import assert_same, ours
from pipelines import counting, flat, id_reader, pipeline

from feedline import fn

IMAGES = {
    "x": [
        np.arange(24, dtype="u1").reshape(2, 4, 3),
        np.arange(9, dtype="u1").reshape(1, 3, 3) * 3,
    ],
    "layouts": {"x": "HWC"},
}
TYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8"]


@pytest.mark.parametrize(
    ("text", "dtype", "expected"),
    [
        ("255 - x", "i4", [55, 252]),
        ("(x > 100) * x", "u1", [200, 0]),
        ("x + x", "u1", [144, 6]),
        ("x / 8", "f4", [25, 0.375]),
        ("-7 // x", "i4", [0, -2]),
        ("x * np.int8(-1)", "i2", [-200, -3]),
        ("np.float32([[1], [2]]) * x", "f4", [[200, 3], [400, 6]]),
        ("fn.cast(x, dtype=types.FLOAT16) ** 2", "f2", [40000, 9]),
        ("(x >= 200) ^ True", "?", [False, True]),
        ("math.clamp(x, 5, 100)", "i4", [100, 5]),
        ("math.floor(math.sqrt(x))", "f4", [14, 1]),
        ("fn.normalize(x)", "f4", [1, -1]),
        ("fn.normalize(x, mean=[100, 1], stddev=2, batch=True)", "f4", [50, 1]),
        ("fn.pad(x, shape=3, fill_value=9)", "u1", [200, 3, 9]),
        ("fn.one_hot(x, num_classes=4)", "f4", [[0, 0, 0, 0], [0, 0, 0, 1]]),
        ("fn.cat(x, fn.copy(x))", "u1", [200, 3, 200, 3]),
        ("fn.stack(x, x, axis=1)", "u1", [[200, 200], [3, 3]]),
        ("fn.shapes(fn.reshape(x, [1, -1, 1]))", "i8", [1, 2, 1]),
        ("fn.constant(fdata=1.5, shape=[2])", "f4", [1.5, 1.5]),
        ("ops.Compose([ops.Cast(dtype=types.INT16), lambda v: -v])(x)", "i2", [-200, -3]),
    ],
)
def test_values_and_types(text, dtype, expected):
    ((_, (got,)),) = ours(text, x=[np.array([200, 3], "u1")])
    np.testing.assert_array_equal(got, np.array(expected, dtype), strict=True)


def test_broadcasting_agrees_with_numpy_beyond_one_run():
    random = np.random.default_rng(0)
    for left, right in [((700, 3), (3,)), ((5, 1, 300), (4, 1)), ((0, 4), (4,)), ((), (1500,))]:
        a, b = (np.asarray(random.integers(-99, 99, shape), "i4") for shape in (left, right))
        np.testing.assert_array_equal(ours("a * b - a", a=[a], b=[b])[0].samples[0], a * b - a)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x // 0", "division by zero"),
        ("(x > 1) + (x > 2)", "bools alone"),
        ("x & 1.5", "integers or bools"),
        ("x + np.zeros(2)", r"\[2, 4, 3\] and \[2\] cannot be broadcast"),
        ("fn.reshape(x, shape=[5, -1])", "cannot reshape"),
        ("fn.cat(x, x * 1)", "cannot join uint8 .* and int32"),
        ("fn.stack(x, axis=4)", "no axis 4"),
        ("fn.pad(x, axis_names='F')", "no axis F"),
        ("fn.normalize(x, axes=[2], batch=True)", "same in all samples"),
        ("fn.constant(idata=[1, 2, 3], shape=[2, 2])", "3 values cannot fill"),
    ],
)
def test_mistakes_are_named(text, words):
    with pytest.raises(RuntimeError, match=words):
        ours(text, **IMAGES)


def test_normal_draws_have_the_given_mean_spread_and_tails():
    ((_, (draws,)),) = ours("fn.random.normal(x, mean=3, stddev=2)", x=[np.zeros(100_000)])
    assert (draws.mean(), draws.std()) == pytest.approx((3, 2), abs=0.03)
    assert np.mean(abs(draws - 3) > 4) == pytest.approx(0.0455, abs=0.003)


def test_scheduling_by_hand():
    pipe = pipeline(fn.external_source(counting(8), batch=False), prefetch_queue_depth=2)
    for _ in range(2):
        pipe.schedule_run()
        assert [flat(pipe.share_outputs()[0]) for _ in range(2)] == [[0, 1], [2, 3]]
        pipe.release_outputs()
        with pytest.raises(StopIteration):
            pipe.share_outputs()
        pipe.schedule_run()
        assert flat(pipe.outputs()[0]) == [4, 5]
        pipe._prefetch()
        assert flat(pipe.share_outputs()[0]) == [6, 7]
        with pytest.raises(StopIteration):
            pipe.share_outputs()
        pipe.reset()
    with pytest.raises(RuntimeError, match="Mixing pipeline API type"):
        pipe.run()


def test_raw_outputs_copy_to_external_memory():
    import torch

    from feedline.plugin.pytorch import feed_ndarray, to_torch_type

    (batch,) = pipeline(id_reader(9), 3).run()
    target = np.zeros(4, "i4")
    batch.copy_to_external(target.ctypes.data)
    batch[2].copy_to_external(ctypes.c_void_p(target.ctypes.data + 12), None)
    assert target.tolist() == [0, 1, 2, 2]
    with pytest.raises(ValueError, match="null"):
        batch.copy_to_external(ctypes.c_void_p(0))
    copy = feed_ndarray(batch, torch.empty(3, 1, dtype=to_torch_type[batch.dtype]))
    assert copy.tolist() == [[0], [1], [2]]
    with pytest.raises(AssertionError, match=r"into torch\.float32"):
        feed_ndarray(batch, torch.empty(3, 1))


@pytest.mark.peers
@pytest.mark.parametrize("left", TYPES)
def test_promotion_and_values_are_dalis(left):
    inputs = {"a": [np.array([100, -3, 1, 7]).astype(left)]}
    inputs |= {f"b{i}": [np.array([3, 2, 1, 7]).astype(t)] for i, t in enumerate(TYPES)}
    expressions = []
    for (i, right), form in itertools.product(
        enumerate(TYPES),
        ["a+B", "B-a", "a*B", "a/B", "a//B", "a<B", "a>=B", "a==B", "a!=B", "a^B", "math.max(a,B)"],
    ):
        bools, reals = left == right == "?", "f" in left + right
        if not (reals if "^" in form else bools and form[1] not in "*<>=!"):
            expressions.append(form.replace("B", f"b{i}"))
    assert_same(", ".join(expressions), rtol=1e-6, **inputs)


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["u1", "i8", "f4", "f8"])
def test_math_is_dalis(dtype):
    names = "abs fabs floor ceil sqrt rsqrt cbrt exp log log2 log10 sin cos tan asin acos atan"
    calls = [f"math.{name}(x)" for name in f"{names} sinh cosh tanh asinh acosh atanh".split()]
    calls += [f"math.{name}(x, 2)" for name in ("pow", "fpow", "min", "atan2")]
    calls += ["math.clamp(x, 2, 3.5)", "-x", "2 ** x", "x + True", "1.5 - x", "x * np.uint8(3)"]
    assert_same(", ".join(calls), rtol=1e-5, x=[np.array([1, 1.5, 2, 5.25]).astype(dtype)])


@pytest.mark.peers
@pytest.mark.parametrize(
    "text",
    [
        "x + np.float32([1, 2, 3]), x * types.Constant(2, types.UINT8), fn.copy(x)",
        "fn.shapes(x), fn.shapes(x, dtype=types.FLOAT)",
        "fn.reshape(x, shape=[-1, 3]), fn.reshape(x, shape=[3, -1, 1])",
        "fn.reshape(x, layout='ABC')",
        "fn.reshape(x, rel_shape=[1, -1]), fn.reshape(x, np.int32([-1]), layout='X')",
        "fn.pad(x), fn.pad(x, axes=[0], shape=[5], fill_value=3.7), fn.pad(x, shape=[-1, 1, 4])",
        "fn.pad(x, axes=[1], align=3), fn.pad(x, axes=[1], shape=[1], align=2)",
        "fn.pad(x, axis_names='WH', shape=[7, 3], align=[2, 1]), fn.pad(x * -1.0, fill_value=-1)",
        "fn.cat(x, x, axis=-1), fn.cat(x, x, x, axis_name='W'), fn.cat(x, x)",
        "fn.stack(x, x), fn.stack(x, x, axis=-1, axis_name='F'), fn.stack(x, x, axis=1)",
        "fn.normalize(x), fn.normalize(x * 0), fn.normalize(x, axes=[0, 1], ddof=1, epsilon=1)",
        "fn.normalize(x, axis_names='HW', batch=True), fn.normalize(x, batch=True)",
        "fn.normalize(x, mean=3.0), fn.normalize(x, mean=np.float32([[[1, 2, 3]]]))",
        "fn.normalize(x, stddev=3.0, dtype=types.UINT8, shift=5.1, scale=2)",
        "fn.normalize(x, mean=2, stddev=2, epsilon=5), fn.normalize(x, mean=x * 0.5, stddev=2)",
        "fn.one_hot(x, num_classes=4), fn.one_hot(x, num_classes=4, axis=0, axis_name='K')",
        "fn.one_hot(np.int32([[2]]), num_classes=4)",
        "fn.one_hot(np.int32([2]), num_classes=4, axis=0)",
        "fn.one_hot(np.int32([1, -1]), num_classes=2, on_value=9, off_value=1, dtype=types.INT16)",
        "fn.constant(fdata=[1.5]), fn.constant(idata=[1, 2]), fn.constant(idata=3, shape=[])",
        "fn.constant(fdata=1.5, shape=[2, 2], dtype=types.INT32, layout='HW'), types.Constant(2.5)",
    ],
)
def test_array_operators_are_dalis(text):
    assert_same(text, atol=1e-5, **IMAGES)
