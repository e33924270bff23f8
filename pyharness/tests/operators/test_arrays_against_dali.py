"""Indexing, reshaping, reducing and filling give real DALI's results, and NumPy's."""

import random

import numpy as np
import pytest
from dali_oracle import assert_same, ours

from feedline import fn

TYPES = ["u1", "i1", "u2", "i2", "i4", "i8", "f4"]


def arrays(dtype, shapes=((5, 7, 3), (1, 1, 3), (2, 70, 3))):
    return [np.random.default_rng(0).uniform(0, 120, shape).astype(dtype) for shape in shapes]


@pytest.mark.peers
@pytest.mark.parametrize("layout", ["HWC", ""])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "text",
    [
        "[x[0], x[-1, 0], x[:, :, 1], x[1:], x[::-1, 1::2], x[-9:9, :0], x[:, 3:0:-2], x[0, 0, 2]]",
        "[x[x.shape()[0] - 1], x[:, x.shape()[2] :], x[dali.newaxis]]",
        "[x.shape(), x.shape(dtype=types.FLOAT), fn.cast_like(x * 2.5, x)]",
        "[fn.transpose(x), fn.transpose(x, perm=[2, 0, 1]), fn.transpose(x, perm=[0, 1, 2])]",
        "[fn.transpose(x, perm=[1, 0, 2], transpose_layout=False), "
        "fn.transpose(x, perm=[0, 2, 1], output_layout='abc')]",
        "[fn.expand_dims(x, axes=[4, 0]), fn.squeeze(x[:1], axes=[0]), "
        "fn.squeeze(x[:1, :, :1], axes=[2, 0])]",
        "[fn.reinterpret(x, dtype=types.UINT8), fn.reinterpret(x, shape=[-1], dtype=types.INT8), "
        "fn.reinterpret(x, layout='abc'), fn.reshape(x, src_dims=[1, -1, 0, 2], layout='abcd')]",
        "[fn.zeros_like(x), fn.ones_like(x, dtype=types.FLOAT), fn.full_like(x, x[0, 0]), "
        "fn.full_like(x, 1.5)]",
        "[fn.zeros(), fn.ones(shape=x.shape(dtype=types.INT32), layout='abc', dtype=types.UINT8), "
        "fn.full(x[0, 0], shape=[2, 3]), fn.full(x[0, 0, 0], shape=[0])]",
    ],
)
def test_values_are_moved_as_by_dali(text, dtype, layout):
    assert_same(text, x=arrays(dtype), layouts={"x": layout})


@pytest.mark.peers
def test_named_axes_are_dalis():
    text = (
        "[fn.squeeze(x[:1], axis_names='H'), fn.expand_dims(x, axes=[3, 0], new_axis_names='ZF'), "
    )
    text += "x[:, dali.newaxis('D')]]"
    assert_same(text, x=arrays("u1"), layouts={"x": "HWC"})


@pytest.mark.peers
@pytest.mark.parametrize("dtype", [*TYPES, "u4", "u8"])
@pytest.mark.parametrize(
    "axes", ["", "axes=[]", "axes=-1", "axes=[0, 2], keep_dims=True", "axis_names='HW'", "axes=1"]
)
def test_reductions_are_dalis(axes, dtype):
    calls = [f"r.{name}(x, {axes})" for name in ("min", "max", "sum", "mean", "mean_square", "rms")]
    calls += [f"r.variance(x, r.mean(x, {axes}), {axes})"]
    if "[]" not in axes:  # There DALI gives 0, whatever the mean.
        calls += [f"r.std_dev(x, r.mean(x, {axes}) + 9, ddof=1, {axes})"]
    calls += [f"r.sum(x, dtype=types.FLOAT, {axes})"] * ("8" not in dtype)
    text = f"r = fn.reductions\n[{', '.join(calls)}]"
    assert_same(text, rtol=1e-5, atol=1e-4, x=arrays(dtype), layouts={"x": "HWC"})


@pytest.mark.peers
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i4", "i8"])
def test_a_table_is_looked_up_as_by_dali(dtype):
    table = "x, keys=[0, 3, 100, 3], values=[0.6, 9, 300, -2], default_value=7"
    text = f"[fn.lookup_table({table}, dtype=t) for t in (types.FLOAT, types.UINT8, types.INT16)]"
    assert_same(text, x=[np.array([[0, 3, -1], [100, 101, 70000]]).astype(dtype)])


