"""Times operators, and RN50 with RandAugment, beside DALI's on the CPU.

Each library has a process of its own, and they take turns. An operator gets one thread and inputs
from constants, whose own time is included. It fails if a median misses its target.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

PEERS = Path(__file__).parents[1] / ".peers/bin/python"
RN50, RN50_TARGET = "RN50 with rand_augment", 3.0
TURN = "[0.9, 0.3, 5, -0.3, 0.9, 9]"
#: Over the arrays that `operator_rate` names.
CALLS = [
    "image[20:200, ::-1]",
    "image[:, :, 0]",
    "fn.transpose(image, perm=[2, 0, 1])",
    "fn.transpose(volume, perm=[3, 2, 1, 0])",
    "fn.squeeze(fn.expand_dims(image, axes=[0]), axes=[0])",
    "fn.reinterpret(volume, dtype=types.UINT8)",
    "fn.cast_like(image, boxes)",
    "fn.reductions.max(volume)",
    "fn.reductions.sum(image, axes=[2])",
    "fn.reductions.mean(image, axes=[0, 1])",
    "fn.reductions.rms(volume, axes=[1])",
    "fn.reductions.std_dev(volume, 0.5)",
    "fn.lookup_table(image, keys=[1, 2], values=[3, 4])",
    "fn.random.choice(1000, shape=[1000])",
    "fn.zeros(shape=[224, 224])",
    "fn.full(boxes[0], shape=[224, 224, 4])",
    "fn.peek_image_shape(file)",
    "fn.decoders.image_crop(file, crop=[100, 100])",
    "fn.decoders.image(file, dtype=types.FLOAT)",
    f"fn.warp_affine(image, matrix={TURN}, fill_value=0)",
    f"fn.warp_affine(image, matrix={TURN}, interp_type=types.INTERP_NN)",
    f"fn.warp_affine(fn.cast(image, dtype=types.FLOAT), matrix={TURN})",
    "fn.warp_affine(volume[0, :, :, :, NEW_C], fn.transforms.scale(scale=0.9, ndim=3))",
    "fn.transforms.shear(fn.transforms.rotation(angle=9.0), shear=[0.1, 0.2])",
    "fn.coord_transform(image, M=[0.3, 0.6, 0.1])",
    "fn.bbox_paste(boxes, ratio=2.0)",
    "fn.ssd_random_crop(image, boxes, labels)[0]",
    "fn.noise.gaussian(image, stddev=9)",
    "fn.noise.shot(image)",
    "fn.noise.salt_and_pepper(image)",
    "fn.equalize(image)",
    "fn.grid_mask(image, tile=40, angle=0.3)",
    "fn.jpeg_compression_distortion(image)",
    "fn.crop(volume, crop=[48, 48, 48])",
    "fn.flip(volume, depthwise=1)",
    "fn.pad(volume, shape=[1, 70, 70, 70])",
    "fn.resize(volume, size=[80, 80, 80])",
    "fn.resize(volume, size=[48, 48, 48], interp_type=types.INTERP_CUBIC)",
    "fn.resize(mask, size=[80, 80, 80], interp_type=types.INTERP_NN)",
    "fn.gaussian_blur(volume, sigma=1.0)",
    "fn.crop_mirror_normalize(volume, mean=0.5, std=2.0, output_layout='CDHW')",
    "fn.normalize(volume)",
    "fn.resize(clip, size=[64, 64])",
    "fn.crop_mirror_normalize(clip, crop=[96, 96], mirror=1, output_layout='FCHW')",
    "fn.roi_random_crop(roi_start=[1, 1], roi_end=[9, 9], crop_shape=[4, 4])",
    "fn.segmentation.random_object_bbox(mask)[0]",
    "fn.python_function(image, function=np.fliplr)",
]


def rate_of(pipe: Any, seconds: float) -> float:
    pipe.run()
    start, batches = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < seconds:
        pipe.run()
        batches += 1
    return float(batches * pipe.max_batch_size / spent)


def operator_rate(dali: Any, call: str, photograph: Path) -> float:
    from PIL import Image

    image = np.asarray(Image.open(photograph).convert("RGB").resize((224, 224)))
    z, y, x = np.mgrid[:64, :64, :64] / 5
    volume = (np.sin(z) * np.sin(y) * np.sin(x))[None].astype("f4")
    arrays = {
        "image": (image, "HWC"),
        "file": (np.fromfile(photograph, "u1"), None),
        "volume": (volume, "CDHW"),
        "mask": ((volume > 0.5).astype("u1"), "CDHW"),
        "clip": (np.stack([image[:128, :128]] * 8), "FHWC"),
        "boxes": (np.array([[0.1, 0.2, 0.8, 0.9]] * 8, "f4"), None),
        "labels": (np.arange(8, dtype="i4"), None),
    }
    pipe = dali.Pipeline(16, 1, None, prefetch_queue_depth=1)
    with pipe:
        names = {"fn": dali.fn, "types": dali.types, "np": np, "NEW_C": dali.newaxis("C")}
        names |= {k: dali.types.Constant(v, layout=axes) for k, (v, axes) in arrays.items()}
        pipe.set_outputs(eval(call, names))
    return rate_of(pipe, 0.1)


def rn50_rate(dali: Any, folder: Path) -> float:
    fn, scheme = dali.fn, importlib.import_module(f"{dali.__name__}.auto_aug.rand_augment")

    def graph() -> Any:
        files, labels = fn.readers.file(file_root=str(folder), random_shuffle=True)
        images = fn.resize(fn.decoders.image_random_crop(files), size=[224, 224])
        images = scheme.rand_augment(images, n=2, m=9, shape=[224, 224])
        levels = {"mean": [123.7, 116.3, 103.5], "std": [58.4, 57.1, 57.4]}
        return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), **levels), labels

    options = {"batch_size": 64, "num_threads": 2, "device_id": None, "enable_conditionals": True}
    pipe = dali.pipeline_def(graph, **options)()
    rate_of(pipe, 1)
    return rate_of(pipe, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of classes of JPEG files")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--match", default="", help="only the calls that hold this text")
    parser.add_argument("--library", help=argparse.SUPPRESS)
    options = parser.parse_args()
    calls = [call for call in [*CALLS, RN50] if options.match in call]
    if options.library:
        dali, first = importlib.import_module(options.library), min(options.images.glob("*/*"))
        rates = [
            rn50_rate(dali, options.images) if call == RN50 else operator_rate(dali, call, first)
            for call in calls
        ]
        print(json.dumps(rates))
        return

    def measure(python: Any, library: str) -> Any:
        command = [python, __file__, options.images, "--match", options.match, "--library", library]
        return json.loads(subprocess.check_output(command).splitlines()[-1])

    rounds = [
        (measure(sys.executable, "feedline"), measure(PEERS, "nvidia.dali"))
        for _ in range(options.rounds)
    ]
    has_missed = False
    for index, call in enumerate(calls):
        rate = statistics.median(ours[index] for ours, _ in rounds)
        ratio = statistics.median(ours[index] / theirs[index] for ours, theirs in rounds)
        print(f"{ratio:6.2f} times DALI, {rate:9,.0f} a second: {call}")
        has_missed |= ratio < (RN50_TARGET if call == RN50 else 1)
    sys.exit(has_missed)


if __name__ == "__main__":
    main()
