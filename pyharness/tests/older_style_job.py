"""A detection loader in DALI's older style, which knows nothing of feedline.

older_style_job.py IMAGES ANNOTATIONS {gpu,cpu}
"""

import json
import sys

import nvidia.dali.ops as ops
import nvidia.dali.types as types
from nvidia.dali.pipeline import Pipeline
from nvidia.dali.plugin.pytorch import DALIGenericIterator

images, annotations, device = sys.argv[1:]
SIDE = 48


class DetectionPipeline(Pipeline):
    def __init__(self, batch_size, shard_id, num_shards):
        super().__init__(batch_size, 1, 0 if device == "gpu" else None, seed=12 + shard_id)
        self.input = ops.COCOReader(
            file_root=images,
            annotations_file=annotations,
            shard_id=shard_id,
            num_shards=num_shards,
            ratio=True,
            ltrb=True,
            skip_empty=True,
            save_img_ids=True,
            pad_last_batch=True,
            read_ahead=True,
            prefetch_queue_depth=2,
        )
        self.crop = ops.RandomBBoxCrop(
            aspect_ratio=[0.5, 2.0], thresholds=[0.1, 0.5], scaling=[0.3, 1.0], ltrb=True
        )
        self.decode = ops.ImageDecoderSlice(
            device="mixed" if device == "gpu" else "cpu",
            output_type=types.RGB,
            device_memory_padding=211025920,
            host_memory_padding=140544512,
        )
        self.resize = ops.Resize(device=device, resize_x=SIDE, resize_y=SIDE)
        self.twist = ops.ColorTwist(device=device)
        self.normalize = ops.CropMirrorNormalize(
            device=device,
            crop=(SIDE, SIDE),
            mean=[124.0, 116.0, 104.0],
            std=[58.0, 57.0, 57.0],
            output_dtype=types.FLOAT,
            output_layout=types.NCHW,
            image_type=types.RGB,
            pad_output=True,
        )
        self.flip = ops.BbFlip(ltrb=True)
        self.encode = ops.BoxEncoder(criteria=0.5, anchors=[0, 0, 1, 1, 0, 0, 0.5, 0.5])
        self.coin = ops.CoinFlip(probability=0.5)
        self.factor = ops.Uniform(range=[0.5, 1.5])

    def define_graph(self):
        files, boxes, labels, ids = self.input(name="Reader")
        corner, shape, boxes, labels = self.crop(boxes, labels)
        mirror = self.coin()
        pixels = self.resize(self.decode(files, corner, shape))
        pixels = self.twist(pixels, saturation=self.factor(), contrast=self.factor())
        boxes, labels = self.encode(self.flip(boxes, horizontal=mirror), labels)
        if device == "gpu":
            boxes, labels = boxes.gpu(), labels.gpu()
        return [self.normalize(pixels, mirror=mirror), boxes, labels, ids]


class Loader(DALIGenericIterator):
    def __init__(self, pipelines):
        names = ["images", "boxes", "labels", "ids"]
        super().__init__(pipelines, names, reader_name="Reader", fill_last_batch=False)

    def __next__(self):
        return [
            {
                "ids": batch["ids"].flatten().tolist(),
                "shapes": {name: [*each.shape, str(each.dtype)] for name, each in batch.items()},
                "size": self._size,
            }
            for batch in super().__next__()
        ]


pipelines = [DetectionPipeline(2, shard_id, 2) for shard_id in range(2)]
for pipeline in pipelines:
    pipeline.build()
loader = Loader(pipelines)
for _ in range(2):
    print(json.dumps(list(loader)))
    loader.reset()
