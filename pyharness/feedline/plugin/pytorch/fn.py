"""Operators that work on PyTorch's tensors."""

from collections.abc import Callable
from typing import Any

import torch

from feedline._engine.functions import python_function


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_each(convert, item) for item in value)
    return convert(value)


def torch_python_function(
    *inputs: Any, function: Callable[..., Any], batch_processing: bool = True, **arguments: Any
) -> Any:
    """As `fn.python_function`, with tensors on the CPU. By default it is given whole batches."""

    def on_arrays(*arrays: Any) -> Any:
        results = function(*_each(torch.from_numpy, arrays))
        return _each(lambda tensor: torch.as_tensor(tensor).numpy(force=True), results)

    return python_function(
        *inputs, function=on_arrays, batch_processing=batch_processing, **arguments
    )
