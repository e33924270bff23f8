"""What all the iterators share. The engine decides epochs and rows; a plugin wraps tensors."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

from feedline import _core
from feedline._core import LastBatchPolicy
from feedline.pipeline import Pipeline

__all__ = ["LastBatchPolicy"]

_Self = TypeVar("_Self", bound="_DaliBaseIterator")


class _DaliBaseIterator:
    """Steps through pipelines together; each step is a list with one entry per pipeline.

    Args:
        pipelines: One pipeline or a list. They are built if need be.
        size: Samples per epoch over all the pipelines. With neither this nor `reader_name`, the
            epoch ends when the source does.
        reader_name: The reader whose size and shards set the epoch. Prefer it to `size`.
        auto_reset: Whether the end of an epoch also starts the next.
        fill_last_batch: Deprecated: True is FILL and False is PARTIAL.
        last_batch_padded: With `size`: whether the reader has `pad_last_batch`.
        last_batch_policy: What to do with a last batch that the data does not fill.
        prepare_first_batch: Whether to load the first batch now.
    """

    # Whether PARTIAL cuts surplus rows off, or keeps them and reports their number.
    _trims = True

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int | None = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        if auto_reset not in (True, False, None, "yes", "no"):
            raise ValueError(f'`auto_reset` must be a bool, "yes" or "no", not {auto_reset!r}')
        if fill_last_batch is not None:
            warnings.warn("use `last_batch_policy` instead of `fill_last_batch`", stacklevel=3)
            last_batch_policy = LastBatchPolicy.FILL if fill_last_batch else LastBatchPolicy.PARTIAL
        if not isinstance(last_batch_policy, LastBatchPolicy):
            raise ValueError(
                f"`last_batch_policy` must be a LastBatchPolicy, not {last_batch_policy!r}"
            )
        self._pipes = _as_list(pipelines)
        self.__steps = _core.Iterator(
            [pipe._get_engine() for pipe in self._pipes],
            size=-1 if size is None else int(size),
            reader_name=reader_name or "",
            policy=last_batch_policy,
            last_batch_padded=bool(last_batch_padded),
            auto_reset=auto_reset in (True, "yes"),
            trim=self._trims,
            prepare_first_batch=bool(prepare_first_batch),
        )
        self.batch_size = self._pipes[0].max_batch_size

    def _wrap(self, part: _core.StepPart) -> Any:
        """One pipeline's entry in a step."""
        raise NotImplementedError

    def __iter__(self: _Self) -> _Self:
        self.__steps.reset()
        return self

    def __next__(self) -> list[Any]:
        step = self.__steps.next()
        if step is None:
            raise StopIteration
        return [self._wrap(part) for part in step]

    def next(self) -> Any:
        return self.__next__()

    def __len__(self) -> int:
        """Steps in the current epoch; 0 where only the source knows."""
        return self.__steps.steps()

    def reset(self) -> None:
        """Starts the next epoch if this one has been wholly delivered, and is ignored before."""
        self.__steps.reset()

    @property
    def size(self) -> int:
        return self.__steps.size()


def _as_list(pipelines: Pipeline | Sequence[Pipeline]) -> list[Pipeline]:
    pipes = list(pipelines) if isinstance(pipelines, Sequence) else [pipelines]
    for pipe in pipes:
        if not isinstance(pipe, Pipeline):
            fix = "; call the function to get one" if callable(pipe) else ""
            raise TypeError(f"expected a Pipeline, but got {type(pipe).__name__}{fix}")
    return pipes


def _check_output_map(pipelines: Pipeline | Sequence[Pipeline], names: Sequence[str]) -> None:
    if isinstance(names, str) or len(set(names)) != len(names):
        raise AssertionError(f"`output_map` must be a list of distinct names, not {names!r}")
    for pipe in _as_list(pipelines):
        if len(pipe._get_outputs()) != len(names):
            raise AssertionError(
                f"`output_map` has {len(names)} names, "
                f"but the pipeline has {len(pipe._get_outputs())} outputs"
            )
