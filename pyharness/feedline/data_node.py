"""The edges of a graph."""

from feedline._engine.graph import DataNode
from feedline._engine.indexing import newaxis

__all__ = ["DataNode", "newaxis"]
