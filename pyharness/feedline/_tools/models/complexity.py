"""Counts flops, params and acts by watching one forward pass."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.modules import module as hooks
from torch.overrides import TorchFunctionMode

# Only this class sees each kernel. PyTorch documents it, but exports it from no public module.
from torch.utils._python_dispatch import TorchDispatchMode

from feedline._tools.models.rows import Complexity

_CONVOLUTIONS = {torch.conv1d, torch.conv2d, torch.conv3d}
_TRANSPOSED = {torch.conv_transpose1d, torch.conv_transpose2d, torch.conv_transpose3d}
_WEIGHTED = {torch.nn.functional.linear, *_CONVOLUTIONS, *_TRANSPOSED}
# Beside views and elementwise operations, these kernels add nothing by the rules.
_FREE_FAMILIES = ("batch_norm", "layer_norm", "group_norm", "rms_norm", "avg_pool", "_pad")
_FREE = {
    *("mean", "sum", "var", "var_mean", "std", "std_mean", "amax", "amin", "max", "min"),
    *("linalg_vector_norm", "_softmax", "_log_softmax", "_prelu_kernel", "glu", "floor_divide"),
    *("hardswish", "hardsigmoid", "hardtanh", "leaky_relu", "gelu", "elu", "mish", "silu"),
    *("cat", "stack", "roll", "flip", "repeat", "index", "index_select", "gather", "masked_fill"),
    *("pixel_shuffle", "pixel_unshuffle", "channel_shuffle", "unsafe_split", "_unsafe_view"),
    *("copy", "_to_copy", "fill", "zero", "arange", "scalar_tensor", "_local_scalar_dense"),
    *("empty", "zeros", "ones", "full", "empty_like", "zeros_like", "ones_like", "full_like"),
    *("new_empty", "new_zeros", "new_ones", "new_full", "as_strided", "squeeze", "unsqueeze"),
}


def count(model: Any, shape: Sequence[int]) -> Complexity:
    """For one image, in eval mode. `model` is on the CPU."""
    tally, image = _Tally(), torch.zeros(1, *shape)
    with (
        torch.no_grad(),
        hooks.register_module_forward_pre_hook(tally.enter),
        hooks.register_module_forward_hook(tally.leave, always_call=True),
        _Functions(tally),
        _Kernels(tally),
    ):
        model.eval()(image)
    params = sum(parameter.numel() for parameter in model.parameters())
    return Complexity(tally.flops, params, tally.acts, sorted(tally.uncounted))


@dataclass
class _Call:
    layer: str
    #: Whether any of its work has been counted or reported.
    noticed: bool = False


class _Tally:
    def __init__(self) -> None:
        self.flops = 0
        self.acts = 0
        self.uncounted: set[str] = set()
        #: The PyTorch function that is running, if Python called it.
        self.function: Callable[..., Any] | None = None
        self._calls = [_Call("the model")]

    def enter(self, layer: Any, _inputs: object) -> None:
        self._calls.append(_Call(type(layer).__name__))

    def leave(self, layer: Any, _inputs: object, _output: object) -> None:
        call = self._calls.pop()
        self._calls[-1].noticed |= call.noticed
        if call.noticed or isinstance(layer, torch.nn.LayerNorm | torch.nn.RMSNorm):
            return
        # It applied a matrix in some way of its own, such as a product and a sum.
        if any(sum(n > 1 for n in each.shape) > 1 for each in layer.parameters(recurse=False)):
            self.uncounted.add(call.layer)

    def add(self, flops: int, acts: int) -> None:
        self.flops += flops
        self.acts += acts
        self._calls[-1].noticed = True

    def report(self, name: str) -> None:
        self.uncounted.add(f"{name} in {self._calls[-1].layer}")
        self._calls[-1].noticed = True


class _Functions(TorchFunctionMode):  # type: ignore[misc]
    """Counts at the level where a linear layer can still be told from any other product."""

    def __init__(self, tally: _Tally) -> None:
        super().__init__()
        self._tally = tally

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._tally.function = func
        try:
            result = func(*args, **kwargs or {})
        finally:
            self._tally.function = None
        if func in _WEIGHTED:
            given = dict(zip(("input", "weight", "bias"), args, strict=False)) | (kwargs or {})
            positions = (given["input"] if func in _TRANSPOSED else result).numel()
            weight = given["weight"].shape
            flops = positions * math.prod(weight[1:] or weight)
            biases = 0 if given.get("bias") is None else result.numel()
            self._tally.add(flops + biases, result.numel())
        elif func is torch.Tensor.numpy:
            self._tally.report("numpy")
        return result


class _Kernels(TorchDispatchMode):  # type: ignore[misc]
    """Sees every kernel, so that no work goes unnoticed, however it was called."""

    def __init__(self, tally: _Tally) -> None:
        super().__init__()
        self._tally = tally

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        function = self._tally.function
        result = func(*args, **kwargs or {})
        name = func.overloadpacket.__name__.removesuffix("_")
        if "max_pool" in name:
            pooled = result[0] if isinstance(result, tuple) else result
            is_global = name.startswith("adaptive") and pooled.shape[2:].numel() == 1
            self._tally.add(0, 0 if is_global else pooled.numel())
        elif function not in _WEIGHTED and not _is_free(func, name):
            self._tally.report(getattr(function, "__name__", name).strip("_"))
        return result


def _is_free(kernel: Any, name: str) -> bool:
    return kernel.namespace == "aten" and (
        kernel.is_view
        or torch.Tag.pointwise in kernel.tags
        or name in _FREE
        or any(family in name for family in _FREE_FAMILIES)
    )
