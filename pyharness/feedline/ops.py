"""Operators as classes: `ops.Resize(size=224)(images)`. `help()` explains each one."""

from typing import Any as _Any

from feedline import _operators, _sources

_operators.populate(__name__, _operators.class_for)


class ExternalSource:
    """`fn.external_source` as a class. A parallel source is per-sample unless `batch` is given."""

    def __init__(
        self, source: _Any = None, num_outputs: int | None = None, **arguments: _Any
    ) -> None:
        self.__arguments = {"source": source, "num_outputs": num_outputs, **arguments}

    def __call__(self, **arguments: _Any) -> _Any:
        given = {key: value for key, value in arguments.items() if value is not None}
        merged = {**self.__arguments, **given}
        if merged.get("batch") is None:
            merged["batch"] = not merged.get("parallel")
        return _sources.external_source(**merged)


class Compose:
    """Chains callables: each gets the outputs of the one before, and the first gets the inputs."""

    def __init__(self, op_list: _Any) -> None:
        self.__steps = list(op_list)

    def __call__(self, *inputs: _Any, **arguments: _Any) -> _Any:
        for step in self.__steps:
            outputs = step(*inputs, **arguments)
            inputs = tuple(outputs) if isinstance(outputs, (list, tuple)) else (outputs,)
            arguments = {}
        return inputs[0] if len(inputs) == 1 else inputs


def __getattr__(name: str) -> _Any:
    _operators.refuse(__name__, name)
