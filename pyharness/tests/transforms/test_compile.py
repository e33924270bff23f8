"""What `feedline.compile` takes and returns, and what it leaves to Python."""

import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from image_files import KINDS, png, saved
from one_batch import apply
from pictures import picture
from PIL import Image, ImageFile, UnidentifiedImageError
from torchvision import transforms as T
from torchvision import tv_tensors
from torchvision.transforms import v2

import feedline
from feedline import _core, fn

PICTURE = picture(150, 110)
VALIDATION = T.Compose([T.Resize(64), T.CenterCrop(56), T.ToTensor()])
TRAINING = T.Compose([T.RandomResizedCrop(32), T.RandomHorizontalFlip(), T.ToTensor()])


def exif_that_turns():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def files():
    deep = np.random.default_rng(0).integers(0, 2**16, (70, 80, 3)) >> np.arange(80)[:, None] % 12
    yield from ((kind, saved(PICTURE, kind)) for kind in [*KINDS, "JPEG2000"])
    for subsampling in "4:4:4", "4:2:2", "4:2:0":
        yield subsampling, saved(PICTURE, "JPEG", subsampling=subsampling, quality=90)
    yield "progressive", saved(PICTURE, "JPEG", progressive=True)
    for kind in "JPEG", "PNG", "WEBP", "TIFF":
        yield f"turned {kind}", saved(PICTURE, kind, exif=exif_that_turns())
    for kind, modes in ("JPEG", "L CMYK"), ("PNG", "1 L LA P RGBA"), ("BMP", "1 L P RGBA"):
        yield from ((f"{m} {kind}", saved(PICTURE.convert(m), kind)) for m in modes.split())
    see_through = Image.merge("RGBA", [*PICTURE.split(), picture(150, 110, 1, "L")])
    yield from ((f"clear {kind}", saved(see_through, kind)) for kind in ("PNG", "WEBP"))
    frames = {"save_all": True, "append_images": [picture(150, 110, 2)]}
    yield from (
        (f"animated {kind}", saved(PICTURE, kind, **frames)) for kind in ("PNG", "WEBP", "MPO")
    )
    yield "2-bit", png(deep[..., :1] % 4, 0, 2)
    yield "16-bit grey", png(deep[..., :1], 0, 16)
    yield "16-bit", png(deep, 2, 16)


FILES = dict(files())


@pytest.mark.parametrize("name", FILES)
def test_a_path_bytes_and_an_image_give_what_pillow_gives(name, tmp_path):
    path = tmp_path / "a wrong suffix é.JPG"
    path.write_bytes(FILES[name])
    image = Image.open(path).convert("RGB")
    compiled, expected = feedline.compile(VALIDATION), VALIDATION(image)
    for given in path, str(path), FILES[name], bytearray(FILES[name]), image:
        assert compiled(given).equal(expected)


