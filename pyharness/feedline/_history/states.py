"""Recognises a loader's state, and a job's checkpoint."""

import hashlib
from collections.abc import Mapping

from .batches import SKIM, hash_of

#: Stands for the state in a "save" or "restore" that did not involve the loader.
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
