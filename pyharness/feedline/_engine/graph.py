"""Nodes, and calls of operators on them. The engine's schemas do the validating."""

from __future__ import annotations

import enum
import numbers
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from feedline import _core
from feedline._engine import checks, indexing
from feedline._engine.callbacks import Callback, Source
from feedline._engine.order import Order

#: The attribute by which `do_not_convert` marks a function.
KEPT_AS_IT_IS = "_feedline_do_not_convert"
#: What a node depends on that the engine does not keep: a callback, or the name of a fed source.
Upstream = frozenset[Callback | str]


class _Scope(threading.local):
    #: That of the branch which is being defined.
    guard: DataNode | None = None
    #: Set while a graph with conditionals is being defined.
    rewrite: Callable[[Any], Any] | None = None


_scope = _Scope()


@contextmanager
def _in_scope(name: str, value: object) -> Iterator[None]:
    before = getattr(_scope, name)
    setattr(_scope, name, value)
    try:
        yield
    finally:
        setattr(_scope, name, before)


def guarded_by(guard: DataNode | None) -> Any:
    """A context whose calls run only for the samples that take this branch."""
    return _in_scope("guard", guard)


def rewriting_with(rewrite: Callable[[Any], Any] | None) -> Any:
    return _in_scope("rewrite", rewrite)


def rewritten(function: Any) -> Any:
    """The function to call in place of one of the user's, so that it may branch on nodes."""
    return _scope.rewrite(function) if _scope.rewrite else function


def arithmetic(function: str, *operands: Any) -> DataNode:
    """A NumPy scalar keeps its type; other constants are as in `constant_array`."""
    nodes = [constant(np.asarray(x)) if isinstance(x, np.integer) else x for x in operands]
    return call_once("_arithmetic", nodes, {"function": function})[0]


def _operator(function: str, swapped: bool = False) -> Callable[[DataNode, object], DataNode]:
    if swapped:
        return lambda node, other: arithmetic(function, other, node)
    return lambda node, other: arithmetic(function, node, other)


class DataNode:
    """An output of an operator, to pass to other operators or to return from a pipeline.

    Arithmetic and comparisons on nodes are element-wise, with broadcasting and DALI's promotion.
    A node is indexed as a NumPy array is, by integers, slices, `...`, `newaxis` and scalar nodes.
    """

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __and__ = __rand__ = _operator("&")
    __or__ = __ror__ = _operator("|")
    __xor__ = __rxor__ = _operator("^")
    __lt__, __gt__ = _operator("<"), _operator("<", True)
    __le__, __ge__ = _operator("<="), _operator("<=", True)
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__
    # Makes `array * node` ours to handle.
    __array_ufunc__ = None
    # Its length is not known, so a loop over its items would never end.
    __iter__ = None

    def __init__(self, node: _core.Node, upstream: Upstream) -> None:
        self._node = node
        self._upstream = upstream

    @property
    def name(self) -> str:
        return self._node.name

    @property
    def device(self) -> str:
        return "gpu" if self._node.on_gpu else "cpu"

    def gpu(self) -> DataNode:
        """The same data on the GPU."""
        return DataNode(self._node.gpu(), self._upstream)

    def cpu(self) -> DataNode:
        """The same data on the CPU."""
        return DataNode(self._node.cpu(), self._upstream)

    def shape(self, *, dtype: _core.DALIDataType | None = None, device: str = "cpu") -> DataNode:
        """Each sample's shape, as int64 unless `dtype` says otherwise."""
        return call_once("shapes", [self], {"dtype": dtype, "device": device})[0]

    def __getitem__(self, index: Any) -> DataNode:
        entries, nodes = indexing.spell(index, DataNode)
        return call_once("_subscript", [self, *nodes], {"index": entries, "device": self.device})[0]

    def __neg__(self) -> DataNode:
        return arithmetic("negative", self)

    def __pos__(self) -> DataNode:
        return self

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a node has no value until the pipeline runs. It can be the condition of `if`, `and`, "
            "`or` and `not` under @pipeline_def(enable_conditionals=True), but not of `while`, "
            "`in` or a `break`. Nor in a function that cannot be rewritten, such as one with no "
            "source file, `match`, `:=` or __private names, or an __init__ or a callback of map()"
        )

    def __repr__(self) -> str:
        return f"DataNode(name={self.name!r}, device={self.device!r})"


def upstream_of(values: Sequence[object]) -> Upstream:
    own = frozenset(value for value in values if isinstance(value, Callback))
    return own.union(*(value._upstream for value in values if isinstance(value, DataNode)))


def sources_of(nodes: Iterable[DataNode]) -> list[Source]:
    return [each for each in upstream_of(list(nodes)) if isinstance(each, Source)]


def fed_names(nodes: Sequence[DataNode]) -> list[str]:
    return [each for each in upstream_of(nodes) if isinstance(each, str)]


