"""The GPUs, straight from NVIDIA's driver, so that every loader is waited for in the same way."""

import ctypes


class CardError(Exception):
    """The driver is missing, or has refused a call."""


class Cards:
    """The first `count` GPUs. This initialises CUDA, so fork any workers first."""

    def __init__(self, count: int) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise CardError("NVIDIA's driver is not installed") from error
        self._call("cuInit", 0)
        present = ctypes.c_int()
        self._call("cuDeviceGetCount", ctypes.byref(present))
        if present.value < count:
            raise CardError(f"this machine has {present.value}")
        self._devices = [ctypes.c_int() for _ in range(count)]
        for ordinal, device in enumerate(self._devices):
            self._call("cuDeviceGet", ctypes.byref(device), ordinal)

    def name(self) -> str:
        """Of the first."""
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), self._devices[0])
        return name.value.decode()

    def synchronize(self) -> None:
        """Waits for all streams of the primary contexts, which are what the loaders use."""
        for device in self._devices:
            context = ctypes.c_void_p()
            self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            self._call("cuCtxPushCurrent_v2", context)
            self._call("cuCtxSynchronize")
            self._call("cuCtxPopCurrent_v2", ctypes.byref(context))
            self._call("cuDevicePrimaryCtxRelease_v2", device)

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._driver, function)(*arguments):
            raise CardError(f"{function} gave CUDA error {status}")
