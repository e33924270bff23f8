"""Recognises a loader's state, and a job's checkpoint."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from .batches import SKIM, hash_of

#: Begins the state in a "save" or "restore" that did not involve the loader.
CHECKPOINT = "checkpoint"

_DEEPEST, _MOST_ITEMS = 12, 256
_PROGRESS = {"param_groups", "epoch", "step", "global_step", "iteration", "iter_num"}


def digest_of(state: object) -> str:
    """A short text that survives a trip through a checkpoint, which may reorder the keys."""
    return hashlib.sha1(repr(_outline(state, 0)).encode(), usedforsecurity=False).hexdigest()[:12]


def _outline(node: object, depth: int) -> object:
    if depth < _DEEPEST and isinstance(node, Mapping):
        return sorted((str(key), repr(_outline(value, depth + 1))) for key, value in node.items())
    if depth < _DEEPEST and isinstance(node, list | tuple):
        sampled = node[:: len(node) // _MOST_ITEMS + 1]
        return len(node), [_outline(item, depth + 1) for item in sampled]
    return node if type(node) in (int, float, str, bool) else hash_of(node, SKIM)


def is_checkpoint(saved: object, depth: int = 0) -> bool:
    """Whether a job could go on from it. Weights alone, or a cached sample, are no checkpoint."""
    if not isinstance(saved, dict) or len(saved) > _MOST_ITEMS:
        return False
    if not _PROGRESS.isdisjoint(saved):
        return True
    return depth < 2 and any(is_checkpoint(value, depth + 1) for value in saved.values())


def name_of_checkpoint(saved: dict[Any, Any]) -> str:
    """A job may go back to any of its checkpoints, so they are told apart by their counters."""
    counters = sorted(_counters_in(saved, 0))
    return f"{CHECKPOINT} {digest_of(counters)}" if counters else CHECKPOINT


def _counters_in(node: object, depth: int) -> Iterator[tuple[str, float]]:
    if not isinstance(node, dict) or len(node) > _MOST_ITEMS or depth > 2:
        return
    if "param_groups" in node:  # An optimiser counts its steps in the state of each parameter.
        yield from _counters_in(next(iter(node.get("state", {}).values()), None), 2)
        return
    for key, value in node.items():
        if key in _PROGRESS and (type(value) in (int, float) or getattr(value, "shape", 0) == ()):
            yield key, float(value)
        yield from _counters_in(value, depth + 1)
