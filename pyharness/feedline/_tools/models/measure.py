"""One device's part in a job. Every device comes to the same figures."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout

from feedline._tools.models import complexity, zoo
from feedline._tools.models.accuracy import measure_errors
from feedline._tools.models.device import Device
from feedline._tools.models.job import Job, OnProgress, blaming
from feedline._tools.models.loaders import Loaders
from feedline._tools.models.rows import Row
from feedline._tools.models.timing import Stopwatch


def measure(job: Job, device: Device, on_progress: OnProgress) -> Iterator[Row]:
    recipes = {}
    for name in job.names:  # All of them first, so that a slip in the last costs no time.
        with blaming(name), redirect_stdout(sys.stderr):
            recipe = zoo.find(name, job.weights, for_errors=job.data is not None)
        recipes[recipe.name] = recipe
    for name, recipe in recipes.items():
        # Standard output is for the table, whatever a model or a download prints.
        with blaming(f"measuring {name}"), redirect_stdout(sys.stderr):
            row = _row(recipe, job, device, on_progress)
        yield row


def _row(recipe: zoo.Recipe, job: Job, device: Device, on_progress: OnProgress) -> Row:
    def on_step(work: str, done: int, total: int | None) -> None:
        on_progress(f"{recipe.name}: {work}", done, total)

    on_step("loading", 0, None)
    model, preprocessing = recipe.build()
    counts = complexity.count(model, preprocessing.shape)
    model.to(device.torch)

    loaders = errors = timing = bottleneck = None
    warnings: list[str] = []
    if job.data:
        loaders = Loaders(
            job.data,
            preprocessing,
            job.batch,
            device.threads,
            device.cuda_id,
            device.rank,
            len(device.names),
        )
        if recipe.weights != zoo.RANDOM:
            errors, warnings = measure_errors(model, loaders, device, on_step)
    if job.iterations:
        stopwatch = Stopwatch(model, preprocessing.shape, job, device, on_step)
        timing = stopwatch.time_model()
        if loaders:
            bottleneck = stopwatch.find_bottleneck(loaders)
    return Row(
        model=recipe.name,
        weights=recipe.weights,
        batch=job.batch,
        devices=device.names,
        hardware=device.hardware(),
        input_shape=list(preprocessing.shape),
        complexity=counts,
        timing=timing,
        errors=errors,
        bottleneck=bottleneck,
        warnings=warnings,
    )