def constant_array(value: Any) -> NDArray[Any]:
    """As in DALI, Python's numbers and float64 become 32 bits wide."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"expected a node, a number or an array, but got {type(value).__name__}")
    if array.dtype == np.float64:
        return array.astype(np.float32)
    if array.dtype == np.int64 and (array == array.astype(np.int32)).all():
        return array.astype(np.int32)
    return array


def constant(array: NDArray[Any], layout: str = "", **options: object) -> DataNode:
    (node,) = call_once("constant", [], {"value": _core.TensorCPU(array, layout), **options})
    return node


def as_node(value: object) -> DataNode:
    return value if isinstance(value, DataNode) else constant(constant_array(value))


def _unboxed(item: Any) -> object:
    """The number in an array of no axes, as the items of `list(tensor)` are."""
    return item.item() if getattr(item, "ndim", None) == 0 else item


def plain_value(value: Any) -> object:
    """Reduces an argument to the few types that the bindings take, or raises TypeError."""
    if isinstance(value, DataNode):
        return value._node
    if isinstance(value, Order):
        return value._native
    if isinstance(value, Callback):
        return _core.BatchFunction(value)
    if value is None or isinstance(value, (bool, enum.IntEnum, _core.TensorCPU, _core.Table)):
        return value
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsencode(value)
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise TypeError(f"{value} does not fit in 64 bits")
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return _core.TensorCPU(array)
        value = array.ravel().tolist()
    if isinstance(value, Sequence):
        items: list[Any] = [plain_value(_unboxed(item)) for item in value]
        kinds = set(map(type, items))
        if kinds <= {int, bool} or kinds in ({bytes}, {_core.DALIDataType}):
            return items
        if kinds <= {int, bool, float}:
            return [float(item) for item in items]
        raise TypeError("a list must hold only numbers or only strings")
    raise TypeError(f"a value of type {type(value).__name__} is not supported")


def call_once(
    name: str, inputs: Sequence[object], arguments: Mapping[str, object]
) -> list[DataNode]:
    return _call_each(name, [inputs], arguments)[0]


def _call_each(
    name: str, input_sets: Sequence[Sequence[object]], arguments: Mapping[str, object]
) -> list[list[DataNode]]:
    """One call for each set of inputs. They draw the same random numbers."""
    node_sets = [[as_node(value) for value in inputs] for inputs in input_sets]
    plain, arguments = {}, {"when": _scope.guard, **arguments}
    for key, value in arguments.items():
        try:
            plain[key] = plain_value(value)
        except TypeError as error:
            raise TypeError(f"{name}: `{key}`: {error}") from None
    calls = _core.call_each(name, [[node._node for node in nodes] for nodes in node_sets], plain)
    return [
        [DataNode(output, upstream_of([*nodes, *arguments.values()])) for output in outputs]
        for nodes, outputs in zip(node_sets, calls, strict=True)
    ]


def _is_node_list(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, DataNode) for item in value)


def call(name: str, inputs: Sequence[Any], arguments: Mapping[str, object]) -> Any:
    """One node per output. An input that is a list of nodes makes each output a list as well."""
    lengths = {len(value) for value in inputs if _is_node_list(value)}
    if len(lengths) > 1:
        raise ValueError(f"{name}: lists of inputs must have one length, not {sorted(lengths)}")
    outputs: list[Any]
    if lengths:
        sets = [[v[i] if _is_node_list(v) else v for v in inputs] for i in range(lengths.pop())]
        calls = _call_each(name, sets, arguments)
        outputs = [list(nodes) for nodes in zip(*calls, strict=True)]
    else:
        outputs = call_once(name, inputs, arguments)
    return outputs[0] if len(outputs) == 1 else outputs


def call_on_readers(name: str, inputs: Sequence[Any], arguments: Mapping[str, object]) -> Any:
    """`inputs` holds what each reader returned, in one list or one by one."""
    return call_once(name, list(_flattened(inputs)), arguments)


def _flattened(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        if isinstance(value, Mapping):
            yield from value.values()
        else:
            yield from _flattened(value) if isinstance(value, (list, tuple)) else [value]


def sample_specs(outputs: int, layout: Any, dtype: Any, ndim: Any) -> list[_core.SampleSpec]:
    """One value applies to all outputs, and a list goes by position."""
    columns = [
        list(value) if isinstance(value, (list, tuple)) else [value] * outputs
        for value in (layout, dtype, ndim)
    ]
    count = max(map(len, columns))
    rows = zip(*(column + [None] * (count - len(column)) for column in columns), strict=True)
    return [_sample_spec(*row) for row in rows]


def _sample_spec(layout: object, dtype: object, ndim: object) -> _core.SampleSpec:
    rank = None if ndim is None else checks.integer("ndim", ndim)
    if rank is not None and rank < 0:
        raise ValueError(f"`ndim` must be 0 or more, not {rank}")
    checked_type = None if dtype is None else checks.data_type(dtype)
    return _core.SampleSpec(checks.text("layout", layout), checked_type, rank)
