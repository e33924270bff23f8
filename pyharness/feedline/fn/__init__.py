"""Operators as functions: `fn.resize(images, size=224)`. `help()` explains each one."""

from feedline import _operators

_operators.populate(__name__, _operators.function_for, [_operators.external_source])
