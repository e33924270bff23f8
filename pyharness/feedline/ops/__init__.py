"""Operators as classes: `ops.Resize(size=224)(images)`. `help()` explains each one."""

from feedline._engine import operators as _operators

_operators.populate(
    __name__,
    _operators.class_for,
    [_operators.ExternalSource, _operators.PythonFunction, _operators.Compose],
)
