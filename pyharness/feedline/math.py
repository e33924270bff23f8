"""Element-wise functions of nodes and constants, with broadcasting.

`abs`, `pow`, `min`, `max` and `clamp` keep integers; the rest turn them into float32.
"""

from collections.abc import Callable as _Callable

from feedline._engine import graph as _graph
from feedline._engine.graph import DataNode as _DataNode


def _unary(name: str) -> _Callable[[object], _DataNode]:
    def function(input: object) -> _DataNode:
        return _graph.arithmetic(name, input)

    function.__name__ = function.__qualname__ = name
    return function


def _binary(name: str) -> _Callable[[object, object], _DataNode]:
    def function(left: object, right: object) -> _DataNode:
        return _graph.arithmetic(name, left, right)

    function.__name__ = function.__qualname__ = name
    return function


def clamp(value: object, lo: object, hi: object) -> _DataNode:
    return _graph.arithmetic("clamp", value, lo, hi)


abs = _unary("abs")
fabs = _unary("fabs")
floor = _unary("floor")
ceil = _unary("ceil")
sqrt = _unary("sqrt")
rsqrt = _unary("rsqrt")
cbrt = _unary("cbrt")
exp = _unary("exp")
log = _unary("log")
log2 = _unary("log2")
log10 = _unary("log10")
sin = _unary("sin")
cos = _unary("cos")
tan = _unary("tan")
asin = _unary("asin")
acos = _unary("acos")
atan = _unary("atan")
sinh = _unary("sinh")
cosh = _unary("cosh")
tanh = _unary("tanh")
asinh = _unary("asinh")
acosh = _unary("acosh")
atanh = _unary("atanh")
pow = _binary("pow")
fpow = _binary("fpow")
min = _binary("min")
max = _binary("max")
atan2 = _binary("atan2")
