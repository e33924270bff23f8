"""Runs a part of a graph for only some samples, and joins the results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from feedline._engine import graph
from feedline._engine.graph import DataNode


def run_each(
    selector: DataNode, branches: Sequence[Callable[[], Any]], *, is_index: bool = False
) -> tuple[list[DataNode], list[Any]]:
    """Gives each branch's guard and result. The selector is an index, or chooses the first of two
    branches if it is true."""
    guards = graph.call_once(
        "_branches", [selector], {"count": len(branches) if is_index else None}
    )
    results = []
    for guard, branch in zip(guards, branches, strict=True):
        with graph.guarded_by(guard):
            results.append(branch())
    return guards, results


def choose(
    selector: DataNode, branches: Sequence[Callable[[], Any]], is_index: bool = False
) -> Any:
    return merge(*run_each(selector, branches, is_index=is_index), "the result")


def merge(guards: Sequence[DataNode], values: Sequence[Any], name: str) -> Any:
    """Goes into lists, tuples and dicts. Numbers that differ become nodes."""
    first = values[0]
    is_plain = isinstance(first, bool | int | float | str)
    is_same = (v is first or (is_plain and type(v) is type(first) and v == first) for v in values)
    if len(values) > 1 and all(is_same):
        return first
    if all(isinstance(v, Mapping) and v.keys() == first.keys() for v in values):
        return {key: merge(guards, [v[key] for v in values], name) for key in first}
    if all(isinstance(v, list | tuple) and len(v) == len(first) for v in values):
        items = [merge(guards, column, name) for column in zip(*values, strict=True)]
        return getattr(type(first), "_make", type(first))(items)
    if {type(value) for value in values} == {int, float}:
        values = list(map(float, values))
    inputs = []
    for guard, value in zip(guards, values, strict=True):
        try:
            with graph.guarded_by(guard):
                inputs += [guard, graph.as_node(value)]
        except TypeError:
            kinds = " and ".join(type(each).__name__ for each in values)
            raise TypeError(
                f"{name} must be nodes, numbers or like collections of them in every branch of a "
                f"condition on a node, not {kinds}"
            ) from None
    return graph.call("_merge", inputs, {})
