"""Top-1 and top-5 error."""

from typing import Any

import torch

from feedline._tools.common.errors import CommandError
from feedline._tools.models.device import Device
from feedline._tools.models.job import OnProgress
from feedline._tools.models.loaders import Loaders, iterate
from feedline._tools.models.rows import Errors


def scores_of(output: Any) -> Any:
    """A classifier's main output, which may be followed by auxiliary ones."""
    scores = output[0] if isinstance(output, tuple | list) else getattr(output, "logits", output)
    if not isinstance(scores, torch.Tensor) or scores.ndim != 2:
        found = list(scores.shape) if isinstance(scores, torch.Tensor) else type(scores).__name__
        raise CommandError(f"the model returned {found}; return scores of shape [batch, classes]")
    return scores


def measure_errors(
    model: Any, loaders: Loaders, device: Device, on_progress: OnProgress
) -> tuple[Errors, list[str]]:
    """Also returns any reasons to doubt them."""
    model.eval()
    loader = iterate(loaders.pipeline(training=False))
    images = top1 = top5 = broken = classes = last_label = 0
    for step, (batch,) in enumerate(loader):
        on_progress("error", step, len(loader))
        with torch.no_grad():
            scores = scores_of(model(batch["data"])).float().cpu()[batch["valid"]]
        labels = batch["label"].cpu().reshape(-1, 1)[batch["valid"]]
        classes = scores.shape[1]
        if len(strays := labels[(labels < 0) | (labels >= classes)]):
            raise CommandError(
                f"{loaders.data} has the label {int(strays[0])}, but the model has {classes} "
                f"classes; use labels from 0 to {classes - 1}"
            )
        is_broken = scores.isnan().any(1, keepdim=True)
        hits = (scores.topk(min(5, classes)).indices == labels) & ~is_broken
        images += len(labels)
        top1 += int(hits[:, 0].sum())
        top5 += int(hits.sum())
        broken += int(is_broken.sum())
        last_label = max([last_label, *labels.flatten().tolist()])

    images, top1, top5, broken = map(int, device.total([images, top1, top5, broken]))
    folders = int(device.highest([last_label])[0]) + 1
    warnings = []
    if broken:
        warnings.append(f"its scores are NaN for {broken:,} of the images, which count as wrong")
    if not loaders.data.file_list and folders != classes:
        warnings.append(
            f"it has {classes:,} classes and {loaders.data} has {folders:,}, numbered in sorted "
            "order, so the labels may be wrong; a file list can give the right ones"
        )
    percents = (100 * (images - right) / images for right in (top1, top5))
    return Errors(str(loaders.data), images, *percents), warnings