def damaged_jpeg():
    file = bytearray(saved(PICTURE, "JPEG", quality=95))
    del file[len(file) // 2 : len(file) * 3 // 4]
    return bytes(file)


def test_a_damaged_file_is_an_os_error_that_names_it(tmp_path):
    compiled, path = feedline.compile(VALIDATION), tmp_path / "bad.jpg"
    for content, kind in [
        (damaged_jpeg(), OSError),
        (FILES["JPEG"][:-900], OSError),
        (FILES["PNG"][:-900], OSError),
        (b"<html>" * 9, UnidentifiedImageError),
        (b"", UnidentifiedImageError),
    ]:
        path.write_bytes(content)
        with pytest.raises(kind) as raised:
            compiled(path)
        assert "bad.jpg" in raised.value.__notes__[0]
    with pytest.raises(FileNotFoundError):
        compiled(tmp_path / "missing.jpg")


def test_pillows_own_switches_hold(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    for file in damaged_jpeg(), FILES["JPEG"][:-900]:
        expected = VALIDATION(Image.open(io.BytesIO(file)).convert("RGB"))
        assert feedline.compile(VALIDATION)(file).equal(expected)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(Image.DecompressionBombError):
        feedline.compile(VALIDATION)(FILES["JPEG"])


class OwnResize(T.Resize):
    def forward(self, image):
        return super().forward(image).rotate(180)


def hooked():
    crop = T.CenterCrop(30)
    crop.register_forward_hook(lambda module, inputs, output: output.rotate(180))
    return crop


@pytest.mark.parametrize(
    ("steps", "native", "reason"),
    [
        ([T.Lambda(lambda image: image.rotate(90)), T.ToTensor()], "Resize", "lacks Lambda"),
        ([OwnResize(30), T.ToTensor()], "Resize", "not one of torchvision's"),
        ([hooked(), T.ToTensor()], "Resize", "not one of torchvision's"),
        ([T.Resize(20, T.InterpolationMode.BOX), T.ToTensor()], "Resize", "filter 'box'"),
        ([T.Pad(-3), T.ToTensor()], "Resize", "negative"),
        ([T.ToTensor(), T.Resize(20)], "Resize, ToTensor", "before the conversion"),
        ([T.ToTensor(), T.Pad(2, 0.5)], "Resize, ToTensor", "before the conversion"),
        ([T.ToTensor(), T.ConvertImageDtype(torch.bfloat16)], "Resize, ToTensor", "bfloat16"),
        (
            [T.ToTensor(), T.RandomErasing(0), T.Normalize(1, 2)],
            "Resize, ToTensor, RandomErasing",
            "after",
        ),
        ([T.RandomApply([T.Grayscale()], 1), T.ToTensor()], "Resize", "channels"),
    ],
)
def test_python_runs_from_the_first_step_that_the_engine_lacks(steps, native, reason):
    transform = T.Compose([T.Resize(50), T.Compose(steps)])
    compiled = feedline.compile(transform)
    assert compiled(FILES["PNG"]).equal(transform(PICTURE))
    first, second = compiled.explain().splitlines()
    assert first == f"Native: {native}."
    assert reason in second


def test_an_unknown_first_step_gets_pillows_own_image():
    compiled = feedline.compile(lambda image: image.getexif()[0x0112])
    assert compiled(FILES["turned JPEG"]) == 6
    assert compiled.explain().startswith("Native: nothing.")


def test_tensors_and_several_arguments_go_to_the_original():
    transform = v2.Compose([v2.RandomResizedCrop(20), v2.RandomHorizontalFlip()])
    pixels = v2.functional.pil_to_tensor(PICTURE)
    for inputs in [pixels], [pixels, tv_tensors.Mask(pixels[0])], [{"image": pixels}]:
        results = []
        for each in transform, feedline.compile(transform):
            torch.manual_seed(1)
            results.append(each(*inputs))
        torch.testing.assert_close(*results, atol=0, rtol=0)


def test_the_seed_pairs_an_image_with_its_mask_or_the_mask_is_refused():
    compiled, grey = feedline.compile(TRAINING), PICTURE.convert("L")
    results = []
    for image in grey.convert("RGB"), grey, grey:
        if len(results) < 2:
            torch.manual_seed(3)
        results.append(compiled(image)[0])
    assert results[0].equal(results[1])
    assert not results[0].equal(results[2])
    with pytest.raises(ValueError, match="mode RGB or L, not P"):
        compiled(PICTURE.convert("P"))
    for mode in "P", "RGBA", "I":
        image = PICTURE.convert(mode)
        assert feedline.compile(VALIDATION)(image).equal(VALIDATION(image))


def test_an_image_that_does_not_suit_a_step_is_a_value_error():
    with pytest.raises(ValueError, match="150x110, smaller than the crop of 120x120"):
        feedline.compile(T.RandomCrop(120))(FILES["JPEG"])
    with pytest.raises(ValueError, match="too small for a blur"):
        feedline.compile(T.GaussianBlur(23))(picture(11, 40))


def test_it_pickles_and_compiles_once():
    compiled = feedline.compile(VALIDATION)
    assert feedline.compile(compiled) is compiled
    assert pickle.loads(pickle.dumps(compiled))(PICTURE).equal(VALIDATION(PICTURE))
    with pytest.raises(TypeError, match="not list"):
        feedline.compile([T.ToTensor()])


def test_a_node_gives_a_node():
    def graph(files):
        return feedline.compile(VALIDATION)(fn.decoders.image(files))

    result = apply(graph, np.frombuffer(FILES["JPEG"], np.uint8))
    assert np.array_equal(result, VALIDATION(Image.open(io.BytesIO(FILES["JPEG"]))))
    with pytest.raises(ValueError, match="lacks Lambda"):
        feedline.compile(T.Lambda(print))(fn.constant(idata=[1]))


@pytest.mark.parametrize(
    "step",
    [
        {"do": "dance"},
        {"do": "resize", "size": [0, 5], "filter": "bilinear", "like": "pillow"},
        {"do": "resize", "size": [1e9, 1e9], "filter": "bilinear", "like": "pillow"},
        {"do": "choose", "steps": [], "count": 1, "replace": True, "weights": []},
        {"do": "hue", "amount": {"law": "among", "of": []}},
        {"do": "blur", "size": [3, 3], "sigma": [0, 1]},
        {"do": "maybe", "chance": 2, "steps": []},
        {"do": "flip"},
    ],
)
def test_the_engine_refuses_a_wrong_recipe(step):
    recipe = json.loads(feedline.compile(VALIDATION).program.recipe) | {"steps": [step]}
    with pytest.raises(ValueError, match="the recipe is not one that"):
        _core.Transform(json.dumps(recipe))


def test_importing_feedline_does_not_import_pytorch():
    script = "import sys; from feedline import *; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
