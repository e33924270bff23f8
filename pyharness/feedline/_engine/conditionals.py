"""`enable_conditionals`: has AutoGraph rewrite a function, so that `if` on a node is a branch."""

import ast
import functools
import inspect
import linecache
import re
import sys
from collections.abc import Callable, Sequence
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

from malt import operators
from malt.core import converter
from malt.impl import api

from feedline._engine import branches, graph
from feedline._engine.graph import DataNode

_LEFT_ALONE = {"feedline", "malt", *sys.stdlib_module_names} - {"__main__"}
_OPTIONS = converter.ConversionOptions(recursive=True, optional_features=None)
_Thunk = Callable[[], Any]


def _if_stmt(
    condition: Any,
    body: _Thunk,
    orelse: _Thunk,
    get_state: _Thunk,
    set_state: Callable[[Sequence[Any]], None],
    names: Sequence[str],
    outputs: int,
) -> None:
    if not isinstance(condition, DataNode):
        (body if condition else orelse)()
        return
    before = get_state()

    def state_after(branch: _Thunk) -> Any:
        set_state(before)
        branch()
        return get_state()

    arms = [functools.partial(state_after, branch) for branch in (body, orelse)]
    guards, states = branches.run_each(condition, arms)
    merged = list(before)
    for index, name in enumerate(names[:outputs]):
        values = [state[index] for state in states]
        what = "the value to return" if name == "retval_" else f"`{name}`"
        unset = operators.Undefined, operators.UndefinedReturnValue
        if all(isinstance(value, unset) for value in values):
            continue
        if any(isinstance(value, unset) for value in values):
            raise RuntimeError(
                f"{what} is set in only one branch of an `if` on a node; set it in both"
                + (", or return after the `if`" if name == "retval_" else "")
            )
        merged[index] = branches.merge(guards, values, what)
    set_state(merged)


def _if_exp(condition: Any, if_true: _Thunk, if_false: _Thunk, _text: str = "") -> Any:
    if isinstance(condition, DataNode):
        return branches.choose(condition, [if_true, if_false])
    return if_true() if condition else if_false()


def _and(left: _Thunk, right: _Thunk) -> Any:
    return _if_exp(value := left(), right, lambda: value)


def _or(left: _Thunk, right: _Thunk) -> Any:
    return _if_exp(value := left(), lambda: value, right)


def _not(value: Any) -> Any:
    return _if_exp(value, lambda: False, lambda: True)


def _converted_call(function: Any, args: Any, kwargs: Any, scope: Any = None) -> Any:
    # These look at their caller's frame, which the rewriting has split.
    if any(function is builtin for builtin in (eval, globals, locals, super)):
        return api.converted_call(function, args, kwargs, scope)
    # A callback that was defined in a rewritten function may run long after the graph is made.
    return graph.rewritten(function)(*args, **kwargs or {})


class _Preparer(ast.NodeTransformer):
    """Deals with the syntax that AutoGraph fails on, or gets wrong."""

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        if node.name is not None:
            node.body[:0] = ast.parse(f"{node.name} = ag__.caught()").body
            node.name = None
        return self.generic_visit(node)

    def _refuse_assignments(self, node: ast.BoolOp | ast.IfExp | ast.While) -> ast.AST:
        moved = node.test if isinstance(node, ast.While) else node
        if any(isinstance(each, ast.NamedExpr) for each in ast.walk(moved)):
            raise NotImplementedError("`:=` would be moved into a scope of its own")
        return self.generic_visit(node)

    visit_BoolOp = visit_IfExp = visit_While = _refuse_assignments


class _Rewriter(api.PyToPy):  # type: ignore[misc]
    def transform_ast(self, node: ast.AST, context: object) -> Any:
        return super().transform_ast(_Preparer().visit(node), context)

    @functools.cache  # noqa: B019
    def get_extra_locals(self) -> dict[str, Any]:
        own = {"if_stmt": _if_stmt, "if_exp": _if_exp, "converted_call": _converted_call}
        own |= {"and_": _and, "or_": _or, "not_": _not, "caught": lambda: sys.exc_info()[1]}
        return {"ag__": SimpleNamespace(**vars(super().get_extra_locals()["ag__"]) | own)}


_REWRITER = _Rewriter()


@functools.cache
def _is_unrelated_library(path: str) -> bool:
    """Its functions never branch on a node, and there are too many to rewrite."""
    is_installed = re.search(r"/(site|dist)-packages/", path)
    return bool(is_installed) and not re.search(
        r"\b(dali|feedline)\b", "".join(linecache.getlines(path))
    )


def rewrite(function: Any) -> Any:
    """Gives back as it is what cannot be rewritten. An `if` on a node then raises there."""
    if isinstance(function, functools.partial):
        return functools.partial(rewrite(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodType):
        return MethodType(rewrite(function.__func__), function.__self__)
    if not isinstance(function, FunctionType):
        call = inspect.getattr_static(type(function), "__call__", None)
        is_object = isinstance(call, FunctionType) and not isinstance(function, type)
        return MethodType(rewrite(call), function) if is_object else function
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    is_done = "ag__" in function.__code__.co_freevars or hasattr(function, graph.KEPT_AS_IT_IS)
    if package in _LEFT_ALONE or is_done or inspect.isgeneratorfunction(function):
        return function
    if _is_unrelated_library(function.__code__.co_filename):
        return function
    try:
        return _REWRITER.transform(function, converter.ProgramContext(_OPTIONS))[0]
    except Exception:  # AutoGraph fails in many ways on what it does not know, such as `match`.
        return function