@pytest.mark.peers
@pytest.mark.parametrize(
    "text",
    [
        "fn.pad(x, shape=[9, 80, 4], fill_value=-1)",
        "fn.crop(x, crop=[9, 9], out_of_bounds_policy='pad', fill_values=-1)",
        "fn.slice(x, start=[-1, 0], shape=[2, 1], out_of_bounds_policy='pad', fill_values=-2)",
        "fn.erase(x, anchor=[0, 0], shape=[1, 1], fill_value=-1)",
        "fn.paste(x, ratio=2.0, fill_value=-1)",
        "[types.Constant([1.7, -1.7, 2.5], types.INT32), x + types.Constant(1.7, types.INT32)]",
        "fn.color_twist(fn.cast(x, dtype=types.INT16) * types.Constant(4, types.INT16), "
        "contrast=2)",
    ],
)
def test_fillers_and_constants_are_converted_as_by_dali(text):
    assert_same(text, x=arrays("u1"), layouts={"x": "HWC"})


def test_random_indices_and_orders_of_axes_give_what_numpy_does():
    dice = random.Random(0)

    def entry(extent):
        bounds = [dice.choice([None, dice.randint(-7, 7)]) for _ in "ab"]
        step = dice.choice([None, 1, 2, -1, -3, 2**70])
        return dice.choice([slice(*bounds, step), slice(None), dice.randrange(-extent, extent)])

    for _ in range(150):
        shape = [dice.choice([1, 2, 3, 5, 9]) for _ in range(dice.randint(1, 4))]
        (x,) = arrays(dice.choice(["u1", "f2", "f4", "f8"]), [shape])
        index = list(map(entry, shape))
        index[(at := dice.randrange(len(index))) : at + dice.randint(0, 2)] = [...]
        index.insert(dice.randint(0, len(index)), None)
        order = dice.sample(range(len(shape)), len(shape))
        picked, turned = ours(f"[x[{tuple(index)}], fn.transpose(x, perm={order})]", x=[x])
        np.testing.assert_array_equal(picked.samples[0], x[tuple(index)], strict=True)
        np.testing.assert_array_equal(turned.samples[0], x.transpose(order), strict=True)


def test_reductions_over_any_axes_give_what_numpy_does():
    dice = random.Random(0)
    for _ in range(100):
        shape = [dice.choice([1, 2, 3, 5, 50]) for _ in range(dice.randint(1, 4))]
        (x,) = arrays(dice.choice(["?", "u1", "i8", "f8"]), [shape])
        axes = tuple(dice.sample(range(len(shape)), dice.randint(1, len(shape))))
        mean = f"r.mean(x, axes={axes})"
        calls = f"r.max(x, axes={axes}), r.sum(x, axes={axes}), r.variance(x, {mean}, axes={axes})"
        found = ours(f"r = fn.reductions\n[{calls}]", x=[x])
        for got, wanted in zip(found, [x.max(axes), x.sum(axes), x.var(axes)], strict=True):
            np.testing.assert_allclose(got.samples[0], wanted, 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("x[5]", IndexError, r"the index 5 is outside axis 0 of the shape \[5, 7, 3\]"),
        ("x[0, 0, 0, 0]", IndexError, "too many"),
        ("x[..., ...]", IndexError, "one ellipsis"),
        ("x[::0]", ValueError, "step must not be 0"),
        ("x[0.5]", TypeError, "integers, slices or nodes"),
        ("x[x]", RuntimeError, "an index must be one integer"),
        ("list(x)", TypeError, "not iterable"),
        ("fn.transpose(x, perm=[0, 0, 1])", ValueError, "each axis"),
        ("fn.squeeze(x, axes=[0])", RuntimeError, "cannot squeeze"),
        ("fn.expand_dims(x, axes=[4])", RuntimeError, "no axis 4"),
        ("fn.reinterpret(x, dtype=types.INT16)", RuntimeError, "no whole number"),
        ("fn.full(x, shape=[2])", RuntimeError, "broadcast"),
        ("fn.lookup_table(x * 0.5)", RuntimeError, "must be integers"),
        ("fn.reductions.variance(x, x)", RuntimeError, "105 means for 1 results"),
        ("fn.random.choice(x, p=[1.0])", ValueError, "5 numbers that add up to 1"),
    ],
)
def test_misuse_is_named(text, error, words):
    with pytest.raises(error, match=words):
        ours(text, x=arrays("u1")[:1])


def test_a_node_on_the_gpu_has_its_shape_on_the_cpu():
    node = fn.zeros(shape=[2]).gpu()
    assert (node.shape().device, node[0].device) == ("cpu", "gpu")
