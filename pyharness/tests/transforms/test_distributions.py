"""Random transforms draw as the originals do. The same test fails each with a planted bias."""

import random
from collections import Counter

import numpy as np
import pytest
import timm.data
import torch
from pictures import coordinates, picture
from PIL import Image
from scipy import stats
from timm.data import auto_augment, random_erasing
from timm.data.transforms import RandomResizedCropAndInterpolation
from torchvision import transforms as v1
from torchvision.transforms import InterpolationMode, v2

import feedline

DRAWS = 2000
#: Seeds are fixed, so this only has to separate the right draws from the planted ones.
LEVEL = 1e-4
NEAREST = InterpolationMode.NEAREST
SMALL = picture(16, 14)


def window(result):
    seen = np.asarray(result).astype(int)
    (left, top, _), (right, bottom, _) = seen[0, 0], seen[-1, -1] + 1
    width, height = right - left, bottom - top
    return left, top, width, height, width * height, width / height


def outcome(result):
    return np.asarray(result).tobytes()


def tones(result):
    pixels = np.asarray(result).astype(float)
    red, green, blue = pixels.mean((0, 1))
    return red, green, blue, red - blue, pixels.std(), np.abs(np.diff(pixels, axis=0)).mean()


def erased(result):
    rows, columns = np.nonzero((result != 1).any(0).numpy())
    if not rows.size:
        return 0, 0, 0, 0, 0, 0
    values = result[:, rows, columns].numpy()
    ratio = (np.ptp(rows) + 1) / (np.ptp(columns) + 1)
    return rows.min(), columns.min(), rows.size, ratio, values[0, 0], np.ptp(values[0])


def erasing(T, **settings):
    return v1.Compose([v1.ToTensor(), T.RandomErasing(**settings)])


def timm_erasing(**settings):
    return erasing(random_erasing, device="cpu", **settings)


def timm_augment(config):
    return auto_augment.rand_augment_transform(config, {"interpolation": 0})


WHITE = Image.new("RGB", (40, 30), "white")
GRID = coordinates(60, 40)
#: By name: the image, what is measured, the transform for a setting, that setting, and a bias.
CASES = {}
for version, T in ("v1", v1), ("v2", v2):
    CASES |= {
        f"{version} {name}": case
        for name, case in {
            "crop area": (
                GRID,
                window,
                lambda x, T=T: T.RandomResizedCrop(64, (x, 1), interpolation=NEAREST),
                0.08,
                0.18,
            ),
            "crop ratio": (
                GRID,
                window,
                lambda x, T=T: T.RandomResizedCrop(64, ratio=(0.5, x), interpolation=NEAREST),
                2,
                1.6,
            ),
            "crop place": (
                coordinates(9, 8),
                outcome,
                lambda x, T=T: T.RandomCrop(6, (1, 0, x, 0)),
                1,
                2,
            ),
            "flips": (
                SMALL,
                outcome,
                lambda x, T=T: T.Compose([T.RandomHorizontalFlip(x), T.RandomVerticalFlip(0.2)]),
                0.5,
                0.6,
            ),
            "grey": (SMALL, outcome, lambda x, T=T: T.RandomGrayscale(x), 0.1, 0.17),
            "solarize": (
                SMALL,
                outcome,
                lambda x, T=T: T.RandomApply([v1.RandomSolarize(99)], x),
                0.8,
                0.6,
            ),
            "jitter": (SMALL, tones, lambda x, T=T: T.ColorJitter(x, 0.4, 0.4, 0.1), 0.4, 0.6),
            "jitter order": (
                SMALL,
                outcome,
                lambda x, T=T: T.ColorJitter((2, 2), (0.5, 0.5), (x, x)),
                3,
                1,
            ),
            "rand_augment": (SMALL, outcome, lambda x, T=T: T.RandAugment(x), 2, 1),
            "trivial_augment": (SMALL, outcome, lambda x, T=T: T.TrivialAugmentWide(x), 31, 16),
            "auto_augment": (
                SMALL,
                outcome,
                lambda x, T=T: T.AutoAugment(v1.AutoAugmentPolicy(x)),
                "imagenet",
                "cifar10",
            ),
            "erasing": (
                WHITE,
                erased,
                lambda x, T=T: erasing(T, p=0.8, scale=(0.02, x)),
                0.33,
                0.26,
            ),
            "erasing noise": (
                WHITE,
                erased,
                lambda x, T=T: erasing(T, p=1, ratio=(x, 2), value="random"),
                0.3,
                0.45,
            ),
        }.items()
    }
