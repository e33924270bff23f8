"""The validation and training pipelines, each reading this rank's shard."""

from dataclasses import dataclass
from typing import Any

import feedline
from feedline import fn, math, types
from feedline._tools.common.errors import CommandError
from feedline._tools.models.job import Data
from feedline.plugin.pytorch import DALIClassificationIterator, LastBatchPolicy

_FILTERS = {
    "nearest": types.INTERP_NN,
    "bilinear": types.INTERP_LINEAR,
    "bicubic": types.INTERP_CUBIC,
    "lanczos": types.INTERP_LANCZOS3,
}


@dataclass(frozen=True)
class Preprocessing:
    """What a model's weights expect."""

    #: Channels, height and width.
    shape: tuple[int, ...]
    #: Validation resizes the shorter side to this, before the centre crop.
    resize: int
    interpolation: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    #: In timm's words. "squash" resizes both sides alike.
    crop_mode: str = "center"


@dataclass(frozen=True)
class Loaders:
    data: Data
    preprocessing: Preprocessing
    batch: int
    threads: int
    #: The CUDA device, if any.
    device_id: int | None
    #: Among the job's devices, whatever a cluster has set RANK and WORLD_SIZE to.
    rank: int = 0
    ranks: int = 1

    def __post_init__(self) -> None:
        wanted = self.preprocessing
        if (
            wanted.shape != (3, wanted.shape[1], wanted.shape[1])
            or wanted.resize < wanted.shape[1]
            or wanted.crop_mode not in ("center", "squash")
            or wanted.interpolation not in _FILTERS
        ):
            raise CommandError(
                f"--data needs a square RGB crop from within the image and one of the filters "
                f"{', '.join(_FILTERS)}, but the model asks for {wanted}; leave --data out"
            )

    def pipeline(self, training: bool) -> feedline.Pipeline:
        wanted, on_gpu = self.preprocessing, self.device_id is not None
        pipeline = feedline.Pipeline(self.batch, self.threads, self.device_id, seed=0)
        with pipeline:
            files, labels = fn.readers.file(
                file_root=self.data.root,
                file_list=self.data.file_list,
                shuffle_after_epoch=training,
                name="Reader",
                shard_id=self.rank,
                num_shards=self.ranks,
            )
            # Published errors come from Pillow, which leaves EXIF orientation alone.
            images = fn.decoders.image(
                files, device="mixed" if on_gpu else "cpu", adjust_orientation=False
            )
            images, window = self._augmented(images) if training else self._centred(images)
            images = fn.crop_mirror_normalize(
                images,
                mean=[255 * each for each in wanted.mean],
                std=[255 * each for each in wanted.std],
                **window,
            )
            pipeline.set_outputs(images, labels.gpu() if on_gpu else labels)
        return pipeline

    def _augmented(self, images: Any) -> tuple[Any, dict[str, Any]]:
        wanted = self.preprocessing
        images = fn.random_resized_crop(
            images, size=wanted.shape[1:], interp_type=_FILTERS[wanted.interpolation]
        )
        return images, {"mirror": fn.random.coin_flip()}

    def _centred(self, images: Any) -> tuple[Any, dict[str, Any]]:
        """Rounds as torchvision does: `resize_shorter` and a plain crop may be a pixel off."""
        wanted = self.preprocessing
        shape = fn.shapes(images, dtype=types.INT64)
        sides = [fn.slice(shape, start=[axis], shape=[1], axes=[0]) for axis in (0, 1)]
        squash = wanted.crop_mode == "squash"
        height, width = (
            side * wanted.resize // (side if squash else math.min(*sides)) for side in sides
        )
        images = fn.resize(
            images,
            resize_y=fn.cast(height, dtype=types.FLOAT),
            resize_x=fn.cast(width, dtype=types.FLOAT),
            interp_type=_FILTERS[wanted.interpolation],
        )
        return images, {
            "crop": wanted.shape[1:],
            "crop_pos_y": _middle(height - wanted.shape[1]),
            "crop_pos_x": _middle(width - wanted.shape[2]),
        }


def _middle(slack: Any) -> Any:
    """The crop position whose offset is half of `slack`, with a tie going to the even number."""
    offset = (slack + (slack // 2 & 1)) // 2
    return fn.cast(offset / math.max(slack, 1), dtype=types.FLOAT)


def iterate(pipeline: feedline.Pipeline) -> DALIClassificationIterator:
    return DALIClassificationIterator(
        pipeline, reader_name="Reader", last_batch_policy=LastBatchPolicy.MASK
    )
