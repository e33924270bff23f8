"""Pipelines after the uses that DALI documents. Each takes the library and a folder of data.

As a script, it writes the layouts, types and shapes that a library gives, as JSON.
"""

import importlib
import json
import sys
from pathlib import Path

import numpy as np

MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]


def submodule(dali, name):
    return importlib.import_module(f"{dali.__name__}.{name}")


def efficientnet(dali, folder, scheme):
    fn, types = dali.fn, dali.types
    auto, trivial, rand = (
        submodule(dali, f"auto_aug.{name}_augment") for name in ("auto", "trivial", "rand")
    )
    files, labels = fn.readers.file(file_root=f"{folder}/train", random_shuffle=True)
    images = fn.decoders.image_random_crop(files, random_area=[0.08, 1.0])
    images = fn.resize(images, size=[64, 64], interp_type=types.INTERP_CUBIC, antialias=False)
    images = fn.flip(images, horizontal=fn.random.coin_flip(probability=0.5))
    if scheme == "auto":
        images = auto.auto_augment_image_net(images, shape=[64, 64])
    elif scheme == "trivial":
        images = trivial.trivial_augment_wide(images, shape=[64, 64])
    else:
        images = rand.rand_augment(images, n=2, m=9, shape=fn.peek_image_shape(files))
    if fn.random.coin_flip(probability=0.25, dtype=types.BOOL) and labels[0] >= 0:
        images = fn.grid_mask(images, tile=16)
    return fn.crop_mirror_normalize(images, crop=(64, 64), mean=MEAN, std=STD), labels


def faces(dali, folder):
    """Each augmentation is chosen by a coin and arithmetic, as scripts from before `if` do it."""
    fn, types = dali.fn, dali.types
    files, labels = fn.readers.mxnet(
        path=f"{folder}/faces.rec", index_path=f"{folder}/faces.rec.idx"
    )
    images = fn.resize(fn.decoders.image(files), size=[48, 48])

    def sometimes(changed, plain):
        coin = fn.random.coin_flip(probability=0.3, dtype=types.BOOL)
        return coin * changed + (coin ^ True) * plain

    window = fn.random.uniform(values=[3, 5], dtype=types.INT32)
    images = sometimes(fn.gaussian_blur(images, window_size=window), images)
    images = sometimes(fn.jpeg_compression_distortion(images, quality=window * 10), images)
    images = sometimes(fn.hsv(images, saturation=0.0), fn.noise.gaussian(images, stddev=3))
    mirror = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, mean=127.5, std=127.5, mirror=mirror), labels


def tfrecord_rn50(dali, folder):
    fn, tfrecord = dali.fn, submodule(dali, "tfrecord")
    features = {
        "image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "image/class/label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
    }
    path = f"{folder}/train.tfrecord"
    record = fn.readers.tfrecord(path=path, index_path=f"{path}.idx", features=features)
    images = fn.resize(fn.decoders.image_random_crop(record["image/encoded"]), size=[64, 64])
    how = {"dtype": dali.types.FLOAT16, "output_layout": "HWC", "mirror": fn.random.coin_flip()}
    labels = record["image/class/label"] - 1
    return fn.crop_mirror_normalize(images, mean=MEAN, std=STD, **how), fn.one_hot(
        labels, num_classes=4
    )


def nnunet(dali, folder):
    fn, types, patch = dali.fn, dali.types, [8, 12, 16]
    image, label = (
        fn.reshape(fn.readers.numpy(file_root=folder, file_filter=f"*_{kind}.npy"), layout="CDHW")
        for kind in "xy"
    )
    how = {"format": "start_end", "foreground_prob": 0.4, "cache_objects": True}
    start, end = fn.segmentation.random_object_bbox(label, background=0, **how)
    anchor = fn.roi_random_crop(label, roi_start=start, roi_end=end, crop_shape=[1, *patch])
    anchor = fn.slice(anchor, 1, 3, axes=[0])
    shape = types.Constant(np.array(patch), dtype=types.INT64)
    image, label = fn.slice(
        [image, label], anchor, shape, axis_names="DHW", out_of_bounds_policy="pad"
    )
    if fn.random.coin_flip(probability=0.5):
        depth, height, width = (fn.random.uniform(range=(0.7, 1.0)) * side for side in patch)
        image, label = fn.crop([image, label], crop_d=depth, crop_h=height, crop_w=width)
        image = fn.resize(image, size=patch, interp_type=types.INTERP_CUBIC)
        label = fn.resize(label, size=patch, interp_type=types.INTERP_NN)
    flips = {axis: fn.random.coin_flip() for axis in ("horizontal", "vertical", "depthwise")}
    image, label = fn.flip(image, **flips), fn.flip(label, **flips)
    image = image + fn.random.normal(image, stddev=fn.random.uniform(range=(0.0, 0.33)))
    image = fn.gaussian_blur(image, sigma=fn.random.uniform(range=(0.5, 1.5)))
    scaled = image * fn.random.uniform(range=(0.65, 1.5))
    image = dali.math.clamp(scaled, fn.reductions.min(image), fn.reductions.max(image))
    return fn.transpose(image, perm=(1, 0, 2, 3)), label


