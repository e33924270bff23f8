"""What a pipeline returns."""

from feedline._core import TensorCPU, TensorListCPU

__all__ = ["TensorCPU", "TensorListCPU"]
