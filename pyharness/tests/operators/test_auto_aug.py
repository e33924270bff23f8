"""`auto_aug` against real DALI's, step by step and as whole schemes."""

import numpy as np
import pytest
from dali_oracle import both, ours
from image_files import PICTURE

from feedline import fn
from feedline.auto_aug import augmentations

IMPORTS = """
import importlib
names = "core", "augmentations", "auto_augment", "rand_augment", "trivial_augment"
core, a, aa, ra, ta = (importlib.import_module(f"{dali.__name__}.auto_aug.{n}") for n in names)
"""
IMAGE = (np.asarray(PICTURE) * 0.7 + 30).astype("u1")
HWC = {"layouts": {"x": "HWC"}}
#: The largest difference from DALI, where it is not 1.
BOUNDS = {"posterize": 0, "solarize": 0, "solarize_add": 0, "invert": 0, "identity": 0}
BOUNDS |= {"contrast": 2, "sharpness": 2}
WARPS = ["shear_x", "shear_y", "rotate", "translate_x", "translate_y", "translate_y_no_shape"]


@pytest.mark.peers
@pytest.mark.parametrize("layout", ["HWC", "FHWC"])
@pytest.mark.parametrize(
    "name", [*BOUNDS, *WARPS, "brightness", "color", "equalize", "auto_contrast"]
)
def test_each_augmentation_at_each_strength(name, layout):
    how = "num_magnitude_bins=11, shape=[45, 61], fill_value=90"
    text = f"{IMPORTS}a.{name}(x, magnitude_bin=core.signed_bin(n, sign), {how})"
    bins, signs = np.mgrid[:11, :2].reshape(2, -1).astype("i4")
    x = IMAGE if layout == "HWC" else np.stack([IMAGE, IMAGE // 2])
    inputs = {"x": [x] * 22, "n": list(map(np.array, bins)), "sign": list(map(np.array, signs))}
    (got,), (wanted,) = both(text, layouts={"x": layout}, conditionals=True, **inputs)
    assert (got.layout, got.samples[0].dtype) == (wanted.layout, wanted.samples[0].dtype)
    difference = np.abs(np.array(got.samples, int) - wanted.samples)
    # Like Pillow's, it leaves the outermost pixels as they are.
    inner = difference[..., 1:-1, 1:-1, :] if name == "sharpness" else difference
    assert inner.max() <= BOUNDS.get(name, 1)


SCHEMES = [
    "ra.rand_augment(x, n=2, m=9, shape=x.shape())",
    "ra.rand_augment(x, 1, 3, 11, monotonic_mag=False, excluded=['rotate'], "
    "max_translate_abs=(9, 30))",
    "ta.trivial_augment_wide(x, fill_value=None)",
    "aa.auto_augment_image_net(x, shape=[45, 61])",
    *(f"aa.auto_augment(x, '{n}')" for n in ("reduced_image_net", "reduced_cifar10", "svhn")),
]


@pytest.mark.peers
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_scheme_gives_dalis_pictures_as_often(scheme):
    text = f"{IMPORTS}converted({scheme.replace('(', ', ', 1)}"
    found = both(text, x=[IMAGE] * 100, batches=30, conditionals=True, **HWC)
    a, b = (np.array(side[0].samples, "f4")[:, 2:-2, 2:-2] for side in found)
    measures = [lambda s: s.mean((1, 2, 3)), lambda s: s.std((1, 2, 3)), lambda s: s[:, 0, 0, 0]]
    for measure in [*measures, lambda s: np.abs(s - IMAGE[2:-2, 2:-2]).mean((1, 2, 3))]:
        # The shares below each level agree, but for the two levels by which a step may differ.
        levels, own, other = np.arange(0, 256, 0.5), np.sort(measure(a)), np.sort(measure(b))
        share = np.searchsorted(own, levels) / len(own)
        assert (share <= np.searchsorted(other, levels + 2) / len(other) + 0.06).all()
        assert (share >= np.searchsorted(other, levels - 2) / len(other) - 0.06).all()


@pytest.mark.peers
def test_the_policies_and_suites_have_dalis_numbers():
    text = """
def numbers(it): return [sum(it.name.encode()), *(it.mag_range or (0, 0)), it.randomly_negate]
names = "image_net", "reduced_image_net", "reduced_cifar10", "svhn"
policies = [getattr(aa, f"get_{name}_policy")().sub_policies for name in names]
def rows(t): return [[i, *numbers(s), p, m or 0] for i, sub in enumerate(t) for s, p, m in sub]
tables = list(map(rows, policies))
suites = ra.get_rand_augment_suite, ra.get_rand_augment_non_monotonic_suite
suites += (ta.get_trivial_augment_wide_suite,)
tables += [list(map(numbers, suite(shaped))) for suite in suites for shaped in (False, True)]
[types.Constant(np.float32(table)) for table in tables]"""
    for got, wanted in zip(*both(IMPORTS + text, batch_size=1), strict=True):
        np.testing.assert_array_equal(got.samples, wanted.samples)


def test_your_own_augmentation_gets_its_parameter_and_keywords():
    text = """
@core.augmentation(mag_range=(0, 8), randomly_negate=True, mag_to_param=lambda m: [m, 0])
def shift(data, amount, more=0): return data + amount + more
ra.apply_rand_augment([shift], x, n=2, m=1, num_magnitude_bins=5, seed=3, more=10)"""
    (got,) = ours(IMPORTS + text, x=[np.zeros(2, "f4")] * 99)
    assert {tuple(sample) for sample in got.samples} == {(16, 20), (20, 20), (24, 20)}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("ra.rand_augment(x, 2, 31)", "`m` a whole number from 0 to 30"),
        ("ra.rand_augment(x, 2, 3, excluded=['turn'])", "turn.*rotate"),
        ("ra.rand_augment(x, 2, 3, max_translate_rel=0.1)", "with a `shape`"),
        ("aa.auto_augment(x, 'mnist')", "svhn"),
        ("ta.apply_trivial_augment([a.invert], x, colour=1)", "takes.*colour"),
        ("core.Policy('mine', 3, [[(a.rotate, 0.5, 3)]])", "the bin of rotate is 3"),
        ("a.invert(x * 0.5)", "expected uint8"),
    ],
)
def test_misuse_is_named(call, words):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=words):
        ours(IMPORTS + call, x=[IMAGE], **HWC)


def test_a_kernel_that_is_no_sharpening_is_refused():
    blank = augmentations.sharpness.augmentation(mag_to_param=lambda _: np.zeros((3, 3), "f4"))
    with pytest.raises(ValueError, match="sharpness_kernel"):
        blank(fn.zeros(shape=[4, 4, 3]), magnitude_bin=1, num_magnitude_bins=3)