def ssd(dali, folder):
    fn = dali.fn
    place = {"file_root": f"{folder}/train/0", "annotations_file": f"{folder}/coco.json"}
    files, boxes, labels = fn.readers.coco(**place, ratio=True, ltrb=True)
    where = {"ratio": fn.random.uniform(range=[1, 2]), "paste_x": fn.random.uniform(range=[0, 1])}
    images = fn.paste(fn.decoders.image(files), fill_value=(124, 116, 104), **where)
    images, boxes, labels = fn.ssd_random_crop(
        images, fn.bbox_paste(boxes, ltrb=True, **where), labels
    )
    turn = fn.transforms.rotation(angle=fn.random.uniform(range=[-5, 5]), center=[0.5, 0.5])
    boxes = fn.reshape(fn.coord_transform(fn.reshape(boxes, shape=[-1, 2]), MT=turn), shape=[-1, 4])
    in_pixels = fn.transforms.combine(
        fn.transforms.scale(scale=[1 / 64] * 2), turn, fn.transforms.scale(scale=[64, 64])
    )
    images = fn.warp_affine(
        fn.resize(images, size=[64, 64]), in_pixels, inverse_map=False, fill_value=0
    )
    anchors = [0, 0, 0.5, 0.5, 0.5, 0.5, 1, 1, 0, 0, 1, 1]
    return images, *fn.box_encoder(dali.math.clamp(boxes, 0.0, 1.0), labels, anchors=anchors)


def image_with_mask(dali, folder):
    fn, types = dali.fn, dali.types
    place = {"file_root": f"{folder}/train/0", "annotations_file": f"{folder}/coco.json"}
    files, _, _, masks = fn.readers.coco(**place, pixelwise_masks=True)
    images, masks = fn.decoders.image(files), fn.cast(masks, dtype=types.UINT8)
    centre = fn.cast(images.shape()[1::-1], dtype=types.FLOAT) / 2
    turn = fn.transforms.rotation(angle=fn.random.uniform(range=[-30, 30]), center=centre)
    images = fn.warp_affine(images, turn, fill_value=0)
    masks = fn.warp_affine(masks, turn, fill_value=255, interp_type=types.INTERP_NN)
    images, masks = fn.crop(
        [images, masks], crop=[32, 32], crop_pos_x=fn.random.uniform(range=[0, 1])
    )
    classes = fn.lookup_table(masks[:, :, 0], keys=[0, 1], values=[0, 7], dtype=types.INT64)
    images = fn.python_function(images, function=np.fliplr, output_layouts="HWC")
    return fn.transpose(images, perm=[2, 0, 1]), classes[:, ::-1]


def path_bytes(path):
    return np.frombuffer(path.encode(), np.int8).copy()


def proxy_rn50(dali, folder):
    from torchvision.datasets import ImageFolder

    fn, proxy = dali.fn, submodule(dali, "plugin.pytorch.experimental.proxy")

    @dali.pipeline_def(batch_size=4, num_threads=2, device_id=None)
    def graph():
        files = fn.io.file.read(fn.external_source(name="images", no_copy=True))
        images = fn.resize(fn.decoders.image_random_crop(files), size=[64, 64])
        return fn.crop_mirror_normalize(images, mean=MEAN, std=STD, mirror=fn.random.coin_flip())

    with proxy.DALIServer(graph()) as server:
        data = ImageFolder(f"{folder}/train", transform=server.proxy, loader=path_bytes)
        loader = proxy.DataLoader(server, data, batch_size=4, num_workers=1)
        return [[str(each.dtype), list(each.shape)] for batch in loader for each in batch]


def kinds_from(dali, function, *arguments):
    @dali.pipeline_def(batch_size=4, num_threads=2, device_id=None, enable_conditionals=True)
    def graph():
        return tuple(function(dali, *arguments))

    pipe = graph()
    batches = [batch for _ in range(12) for batch in pipe.run()]
    return [[each.layout(), each.at(0).dtype.name, each.shape()] for each in batches]


def kinds_of_all(dali, folder):
    found = {"proxy": proxy_rn50(dali, folder)}
    for scheme in "auto", "trivial", "rand":
        found[scheme] = kinds_from(dali, efficientnet, folder, scheme)
    for function in faces, tfrecord_rn50, nnunet, ssd, image_with_mask:
        found[function.__name__] = kinds_from(dali, function, folder)
    return found


if __name__ == "__main__":
    library, folder, result = sys.argv[1:]
    Path(result).write_text(json.dumps(kinds_of_all(importlib.import_module(library), folder)))
