"""ResNet-50's input pipeline, as a user would write it, with a slowdown that can be planted.

PLANT=work takes a tenth of the photographs through the pipeline twice. PLANT=waiting makes each
read take 2 ms longer, as a network's file system would.
"""

import os
import time
from pathlib import Path

import numpy as np

from feedline import fn, pipeline_def

PLANT = os.environ.get("PLANT")
SLOWDOWN = 0.1
BATCH_SIZE = 10


def augment(jpegs):
    images = fn.random_resized_crop(fn.decoders.image(jpegs), size=224)
    return fn.crop_mirror_normalize(images, mean=125, std=58, mirror=fn.random.coin_flip())


class Photographs:
    def __init__(self, folder):
        self.paths = sorted(Path(folder).rglob("*.jpg"))
        self.again = self.make_second_pipeline(num_threads=1) if PLANT == "work" else None

    def read(self, index):
        return np.fromfile(self.paths[index % len(self.paths)], np.uint8)

    def __call__(self, info):
        if info.idx_in_batch == 0 and PLANT == "work":
            self.again.run()
        if PLANT == "waiting":
            time.sleep(0.002)
        return self.read(info.idx_in_epoch)

    def make_second_pipeline(self, **options):
        @pipeline_def(batch_size=round(BATCH_SIZE * SLOWDOWN), prefetch_queue_depth=1, **options)
        def again():
            return augment(
                fn.external_source(lambda info: self.read(info.idx_in_epoch), batch=False)
            )

        return again()


@pipeline_def(batch_size=BATCH_SIZE, num_threads=2, py_num_workers=2)
def rn50(folder):
    return augment(fn.external_source(Photographs(folder), batch=False, parallel=True))
