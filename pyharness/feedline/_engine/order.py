"""`feedline.Order`: one sequence of samples for a whole job."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from feedline import _core
from feedline._engine import checks


class Order:
    """Says which samples a job reads, and when: `fn.readers.file(..., order=Order(seed=7))`.

    An epoch is one sequence, and each step deals the next `batch_size * world_size` samples of it
    to the ranks. Random draws follow a sample's place in the sequence. So the job's batches do not
    depend on the number of ranks, and a checkpoint restores on any number, with any batch size.

    Args:
        seed: Seeds the shuffle and all random draws, and must be the same on every rank. The
            default is the pipeline's seed, or 0 if it has none.
        shuffle: Whether each epoch is shuffled anew.
        weights: A number for each sample, or "balanced" for equally frequent classes. In an epoch,
            each sample comes the floor or the ceiling of its expected number of times.
        epoch_size: The samples in an epoch, over all ranks. The default is the number in the data.
        rank: This process's. The default is that of `distributed.shard()`, as it is for
            `world_size`, when the pipeline is built.
        block: For storage that bills by request: shuffles blocks of this many neighbouring samples,
            each of which is then one read. 128 suits photographs.
        lanes: How many lanes the blocks are dealt to, by default 64. Reads merge if the number of
            ranks divides it.
        window: How many of a lane's blocks are shuffled together, by default 2.

    Raises:
        ValueError: A weight is negative or not finite, all are 0, or a number is out of range.
    """

    __module__ = "feedline"

    def __init__(
        self,
        seed: int | None = None,
        shuffle: bool = True,
        weights: ArrayLike | Literal["balanced"] | None = None,
        epoch_size: int | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        block: int | None = None,
        lanes: int | None = None,
        window: int | None = None,
    ) -> None:
        if shuffle not in (True, False):
            raise TypeError(f"`shuffle` must be True or False, not {shuffle!r}")
        balanced = isinstance(weights, str) and weights == "balanced"
        self._native = _core.Order(
            seed=_number("seed", seed),
            shuffle=bool(shuffle),
            weights=None if balanced or weights is None else _numbers(weights),
            balanced=balanced,
            epoch_size=_number("epoch_size", epoch_size),
            rank=_number("rank", rank),
            world_size=_number("world_size", world_size),
            blocks=_blocks(block, lanes, window),
        )

    @property
    def seed(self) -> int | None:
        return self._native.seed

    @property
    def shuffle(self) -> bool:
        return self._native.shuffle

    @property
    def weights(self) -> NDArray[np.float64] | Literal["balanced"] | None:
        """Numbers come as a copy."""
        if self._native.balanced:
            return "balanced"
        values = self._native.copy_weights()
        return values if values.size else None

    @property
    def epoch_size(self) -> int | None:
        return self._native.epoch_size

    @property
    def rank(self) -> int | None:
        return self._native.rank

    @property
    def world_size(self) -> int | None:
        return self._native.world_size

    @property
    def block(self) -> int | None:
        return self._native.blocks.size if self._native.blocks else None

    @property
    def lanes(self) -> int | None:
        return self._native.blocks.lanes if self._native.blocks else None

    @property
    def window(self) -> int | None:
        return self._native.blocks.window if self._native.blocks else None

    def _arguments(self) -> dict[str, Any]:
        names = "seed", "shuffle", "weights", "epoch_size", "rank", "world_size"
        return {name: getattr(self, name) for name in (*names, "block", "lanes", "window")}

    def _with(self, **changes: Any) -> Order:
        return Order(**self._arguments() | changes)

    def __reduce__(self) -> tuple[type[Order], tuple[Any, ...]]:
        return Order, tuple(self._arguments().values())

    def __repr__(self) -> str:
        given = (f"{k}={v!r}" for k, v in self._arguments().items() if v is not None)
        return f"Order({', '.join(given)})"


def _number(name: str, value: object) -> int | None:
    return None if value is None else checks.integer(name, value, bits=64)


def _blocks(block: object, lanes: object, window: object) -> _core.Blocks | None:
    if (size := _number("block", block)) is not None:
        return _core.Blocks(size, _number("lanes", lanes), _number("window", window))
    if lanes is not None or window is not None:
        raise ValueError("`lanes` and `window` need a `block`")
    return None


def _numbers(weights: object) -> NDArray[np.float64]:
    array = np.asarray(weights)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        given = repr(weights) if array.ndim == 0 else f"{array.dtype} of shape {array.shape}"
        raise ValueError(f'`weights` must be "balanced" or one number for each sample, not {given}')
    return np.ascontiguousarray(array, np.float64)
