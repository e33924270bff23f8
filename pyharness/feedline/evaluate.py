"""Runs a PyTorch model over a data set on many devices."""

import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from feedline._engine.progress import progress_bar
from feedline._engine.ranks import local_size
from feedline._evaluation import ranks, shares

__all__ = ["parallel_test"]


def parallel_test(
    model_cls: Callable[..., Any],
    model_kwargs: Mapping[str, Any] | None,
    checkpoint: str | os.PathLike[str] | None,
    dataset: Any,
    data_func: Callable[[Any, Any], Mapping[str, Any]],
    gpus: Iterable[object],
    workers_per_gpu: int = 1,
) -> list[Any] | None:
    """`model(**data_func(sample, device))` for each sample of `dataset`, in the data set's order.

    Spawned workers, dealt to `gpus` in rotation, each build `model_cls(**model_kwargs)`, load the
    checkpoint and take samples as they come free, in eval mode and without gradients. A result is
    any picklable value; its tensors come back on the CPU.

    Args:
        checkpoint: A state dict, bare or under "state_dict", or a safetensors file. None keeps the
            weights that the model is built with.
        dataset: Anything with a length and an index.
        data_func: Given a sample and a `torch.device`, returns the model's keyword arguments.
        gpus: Ids, or device names such as "cpu". Under torchrun, this rank's own.

    Returns:
        The results. Under torchrun every rank calls this with the whole data set and computes a
        share; rank 0 gets the whole list, and the others None.
    """
    try:
        from feedline._evaluation import model
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise ImportError('parallel_test needs PyTorch: pip install "feedline[torch]"') from None

    with ranks.joined() as team:
        devices = [model.device_of(name) for name in _listed(gpus)]
        if not isinstance(workers_per_gpu, int) or workers_per_gpu < 1:
            raise ValueError(f"`workers_per_gpu` must be 1 or more, not {workers_per_gpu!r}")
        size, workers = _length(dataset), len(devices) * workers_per_gpu
        neighbours = min(size, workers * local_size())
        job = model.ModelJob(
            model_cls,
            model_kwargs or {},
            _file(checkpoint),
            dataset,
            data_func,
            devices,
            neighbours,
        )
        with progress_bar(shown=team.rank == 0) as progress:
            bar = progress.add_task("Evaluating", total=size)
            share = shares.compute_share(
                job,
                size,
                workers=workers,
                rank=team.rank,
                ranks=team.ranks,
                on_progress=lambda done: progress.update(bar, completed=team.report(done)),
            )
            for done in team.wait_for_all(len(share.results)):
                progress.update(bar, completed=done)
            progress.update(bar, completed=size)
        collected = team.collect(share)
    if collected is None:
        return None
    results: list[Any] = shares.merge(collected)
    del share, collected  # So that each pickle is freed as it is replaced.
    for index, pickled in enumerate(results):
        results[index] = pickle.loads(pickled)
    return results


def _listed(gpus: Iterable[object]) -> list[object]:
    listed = [] if isinstance(gpus, str) or not isinstance(gpus, Iterable) else list(gpus)
    if not listed:
        raise ValueError(f'`gpus` must list devices, such as [0, 1] or ["cpu"], not {gpus!r}')
    return listed


def _length(dataset: Any) -> int:
    if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
        raise TypeError(
            f"`dataset` must have a length and an index, which a {type(dataset).__name__} has not"
        )
    return len(dataset)


def _file(checkpoint: str | os.PathLike[str] | None) -> Path | None:
    if checkpoint is None:
        return None
    path = Path(checkpoint).expanduser().absolute()
    if not path.is_file():
        raise FileNotFoundError(f"there is no checkpoint file at {path}")
    return path
