"""Ordinary DALI code, which mypy checks. It must object to the marked lines and to no others."""

from pathlib import Path

import numpy as np
from typing_extensions import assert_type

import feedline as dali
import feedline.fn.random
from feedline import fn, math, ops, types
from feedline.fn.readers import coco
from feedline.pipeline import DataNode, Pipeline, pipeline_def
from feedline.plugin.numpy import DALIClassificationIterator, LastBatchPolicy


@pipeline_def(batch_size=8, num_threads=2, device_id=0)
def classification(folder: Path, crop: int | None = None) -> tuple[DataNode, DataNode]:
    jpegs, labels = fn.readers.file(
        file_root=folder, prefetch_queue_depth=2, name="Reader", **dali.distributed.shard()
    )
    images = fn.decoders.image(jpegs, device="mixed", output_type=types.RGB, hw_decoder_load=0.7)
    images = fn.resize(images, size=(256, 256), interp_type=types.INTERP_TRIANGULAR)
    images = fn.crop_mirror_normalize(
        images.gpu(),
        crop=crop,
        mean=np.array([0.485, 0.456, 0.406]) * 255,
        std=[58, 57.1, 57],
        mirror=feedline.fn.random.coin_flip() if crop else False,
        output_dtype=types.FLOAT16,
        output_layout=types.NCHW,
    )
    mask = (images > 0) & (labels == 3)
    mixed = math.clamp(mask * images + (1 - mask) * -images / 2, 0, 1)
    return assert_type(mixed, DataNode).gpu(), assert_type(
        fn.cast(labels, dtype=types.INT64), DataNode
    )


@dali.pipeline_def
def others() -> list[DataNode]:
    files, boxes, labels = coco(file_root="images", annotations_file="instances.json")
    anchor, shape, boxes, labels = fn.random_bbox_crop(boxes, labels, thresholds=[0, 0.1])
    left = fn.image_decoder_slice(files, anchor, shape)
    right, sizes = fn.resize(fn.external_source(name="right").gpu(), size=8, save_attrs=True)
    left, right = fn.flip([left, right], horizontal=fn.coin_flip(probability=0.5))
    data, ids = fn.external_source(lambda info: info, 2, dtype=[types.UINT8, types.INT32])
    window = fn.slice(data, [0, 0], np.array([4, 4]), axes=(0, 1))
    return [fn.stack(left, right), fn.cat(np.zeros(2), ids).gpu(), window, sizes]


class Legacy(Pipeline):
    def __init__(self) -> None:
        super().__init__(8, 2, 0, seed=12)
        self.read = ops.FileReader(file_root="train", random_shuffle=True)
        self.decode: ops.decoders.Image = ops.decoders.Image(device="mixed")
        self.rotate = ops.Rotate(device="gpu")
        self.angle = ops.random.Uniform(range=(-10, 10))
        self.weights = ops.ExternalSource(lambda: np.ones(8), batch=True)

    def define_graph(self) -> list[DataNode]:
        jpegs, labels = self.read(name="Reader")
        images = ops.Compose([self.decode, ops.Copy()])(jpegs)
        return [self.rotate(images, angle=self.angle()), labels * self.weights()]


def consume() -> None:
    pipe = classification(Path("train"), seed=1)
    images, labels = pipe.run()
    print(images.as_cpu().as_array().shape, labels.as_array()[0], labels.at(0).shape[0])
    for (batch,) in DALIClassificationIterator(pipe, last_batch_policy=LastBatchPolicy.MASK):
        print(batch["data"])


def mistakes(node: DataNode) -> None:
    fn.flip(node, horizontl=1)  # type: ignore[call-arg]
    fn.resize(node, sise=224)  # type: ignore[call-overload]
    fn.readers.file(file_rot="train")  # type: ignore[call-arg]
    fn.external_source(paralel=True)  # type: ignore[call-overload]
    fn.decoders.image(node, output_type="RGB")  # type: ignore[arg-type]
    fn.readers.file(shard_id=node)  # type: ignore[arg-type]
    fn.cast(node)  # type: ignore[call-arg]
    fn.warp(node)  # type: ignore[attr-defined]
    fn.resize(node, size=8).gup()  # type: ignore[attr-defined]
    ops.Resize(sise=224)  # type: ignore[call-arg]
    DALIClassificationIterator(Legacy(), readr_name="Reader")  # type: ignore[call-arg]
