"""Prints each of real DALI's current operators with its keywords, for ci/dali_operators.txt."""

import inspect
from types import ModuleType

from nvidia.dali import fn


def operators_in(module, prefix=""):
    for name, member in sorted(vars(module).items()):
        if name.startswith("_") or name == "hidden":
            continue
        if isinstance(member, ModuleType):
            if member.__name__.startswith(fn.__name__):
                yield from operators_in(member, f"{prefix}{name}.")
        elif callable(member) and "egacy alias" not in (member.__doc__ or ""):
            yield prefix + name, member


for name, operator in operators_in(fn):
    parameters = inspect.signature(operator).parameters.values()
    print(name, *(each.name for each in parameters if each.kind is each.KEYWORD_ONLY))
