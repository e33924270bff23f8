"""Names a wrong argument, where the bindings would only list the types that they take."""

from typing import Any

from feedline._core import DALIDataType


def integer(name: str, value: Any, bits: int = 32) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"`{name}` must be an integer, not {value!r}")
    if abs(int(value)) >= 2 ** (bits - 1):
        raise ValueError(f"`{name}` must be below 2**{bits - 1}, not {value}")
    return int(value)


def text(name: str, value: object) -> str:
    """None is empty."""
    if value and not isinstance(value, (str, bytes)):
        raise TypeError(f"`{name}` must be a string, not {value!r}")
    return value.decode() if isinstance(value, bytes) else str(value or "")


def data_type(value: object) -> DALIDataType:
    if not isinstance(value, DALIDataType):
        raise TypeError(f"a data type must be one of `types`, such as FLOAT, not {value!r}")
    return value
