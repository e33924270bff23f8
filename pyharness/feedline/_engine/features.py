"""The features of a tf.Example, and the call that reads them."""

import json
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from feedline._engine import graph

int64, string, float32 = range(3)
_TYPE_NAMES = {int64: "int64", string: "string", float32: "float32"}


@dataclass(frozen=True)
class Feature:
    """Made by `FixedLenFeature` and `VarLenFeature`."""

    type: str
    shape: tuple[int, ...]
    varies: bool


def _feature(shape: Iterable[int], kind: int, varies: bool) -> Feature:
    if kind not in _TYPE_NAMES:
        raise ValueError(f"a feature's type must be tfrecord.int64, string or float32, not {kind}")
    return Feature(_TYPE_NAMES[kind], tuple(map(operator.index, shape)), varies)


def FixedLenFeature(shape: Iterable[int], dtype: int, default_value: object = None) -> Feature:
    """Numbers of this shape, or one string's bytes. The default is not used, as in DALI."""
    return _feature(shape, dtype, varies=False)


def VarLenFeature(*arguments: Any) -> Feature:
    """Any count of numbers, or at most one string. It takes `(dtype, default_value)`, or
    `(partial_shape, dtype, default_value)` to give them in groups of that shape."""
    if not arguments or isinstance(arguments[0], Iterable):
        shape, dtype, *_ = arguments
        return _feature(shape, dtype, varies=True)
    return _feature((), arguments[0], varies=True)


def call(name: str, inputs: Sequence[Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    features = arguments.get("features")
    if not isinstance(features, Mapping) or {*map(type, features.values())} != {Feature}:
        raise TypeError(
            f"{name}: `features` must be a dict from names to tfrecord.FixedLenFeature or "
            "tfrecord.VarLenFeature"
        )
    text = json.dumps([{"name": key, **asdict(feature)} for key, feature in features.items()])
    nodes = graph.call(name, inputs, {**arguments, "features": text})
    return dict(zip(features, nodes if len(features) > 1 else [nodes], strict=True))
