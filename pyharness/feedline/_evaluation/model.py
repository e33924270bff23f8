"""What a worker of `parallel_test` does."""

import io
import os
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from feedline._engine.cores import usable_cores

from .checkpoints import load_weights


def device_of(name: object) -> Any:
    """Touches no GPU: whether it exists is for the worker to find."""
    try:
        return torch.device(f"cuda:{name}" if str(name).isdecimal() else str(name))
    except RuntimeError:
        raise ValueError(
            f'{name!r} is not a device: give a GPU\'s id, or a name such as "cuda:0" or "cpu"'
        ) from None


@dataclass
class ModelJob:
    model_cls: Callable[..., Any]
    model_kwargs: Mapping[str, Any]
    checkpoint: Path | None
    dataset: Any
    data_func: Callable[[Any, Any], Mapping[str, Any]]
    devices: Sequence[Any]
    #: Workers on this machine, over all its ranks.
    neighbours: int
    _device: Any = field(default=None, init=False)
    _model: Any = field(default=None, init=False)

    def start(self, worker: int) -> None:
        self._device = self.devices[worker % len(self.devices)]
        _use(self._device)
        if not {"OMP_NUM_THREADS", "MKL_NUM_THREADS"} & os.environ.keys():
            cores = min(torch.get_num_threads(), usable_cores())
            torch.set_num_threads(max(1, cores // self.neighbours))
        self._model = self.model_cls(**self.model_kwargs)
        if self.checkpoint is not None:
            load_weights(self._model, self.checkpoint)
        self._model.to(self._device)
        self._model.eval()

    def compute(self, sample: int) -> bytes:
        with torch.no_grad():
            keywords = self.data_func(self.dataset[sample], self._device)
            if not isinstance(keywords, Mapping):
                raise TypeError(
                    "data_func must return the model's keyword arguments as a dict, not a "
                    f"{type(keywords).__name__}"
                )
            result = self._model(**keywords)
        file = io.BytesIO()
        try:
            _ResultPickler(file).dump(result)
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(f"the result of sample {sample} must be picklable: {error}") from error
        return file.getvalue()


def _use(device: Any) -> None:
    if device.type == "cuda":
        index, count = device.index or 0, torch.cuda.device_count()
        if index >= count:
            raise ValueError(
                f'there is no device {device}: PyTorch sees {count} GPUs (gpus=["cpu"] needs none)'
            )
        torch.cuda.set_device(index)
    try:
        torch.empty(1, device=device)
    except (AssertionError, ImportError, RuntimeError) as error:
        raise ValueError(f"PyTorch cannot use the device {device}") from error


class _ResultPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickling visits every tensor, whatever holds it, so that is where they move to the CPU."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, torch.Tensor):
            # Always a copy, as a view would bring the whole of its storage.
            return value.detach().to("cpu", copy=True).__reduce_ex__(self.proto)
        # By name: rank 0 would take a class that came by value for a namesake of its own.
        if (
            isinstance(value, type)
            and value.__module__ in ("__main__", "__mp_main__")
            and "<locals>" not in value.__qualname__
        ):
            return _from_main, (value.__qualname__,)
        return super().reducer_override(value)


def _from_main(qualified_name: str) -> object:
    found: object = sys.modules["__main__"]
    for name in qualified_name.split("."):
        found = getattr(found, name)
    return found
