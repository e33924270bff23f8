"""What scripts import from DALI's back end."""

from feedline.tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]


def _hint(*arguments: object, **options: object) -> None:
    """Accepted and ignored: each pipeline keeps its own memory, and gives back what lies idle."""


PreallocateDeviceMemory = PreallocatePinnedMemory = ReleaseUnusedMemory = _hint
SetBufferGrowthFactor = SetDeviceBufferGrowthFactor = SetHostBufferGrowthFactor = _hint
SetHostBufferShrinkThreshold = _hint
