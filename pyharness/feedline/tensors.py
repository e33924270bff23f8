"""What a pipeline returns."""

from feedline._core import TensorCPU, TensorListCPU

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]


class TensorGPU:
    """For scripts' `isinstance` checks. Every output is on the CPU, so none is one."""


class TensorListGPU:
    """For scripts' `isinstance` checks. Every output is on the CPU, so none is one."""
