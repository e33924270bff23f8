"""Operators as functions: `fn.resize(images, size=224)`. `help()` explains each one."""

from feedline._engine import operators as _operators

_operators.populate(
    __name__, _operators.function_for, [_operators.external_source, _operators.python_function]
)
