"""The validation and training pipelines, each reading this rank's shard."""

import importlib.util
from dataclasses import dataclass
from typing import Any

import feedline
from feedline import fn, types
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
        if importlib.util.find_spec("torchvision") is None:
            raise CommandError("--data needs torchvision; install feedline[models]")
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
        on_gpu = self.device_id is not None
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
            images = self._augmented(files) if training else self._centred(files)
            pipeline.set_outputs(*(each.gpu() if on_gpu else each for each in (images, labels)))
        return pipeline

    def _augmented(self, files: Any) -> Any:
        wanted = self.preprocessing
        device = "cpu" if self.device_id is None else "mixed"
        images = fn.random_resized_crop(
            fn.decoders.image(files, device=device, adjust_orientation=False),
            size=wanted.shape[1:],
            interp_type=_FILTERS[wanted.interpolation],
        )
        return fn.crop_mirror_normalize(
            images,
            mean=[255 * each for each in wanted.mean],
            std=[255 * each for each in wanted.std],
            mirror=fn.random.coin_flip(),
        )

    def _centred(self, files: Any) -> Any:
        """Published errors come from torchvision's transforms and Pillow, which ignores EXIF."""
        from torchvision import transforms

        wanted = self.preprocessing
        size = (wanted.resize,) * (2 if wanted.crop_mode == "squash" else 1)
        steps = [
            transforms.Resize(size, transforms.InterpolationMode(wanted.interpolation)),
            transforms.CenterCrop(wanted.shape[1:]),
            transforms.ToTensor(),
            transforms.Normalize(wanted.mean, wanted.std),
        ]
        images = fn.decoders.image(files, adjust_orientation=False)
        return feedline.compile(transforms.Compose(steps))(images)


def iterate(pipeline: feedline.Pipeline) -> DALIClassificationIterator:
    return DALIClassificationIterator(
        pipeline, reader_name="Reader", last_batch_policy=LastBatchPolicy.MASK
    )
