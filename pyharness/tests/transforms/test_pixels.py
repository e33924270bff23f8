"""For given parameters, a compiled transform gives torchvision's and timm's pixels."""

import random

import numpy as np
import pytest
import timm.data
import torch
from pictures import coordinates, picture
from PIL import Image
from timm.data import auto_augment
from torchvision import transforms as v1
from torchvision.transforms import InterpolationMode, v2

import feedline

both = pytest.mark.parametrize("T", [v1, v2], ids=["v1", "v2"])
FILTERS = [InterpolationMode(name) for name in ("nearest", "bilinear", "bicubic", "lanczos")]
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def native(transform):
    compiled = feedline.compile(transform)
    assert "In Python" not in compiled.explain()
    return compiled


def distance(ours, theirs):
    assert type(ours) is type(theirs)
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    return np.abs(ours.astype(float) - theirs).max()


def random_picture(dice, mode=None):
    sides = [dice.choice([dice.randint(1, 12), dice.randint(13, 150)]) for _ in range(2)]
    return picture(*sides, dice.getrandbits(32), mode or dice.choice(["RGB", "RGB", "L"]))


def random_framing(T, dice, mode):
    side = lambda: dice.randint(1, 90)  # noqa: E731
    fill = dice.choice([0, 77, (1, 200, 30) if mode == "RGB" else 255])
    border = dice.choice(["constant", "edge", "reflect", "symmetric"])
    padding = dice.choice([3, (0, 40), (1, 2, 30, 4)])
    return dice.choice(
        [
            T.Resize(side(), dice.choice(FILTERS)),
            T.Resize((side(), side()), dice.choice(FILTERS)),
            T.Resize(40, dice.choice(FILTERS), max_size=70),
            T.CenterCrop(side()),
            T.CenterCrop((side(), side())),
            T.Pad(padding, fill, border),
            T.RandomHorizontalFlip(1),
            T.RandomVerticalFlip(1),
            T.RandomGrayscale(1),
            T.RandomApply([T.Resize(side())], dice.choice([0, 1])),
        ]
    )


@both
def test_any_chain_of_resizes_crops_pads_and_flips_is_pillows_to_the_bit(T):
    dice, compared = random.Random(1), 0
    for _ in range(700):
        image = random_picture(dice)
        chain = T.Compose([random_framing(T, dice, image.mode) for _ in range(dice.randint(1, 4))])
        compiled = native(chain) if image.mode == "RGB" else feedline.compile(chain)
        try:
            expected = chain(image)
        except ValueError:  # A side has shrunk to nothing.
            with pytest.raises(ValueError, match="cannot make an image"):
                compiled(image)
            continue
        assert distance(compiled(image), expected) == 0, (chain, image)
        compared += 1
    assert compared > 650


@pytest.mark.parametrize("size", [(3000, 40), (40, 3000), (5, 900), (1500, 1100)])
@pytest.mark.parametrize("interpolation", FILTERS)
def test_extreme_shrinking_is_pillows_too(size, interpolation):
    image, resize = picture(*size), v1.Resize((7, 33), interpolation)
    assert distance(native(resize)(image), resize(image)) == 0


def test_a_limit_on_the_longer_side_alone():
    resize = v2.Resize(None, max_size=50)
    for image in picture(97, 31), picture(31, 97):
        assert distance(native(resize)(image), resize(image)) == 0


@pytest.mark.parametrize("interpolation", FILTERS[1:3])
def test_v2_resizes_uint8_tensors_in_pytorchs_arithmetic(interpolation):
    dice = random.Random(2)
    for _ in range(100):
        size = dice.randint(2, 90), dice.randint(2, 90)
        chain = v2.Compose(
            [
                v2.ToImage(),
                v2.ToDtype(torch.uint8, scale=True),
                v2.Resize(size, interpolation),
                v2.CenterCrop(30),
                v2.Pad(2, 9),
            ]
        )
        image = random_picture(dice, "RGB")
        assert distance(native(chain)(image), chain(image)) <= 1


@pytest.mark.filterwarnings("ignore:The transform `ToTensor")
@pytest.mark.parametrize(
    "ending",
    [
        lambda: [v1.ToTensor()],
        lambda: [v1.ToTensor(), v1.Normalize(MEAN, STD, inplace=True)],
        lambda: [v1.PILToTensor()],
        lambda: [v1.PILToTensor(), v1.ConvertImageDtype(torch.float16)],
        lambda: [v1.Grayscale(), v1.ToTensor(), v1.Normalize([0.5], [0.5])],
        lambda: [v1.Grayscale(3), v1.ToTensor(), v1.RandomHorizontalFlip(1), v1.Pad(2)],
        lambda: [v2.ToTensor(), v2.Normalize(MEAN, STD)],
        lambda: [v2.ToImage()],
        lambda: [
            v2.RGB(),
            v2.ToImage(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD),
        ],
        lambda: [v2.PILToTensor(), v2.ToDtype(torch.float64), v2.ToPureTensor()],
    ],
)
def test_conversions_give_the_very_same_values_and_type(ending):
    chain = v1.Compose([v1.Resize(40), *ending()])
    assert distance(native(chain)(picture(70, 50)), chain(picture(70, 50))) == 0


@both
@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation", "hue"])
def test_color_jitter(T, name):
    dice = random.Random(3)
    for _ in range(40):
        factor = dice.uniform(-0.5, 0.5) if name == "hue" else dice.uniform(0, 2.5)
        factor = float(np.float32(factor))
        image, jitter = random_picture(dice), T.ColorJitter(**{name: (factor, factor)})
        assert distance(native(jitter)(image), jitter(image)) == 0


