"""Times a model, its loader, and the two together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import torch

from feedline._tools.common.errors import CommandError
from feedline._tools.models.accuracy import scores_of
from feedline._tools.models.device import Device
from feedline._tools.models.job import Job, OnProgress
from feedline._tools.models.loaders import Loaders, iterate
from feedline._tools.models.rows import Bottleneck, Timing
from feedline.plugin.adapters import SyntheticIterator


class Stopwatch:
    """It trains the model, which spoils its batch-norm statistics: measure errors first."""

    def __init__(
        self, model: Any, shape: Sequence[int], job: Job, device: Device, on_progress: OnProgress
    ) -> None:
        self._job = job
        self._device = device
        self._on_progress = on_progress
        self._images = torch.randn(job.batch, *shape, device=device.torch)
        self._labels = torch.zeros(job.batch, dtype=torch.long, device=device.torch)
        loss = _loss(model.train()(self._images), self._labels)
        if not loss.requires_grad:
            raise CommandError("the model has nothing to train; unfreeze it, or add --no-timing")
        loss.backward()
        unused = any(each.requires_grad and each.grad is None for each in model.parameters())
        self._model = model
        self._trainee = device.for_training(model, unused)

    def time_model(self) -> Timing:
        zeros = torch.zeros_like(self._images)

        def infer() -> Iterator[None]:
            self._model(zeros)
            yield

        self._model.eval()
        with torch.no_grad():
            (inference,) = self._time("inference", infer)
        self._model.train()
        forward, backward = self._time("training", lambda: self._train(self._images, self._labels))
        return Timing(self._job.warm_up, self._job.iterations, inference, forward, backward)

    def find_bottleneck(self, loaders: Loaders) -> Bottleneck:
        self._model.train()
        pipeline = loaders.pipeline(training=True)
        loader = iterate(pipeline)
        batches = _endless(loader)

        def load() -> Iterator[None]:
            next(batches)
            yield

        def train_on(source: Iterator[Any]) -> Iterator[None]:
            batch = next(source)
            return self._train(batch["data"], batch["label"].flatten().long())

        # Batches that were prefetched would seem to cost nothing.
        for _ in range(pipeline.prefetch_queue_depth + 1):
            next(batches)
        (alone,) = self._time("loader alone", load)
        stages = pipeline.stats().stages
        together = sum(self._time("loader and model", lambda: train_on(batches)))
        repeats = _endless(SyntheticIterator(iterate(loaders.pipeline(training=True))))
        model = sum(self._time("model alone", lambda: train_on(repeats)))
        stage = max(stages, key=stages.__getitem__)
        return Bottleneck(alone, model, together, stage, stages[stage] / sum(stages.values()))

    def _train(self, images: Any, labels: Any) -> Iterator[None]:
        self._model.zero_grad()
        loss = _loss(self._trainee(images), labels)
        yield
        loss.backward()
        yield

    def _time(self, work: str, iteration: Callable[[], Iterator[None]]) -> list[float]:
        """The mean seconds of each part of `iteration`, which yields as each part ends."""
        steps, laps = self._job.warm_up + self._job.iterations, []
        # One part starts as the last one ends: a loader works on through any gap between them.
        marks = [self._device.now()]
        for step in range(steps):
            self._on_progress(work, step, steps)
            marks = [marks[-1], *(self._device.now() for _ in iteration())]
            laps.append([end - start for start, end in pairwise(marks)])
        parts = zip(*laps[self._job.warm_up :], strict=True)
        return self._device.highest([sum(part) / len(part) for part in parts])


def _loss(output: Any, labels: Any) -> Any:
    outputs = output if isinstance(output, tuple | list) else [output]
    heads = [scores_of(outputs[0])]
    heads += [each for each in outputs[1:] if getattr(each, "shape", None) == heads[0].shape]
    # Only the time matters, so any data's labels will do.
    targets = labels % heads[0].shape[1]
    return sum(torch.nn.functional.cross_entropy(head, targets) for head in heads)


def _endless(loader: Iterable[Any]) -> Iterator[Any]:
    while True:
        for (batch,) in loader:
            yield batch
