"""Fills `fn` and `ops` from the engine's schemas."""

import sys
import textwrap
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar, NoReturn

from feedline import _core, _graph

_SPELLINGS = {"coco": "COCO", "nvjpeg": "nvJPEG", "bbox": "BBox"}


class Operator:
    """An operator with some of its arguments fixed. Each call adds it to the graph again."""

    _name: ClassVar[str]

    def __init__(self, **arguments: Any) -> None:
        self.__arguments = arguments

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        given = {key: value for key, value in arguments.items() if value is not None}
        return _graph.call(self._name, inputs, {**self.__arguments, **given})


def describe(schema: _core.Schema) -> str:
    """The operator's help text."""
    lines = [textwrap.fill(schema.doc, 96), "", "Keyword arguments:"]
    for argument in schema.arguments:
        traits = [argument.type]
        if argument.per_sample:
            traits.append("or a node")
        if argument.required:
            traits.append("required")
        elif argument.default is not None:
            traits.append(f"default {getattr(argument.default, 'name', repr(argument.default))}")
        lines.append(f"  {argument.name} ({', '.join(traits)})")
        lines.append(textwrap.indent(textwrap.fill(argument.doc, 90), " " * 6))
    lines.append("  device, name" + (", seed" if schema.random else ""))
    if schema.hints:
        lines += ["", textwrap.fill(f"Accepted and ignored: {', '.join(schema.hints)}.", 96)]
    return "\n".join(lines)


def function_for(schema: _core.Schema, name: str, module: str) -> tuple[str, object]:
    def operator(*inputs: Any, **arguments: Any) -> Any:
        return _graph.call(schema.name, inputs, arguments)

    operator.__name__ = operator.__qualname__ = name
    operator.__module__ = module
    operator.__doc__ = describe(schema)
    return name, operator


def class_for(schema: _core.Schema, name: str, module: str) -> tuple[str, object]:
    title = "".join(_SPELLINGS.get(word, word.capitalize()) for word in name.split("_"))
    members = {"_name": schema.name, "__doc__": describe(schema), "__module__": module}
    return title, type(title, (Operator,), members)


def refuse(module: str, name: str) -> NoReturn:
    """For a module's `__getattr__`. Python adds the nearest name that the module does have."""
    path = f"{module.removeprefix('feedline.')}.{name}"
    raise AttributeError(f"feedline has no operator `{path}`", name=name, obj=sys.modules[module])


def _submodule(parent: ModuleType, name: str) -> ModuleType:
    full_name = f"{parent.__name__}.{name}"
    if full_name not in sys.modules:
        module = sys.modules[full_name] = ModuleType(full_name)
        vars(module)["__getattr__"] = lambda missing: refuse(full_name, missing)
        setattr(parent, name, module)
    return sys.modules[full_name]


def public_schemas() -> list[_core.Schema]:
    return [schema for schema in _core.schemas() if not schema.name.startswith("_")]


def populate(root: str, create: Callable[[_core.Schema, str, str], tuple[str, object]]) -> None:
    """Adds every operator, under each of its names, to the module `root` and its submodules."""
    for schema in public_schemas():
        for dotted in (schema.name, *schema.aliases):
            *path, name = dotted.split(".")
            module = sys.modules[root]
            for part in path:
                module = _submodule(module, part)
            setattr(module, *create(schema, name, module.__name__))