@pytest.mark.parametrize("turn", [-0.3, 0.002, 0.17])
def test_hue_over_the_whole_colour_cube(turn):
    levels = np.arange(256, dtype=np.uint8)
    cube = np.stack(np.meshgrid(levels, levels, levels[:: 1 if turn > 0.1 else 5]), axis=-1)
    image = Image.fromarray(cube.reshape(4096, -1, 3))
    jitter = v1.ColorJitter(hue=(turn, turn))
    assert np.array_equal(native(jitter)(image), jitter(image))


@both
def test_gaussian_blur(T):
    dice = random.Random(4)
    for _ in range(40):
        window = dice.choice([3, 5, 23, (3, 9), (71, 1)])
        image = picture(dice.randint(36, 99), dice.randint(13, 99), mode=dice.choice(["RGB", "L"]))
        blur = T.GaussianBlur(window, dice.choice([0.1, 0.7, 2.0, 30.0]))
        assert distance(native(blur)(image), blur(image)) <= 1


def outcomes(transform, image, count):
    torch.manual_seed(0)
    random.seed(0)
    results = (np.asarray(transform(image)) for _ in range(count))
    return list({result.tobytes(): result for result in results}.values())


def assert_same_outcomes(transform, image, count, tolerance):
    """For a transform with few outcomes, all of which `count` draws will show."""
    ours, theirs = outcomes(native(transform), image, count), outcomes(transform, image, count)
    for some, others in (ours, theirs), (theirs, ours):
        for each in some:
            assert min(distance(each, other) for other in others) <= tolerance, transform


@both
@pytest.mark.parametrize("interpolation", FILTERS[:3])
@pytest.mark.parametrize("magnitude", [3, 9, 30])
def test_each_operation_of_rand_augment(T, interpolation, magnitude):
    image = picture(331, 23) if magnitude == 9 else picture(61, 48, mode="L" if T is v2 else "RGB")
    fill = 99 if image.mode == "L" else (10, 20, 250)
    transform = T.RandAugment(1, magnitude, interpolation=interpolation, fill=fill)
    assert_same_outcomes(transform, image, 300, interpolation != InterpolationMode.NEAREST)


@both
def test_each_operation_of_trivial_augment(T):
    # 3 bins turn by up to 135 degrees, and keep 8, 5 and 2 bits.
    assert_same_outcomes(T.TrivialAugmentWide(3), picture(45, 45), 900, 0)


@both
@pytest.mark.parametrize("policy", list(v1.AutoAugmentPolicy))
def test_each_policy_of_auto_augment(T, policy):
    transform = T.AutoAugment(policy)
    policies = transform.policies if T is v1 else transform._policies
    for whole in list(policies):
        policies[:] = [tuple((name, 1.0, place) for name, _, place in whole)]
        assert_same_outcomes(transform, picture(40, 33), 30, 0)


@pytest.mark.parametrize(
    "name", sorted(auto_augment.NAME_TO_OP.keys() - {"GaussianBlur", "GaussianBlurRand"})
)
def test_each_operation_of_timms(name):
    for magnitude, resample in (0, 2), (3, 3), (7.5, 0), (10, 3), (14, 2):
        settings = {"translate_const": 20, "interpolation": resample, "magnitude_max": 15}
        operation = auto_augment.AugmentOp(
            name, 1, magnitude, settings | {"img_mean": (9, 99, 199)}
        )
        warps = name.startswith(("Rotate", "Shear", "Translate")) and resample != 0
        assert_same_outcomes(auto_augment.RandAugment([operation], 1), picture(57, 44), 14, warps)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"interpolation": "bicubic", "crop_pct": 0.95},
        {"crop_mode": "squash"},
        {"crop_mode": "border", "crop_pct": 1.0},
        {"input_size": (3, 40, 64)},
        {"normalize": False},
    ],
)
def test_timms_validation_transform(settings):
    transform = timm.data.create_transform(**{"input_size": 56} | settings)
    for image in picture(150, 100), picture(47, 131), picture(20, 20):
        assert distance(native(transform)(image), transform(image)) == 0


@both
@pytest.mark.parametrize("interpolation", FILTERS[1:3])
def test_a_random_resized_crop_is_the_resized_crop_of_its_window(T, interpolation):
    image = picture(120, 90)
    locate = native(T.RandomResizedCrop(128, interpolation=InterpolationMode.NEAREST))
    crop = native(T.RandomResizedCrop((40, 56), interpolation=interpolation))
    for seed in range(30):
        torch.manual_seed(seed)
        seen = np.asarray(locate(coordinates(120, 90))).astype(int)
        (left, top, _), (right, bottom, _) = seen[0, 0], seen[-1, -1] + 1
        torch.manual_seed(seed)
        window = top, left, bottom - top, right - left
        expected = v1.functional.resized_crop(image, *window, (40, 56), interpolation)
        assert distance(crop(image), expected) == 0


@both
@pytest.mark.parametrize("size", [(200, 11), (11, 200)])
def test_a_window_that_never_fits_falls_back_on_the_centre(T, size):
    crop = T.RandomResizedCrop(16, scale=(0.9, 1))
    assert distance(native(crop)(picture(*size)), crop(picture(*size))) == 0


@both
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"padding": 1, "fill": (5, 6, 7)},
        {"padding": (2, 0, 0, 1), "padding_mode": "reflect"},
        {"size": (8, 10), "pad_if_needed": True, "padding_mode": "symmetric"},
        {"size": (9, 6), "padding": (0, 1), "pad_if_needed": True, "fill": 3},
    ],
)
def test_random_crop(T, settings):
    assert_same_outcomes(T.RandomCrop(**{"size": 5} | settings), picture(7, 6), 300, 0)
