"""What was measured of a model, and the figures that follow. The field names are stored."""

from dataclasses import dataclass

_IMAGENET_IMAGES = 1_281_167
_EPOCHS = 100
_INFERENCE_BATCH = 64


@dataclass(frozen=True)
class Complexity:
    flops: int
    params: int
    acts: int
    #: Work that `flops` and `acts` leave out, which makes them lower bounds.
    uncounted: list[str]


@dataclass(frozen=True)
class Timing:
    warm_up: int
    iterations: int
    #: Means for one batch, on the slowest device.
    eval_seconds: float
    forward_seconds: float
    backward_seconds: float


@dataclass(frozen=True)
class Errors:
    data: str
    images: int
    top1_percent: float
    top5_percent: float


@dataclass(frozen=True)
class Bottleneck:
    #: Means for one training batch, on the slowest device.
    loader_seconds: float
    model_seconds: float
    together_seconds: float
    costliest_stage: str
    #: That stage's part of the loader's thread time, from 0 to 1.
    stage_share: float


@dataclass(frozen=True)
class Row:
    model: str
    weights: str
    #: Per device.
    batch: int
    devices: list[str]
    hardware: str
    input_shape: list[int]
    complexity: Complexity
    timing: Timing | None
    errors: Errors | None
    bottleneck: Bottleneck | None
    warnings: list[str]

    @property
    def global_batch(self) -> int:
        return self.batch * len(self.devices)

    @property
    def inference_ms(self) -> float | None:
        if self.timing is None:
            return None
        return self.timing.eval_seconds * _INFERENCE_BATCH / self.batch * 1000

    @property
    def training_hours(self) -> float | None:
        if self.timing is None:
            return None
        step = self.timing.forward_seconds + self.timing.backward_seconds
        return step * _IMAGENET_IMAGES / self.global_batch * _EPOCHS / 3600
