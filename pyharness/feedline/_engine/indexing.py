"""Spells the index of `node[...]` for the engine."""

import operator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class NewAxis:
    """In an index, adds an axis of extent 1. `newaxis("C")` also gives it a letter."""

    name: str = ""

    def __call__(self, name: str = "") -> "NewAxis":
        if len(name) > 1:
            raise ValueError(f"an axis's name is one letter, not {name!r}")
        return NewAxis(name)


newaxis = NewAxis()


def spell(index: Any, node_type: type) -> tuple[list[str], list[Any]]:
    """The entries, and the nodes that they name with "$"."""
    nodes = []

    def number(value: Any) -> str:
        if isinstance(value, node_type):
            nodes.append(value)
            return "$"
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(f"a node's index must be of integers, slices or nodes, not {value!r}")
        return str(max(-(2**62), min(operator.index(value), 2**62)))

    def entry(item: Any) -> str:
        if item is None or isinstance(item, NewAxis):
            return f"+{item.name if item else ''}"
        if isinstance(item, slice):
            bounds = item.start, item.stop, item.step
            return ":".join("" if each is None else number(each) for each in bounds)
        return "..." if item is ... else number(item)

    return [*map(entry, index if isinstance(index, tuple) else [index])], nodes
