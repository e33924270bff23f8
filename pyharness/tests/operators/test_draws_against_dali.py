"""Noise, choices and random windows have real DALI's distributions."""

import numpy as np
import pytest
from dali_oracle import both, ours, theirs

pytestmark = pytest.mark.peers


def distance(a, b):
    """Kolmogorov and Smirnov's, in units whose chance of passing 2.5 is under one in 100,000."""
    a, b = np.sort(np.ravel(a)), np.sort(np.ravel(b))
    points = np.concatenate([a, b])
    gap = (
        np.searchsorted(a, points, "right") / a.size - np.searchsorted(b, points, "right") / b.size
    )
    return np.abs(gap).max() * (a.size * b.size / (a.size + b.size)) ** 0.5


def assert_alike(text, measure=lambda sample: sample, **inputs):
    """Each element of the measure has one distribution over the samples."""
    for got, wanted in zip(*both(text, **inputs), strict=True):
        assert (got.layout, got.samples[0].dtype) == (wanted.layout, wanted.samples[0].dtype)
        a, b = (np.array([measure(s) for s in each.samples], float) for each in (got, wanted))
        assert a.shape == b.shape
        columns = zip(a.reshape(len(a), -1).T, b.reshape(len(b), -1).T, strict=True)
        assert max(distance(*pair) for pair in columns) < 2.5


def many(**inputs):
    return {name: [value] * 100 for name, value in inputs.items()} | {"batches": 50}


def test_the_comparison_notices_a_small_bias():
    levels = many(x=np.zeros(1, "f4"))
    (biased,), (fair,) = (
        ours("fn.noise.gaussian(x, mean=0.2)", **levels),
        theirs("fn.noise.gaussian(x)", **levels),
    )
    assert distance(biased.samples, fair.samples) > 2.5


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize(
    "call",
    [
        "gaussian(x, mean=2, stddev=9)",
        "shot(x)",
        "shot(x, factor=0.5)",
        "shot(x, factor=40)",
        "salt_and_pepper(x, prob=0.4, salt_vs_pepper=0.3)",
        "salt_and_pepper(x, prob=0.5, per_channel=True, salt_val=9, pepper_val=1)",
    ],
)
def test_noise(call, dtype):
    x = np.array([[[0, 3, 14], [40, 128, 250]]], dtype)

    def with_differences(sample):
        return [*sample.ravel(), *np.diff(sample.astype(float).ravel())]

    assert_alike(f"fn.noise.{call}", with_differences, layouts={"x": "HWC"}, **many(x=x))


def test_choices():
    calls = "c(5), c(x), c(x[0], p=[0.2, 0, 0.8], shape=[2]), c(x, x[0]), c(x[1, 0], shape=[2, 2])"
    x = np.array([[1, 2, 3], [4, 5, 6]], "i2")
    assert_alike(f"c = fn.random.choice\n[{calls}]", layouts={"x": "HW"}, **many(x=x))


@pytest.mark.parametrize("bounds", ["", "x,", "in_shape=[9, 20, 6],"])
def test_windows_about_a_region(bounds):
    region = "roi_start=[1, 2, 5], roi_shape=[2, 15, 1], crop_shape=[6, 4, 6]"
    assert_alike(f"fn.roi_random_crop({bounds} {region})", **many(x=np.zeros((9, 20, 6), "u1")))


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "format='start_end', output_class=True, foreground_prob=0.6",
        "format='box', ignore_class=True, k_largest=2",
        "classes=[1, 3, 7], class_weights=[1, 3, 5], output_class=True",
        "class_weights=[0, 1, 1], background=2, output_class=True",
        "classes=[0, 2], output_class=True, threshold=[1, 2, 2]",
        "threshold=[9, 9, 9], output_class=True",
    ],
)
def test_objects_in_a_mask(arguments):
    mask = np.random.default_rng(3).choice([0, 0, 0, 1, 2, 3], (3, 5, 7)).astype("u1")
    mask[0, :4, :6], mask[2, 2:, 2:] = 1, 3
    assert_alike(f"fn.segmentation.random_object_bbox(x, {arguments})", **many(x=mask))


@pytest.mark.parametrize("attempts", [1, 20])
def test_ssds_crops(attempts):
    boxes = np.array([[0.1, 0.2, 0.7, 0.9], [0.5, 0.4, 0.95, 0.8]], "f4")
    inputs = many(x=np.mgrid[:50, :60, :1][1].astype("u1"), b=boxes, n=np.array([3, 4], "i4"))
    text = f"fn.ssd_random_crop(x, b, n, num_attempts={attempts})"
    assert_alike(
        text, lambda s: [*s.shape, *s.ravel()[:1], s.ravel()[-1]], layouts={"x": "HWC"}, **inputs
    )
