"""Operators as functions: `fn.resize(images, size=224)`. `help()` explains each one."""

from typing import Any as _Any

from feedline import _operators
from feedline._sources import external_source as external_source

_operators.populate(__name__, _operators.function_for)


def __getattr__(name: str) -> _Any:
    _operators.refuse(__name__, name)
