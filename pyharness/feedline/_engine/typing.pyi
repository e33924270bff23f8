"""The types that the operators' signatures name."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias, TypeVar

from feedline._engine.features import Feature
from feedline._engine.graph import DataNode

class Array(Protocol):
    def __array__(self) -> Any: ...

class ArrowTable(Protocol):
    def __arrow_c_stream__(self) -> object: ...

Ints: TypeAlias = int | Sequence[int] | Array
Floats: TypeAlias = float | Sequence[float] | Array
FilePath: TypeAlias = str | bytes | PathLike[str]
Strings: TypeAlias = FilePath | Sequence[FilePath] | Array
Numbers: TypeAlias = float | Array | Sequence[Numbers]
Input: TypeAlias = DataNode | list[DataNode] | Numbers
Features: TypeAlias = Mapping[str, Feature]
Readers: TypeAlias = Sequence[DataNode | Sequence[DataNode] | Mapping[str, DataNode]]
#: The first input: a list of nodes makes the output a list. Any is for constants.
Nodes = TypeVar("Nodes", Any, DataNode, list[DataNode])
