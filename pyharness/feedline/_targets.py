"""Makes the pipeline that a command names as FILE.py:PIPELINE [NAME=VALUE]..."""

import ast
import inspect
from collections.abc import Sequence
from typing import Any

from feedline._auditing.plan import CouldNotAudit, FileFunction
from feedline.pipeline import Pipeline

_DEFAULTS = {"batch_size": 16, "num_threads": 2, "device_id": None}


class BadTarget(Exception):
    """The message names the cause and the fix."""


def create(target: str, arguments: Sequence[str]) -> Pipeline:
    """Supplies the pipeline's own settings wherever the file leaves them to its caller."""
    keywords = dict(map(_keyword, arguments))
    try:
        factory = FileFunction.parse(target).load()
    except CouldNotAudit as error:
        raise BadTarget(str(error)) from error
    for name, parameter in inspect.signature(factory).parameters.items():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name not in keywords and parameter.default is parameter.empty and not variadic:
            if name not in _DEFAULTS:
                raise BadTarget(f"the pipeline needs `{name}`; add {name}=VALUE")
            keywords[name] = _DEFAULTS[name]
    pipeline = factory(**keywords)
    if not isinstance(pipeline, Pipeline):
        raise BadTarget(
            f"the function returned {type(pipeline).__name__}; name one that returns a Pipeline"
        )
    unset = [name for name in ("batch_size", "num_threads") if getattr(pipeline, name) is None]
    return factory(**keywords | {name: _DEFAULTS[name] for name in unset}) if unset else pipeline


def _keyword(argument: str) -> tuple[str, Any]:
    name, equals, text = argument.partition("=")
    if not equals or not name.isidentifier():
        raise BadTarget(f"{argument!r} is not an argument; write it as NAME=VALUE")
    try:
        return name, ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return name, text
