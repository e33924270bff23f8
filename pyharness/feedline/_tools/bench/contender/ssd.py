"""The SSD pipelines. feedline and DALI run this same text, with `dali` bound to either."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .workload import SEED, SsdWorkload, Step

_SIDE = SsdWorkload.side
# For each of SSD300's feature maps: its stride, its anchors' size, the next size, and their ratios.
_LEVELS = [
    (8, 21, 45, [2]),
    (16, 45, 99, [2, 3]),
    (32, 99, 153, [2, 3]),
    (64, 153, 207, [2, 3]),
    (100, 207, 261, [2]),
    (300, 261, 315, [2]),
]


def open_ssd(dali: Any, name: str, workload: SsdWorkload) -> Iterator[Step]:
    pipelines = [_define(dali, name, workload, device) for device in range(workload.devices)]
    for pipeline in pipelines:
        pipeline.build()
    return ([pipeline.run() for pipeline in pipelines] for _ in itertools.count())


def _anchors() -> list[float]:
    """The relative corners of all 8,732."""
    corners = []
    for stride, size, next_size, ratios in _LEVELS:
        shapes = [(float(size),) * 2, (math.sqrt(size * next_size),) * 2]
        for root in map(math.sqrt, ratios):
            shapes += [(size * root, size / root), (size / root, size * root)]
        centres = np.arange(stride / 2, _SIDE + stride / 2, stride)
        for y, x, (width, height) in itertools.product(centres, centres, shapes):
            corners += [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    return [float(corner) / _SIDE for corner in corners]


def _define(dali: Any, name: str, workload: SsdWorkload, device: int) -> Any:
    fn = dali.fn
    # One for each random operator, so that all spellings draw the same crops and colours.
    seeds = itertools.count(100 * device)
    pipeline = dali.Pipeline(
        batch_size=workload.batch_size,
        num_threads=workload.threads,
        device_id=None,
        seed=SEED + device,
        prefetch_queue_depth=workload.prefetch,
    )
    with pipeline:
        files, boxes, labels = fn.readers.coco(
            file_root=workload.folder,
            annotations_file=workload.annotations,
            shard_id=device,
            num_shards=workload.devices,
            ratio=True,
            ltrb=True,
            skip_empty=True,
            shuffle_after_epoch=True,
        )
        corner, shape, boxes, labels = fn.random_bbox_crop(
            boxes,
            labels,
            thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
            allow_no_crop=True,
            scaling=[0.3, 1.0],
            aspect_ratio=[0.5, 2.0],
            num_attempts=1,
            bbox_layout="xyXY",
            seed=next(seeds),
        )
        coin = fn.random.coin_flip(seed=next(seeds))
        if name == "slice":
            images = fn.slice(fn.decoders.image(files, output_type=dali.types.RGB), corner, shape)
            images = fn.flip(images, horizontal=coin)
        else:
            images = fn.decoders.image_slice(files, corner, shape, output_type=dali.types.RGB)
        images = fn.resize(
            images, resize_x=_SIDE, resize_y=_SIDE, min_filter=dali.types.INTERP_TRIANGULAR
        )
        images = fn.color_twist(
            images,
            saturation=fn.random.uniform(range=[0.5, 1.5], seed=next(seeds)),
            contrast=fn.random.uniform(range=[0.5, 1.5], seed=next(seeds)),
            brightness=fn.random.uniform(range=[0.875, 1.125], seed=next(seeds)),
            hue=fn.random.uniform(range=[-0.5, 0.5], seed=next(seeds)),
            dtype=dali.types.FLOAT if name == "float_colour" else dali.types.UINT8,
        )
        images = fn.crop_mirror_normalize(
            images,
            mirror=0 if name == "slice" else coin,
            mean=[255 * each for each in (0.485, 0.456, 0.406)],
            std=[255 * each for each in (0.229, 0.224, 0.225)],
            dtype=dali.types.FLOAT,
            output_layout="CHW",
        )
        offsets, classes = fn.box_encoder(
            fn.bb_flip(boxes, ltrb=True, horizontal=coin),
            labels,
            anchors=_anchors(),
            criteria=0.5,
            offset=True,
            stds=[0.1, 0.1, 0.2, 0.2],
            scale=_SIDE,
        )
        pipeline.set_outputs(images, offsets, classes)
    return pipeline