CASES |= {
    "blur": (
        SMALL,
        lambda r: [round(tones(r)[-1] / 0.5)],
        lambda x: v2.GaussianBlur(5, (0.1, x)),
        2,
        1.5,
    ),
    "timm crop": (
        GRID,
        window,
        lambda x: RandomResizedCropAndInterpolation(64, (x, 1), interpolation="nearest"),
        0.08,
        0.18,
    ),
    "timm filter": (
        SMALL,
        outcome,
        lambda x: RandomResizedCropAndInterpolation(9, (2, 2), interpolation=x),
        "random",
        "bicubic",
    ),
    "timm normal magnitudes": (
        SMALL,
        outcome,
        lambda x: timm_augment(f"rand-m9-n1-mstd{x}-inc1-p1"),
        0.5,
        3,
    ),
    "timm uniform magnitudes": (
        SMALL,
        tones,
        lambda x: timm_augment(f"rand-m{x}-mstd101-p1"),
        9,
        5,
    ),
    "timm weights": (SMALL, outcome, lambda x: timm_augment(f"rand-m7-n{x}-tweights"), 3, 2),
    "timm auto_augment": (
        SMALL,
        outcome,
        lambda x: auto_augment.auto_augment_transform(x, {"interpolation": 0}),
        "original",
        "originalr",
    ),
    "timm erasing": (WHITE, erased, lambda x: timm_erasing(mode="pixel", max_count=x), 3, 1),
    "timm erasing by channel": (
        WHITE,
        erased,
        lambda x: timm_erasing(mode="rand", probability=x),
        0.5,
        0.62,
    ),
}


def measure(transform, image, measured):
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)
    return [measured(transform(image)) for _ in range(DRAWS)]


def chance_of_being_alike(some, others):
    if not isinstance(some[0], bytes):
        columns = zip(np.transpose(some), np.transpose(others), strict=True)
        return min(stats.ks_2samp(a, b, method="asymp").pvalue for a, b in columns)
    together = Counter(some + others)
    counts = [Counter(each if together[each] >= 10 else b"" for each in r) for r in (some, others)]
    kinds = counts[0] + counts[1]
    return stats.chi2_contingency([[each[kind] for kind in kinds] for each in counts]).pvalue


@pytest.mark.parametrize("name", CASES)
def test_draws_are_the_originals_and_a_bias_would_show(name):
    image, measured, make, setting, biased = CASES[name]
    ours, planted = feedline.compile(make(setting)), feedline.compile(make(biased))
    assert "In Python" not in ours.explain()
    theirs = measure(make(setting), image, measured)
    assert chance_of_being_alike(measure(ours, image, measured), theirs) > LEVEL
    assert chance_of_being_alike(measure(planted, image, measured), theirs) < LEVEL


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"auto_augment": "rand-m9-mstd0.5-inc1", "re_prob": 0.25, "re_mode": "pixel"},
        {"auto_augment": "v0", "interpolation": "random", "vflip": 0.5},
        {"color_jitter_prob": 0.8, "grayscale_prob": 0.2, "gaussian_blur_prob": 0.5},
        {"no_aug": True},
    ],
)
def test_timms_training_transforms_are_wholly_native(settings):
    compiled = feedline.compile(timm.data.create_transform(32, is_training=True, **settings))
    assert "In Python" not in compiled.explain()
    results = torch.stack([compiled(picture(70, 50)) for _ in range(50)])
    assert results.shape == (50, 3, 32, 32)
    assert (len(results.unique(dim=0)) == 1) == ("no_aug" in settings)
