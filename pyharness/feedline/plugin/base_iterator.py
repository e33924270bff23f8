"""What all the iterators share. The engine decides epochs and rows; a plugin wraps tensors."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from feedline import _core
from feedline._core import LastBatchPolicy
from feedline.pipeline import Pipeline

__all__ = ["LastBatchPolicy"]

_STATE_KEY = "feedline_checkpoints"


class _Loop:
    """One pass. Unlike a loop over the iterator itself, `iter()` of this does not start another."""

    def __init__(self, iterator: "_Steps") -> None:
        self._iterator = iterator

    def __iter__(self) -> "_Loop":
        return self

    def __next__(self) -> Any:
        return next(self._iterator)


class _Steps:
    """Python's iterator protocol over the engine's steps, for iterators and their adapters."""

    def __init__(self, steps: _core.Steps) -> None:
        self._steps = steps
        self.batch_size = steps.batch_size()

    def _wrap_step(self, step: list[_core.StepPart]) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        self._steps.begin_loop()
        return _Loop(self) if self._steps.masks() else self

    def __next__(self) -> Any:
        step = self._steps.next()
        if step is None:
            raise StopIteration
        return self._wrap_step(step)

    def next(self) -> Any:
        return self.__next__()

    def __len__(self) -> int:
        """Steps in the current epoch; 0 where only the source knows."""
        return self._steps.steps()

    def reset(self) -> None:
        """Starts the next epoch if this one has been wholly delivered, and is ignored before."""
        self._steps.reset()

    def set_epoch(self, epoch: int) -> None:
        """Jumps to the start of any epoch at any time. Epochs also advance without it."""
        self._steps.set_epoch(epoch)


class _DaliBaseIterator(_Steps):
    """Steps through pipelines together; each step is a list with one entry per pipeline.

    Args:
        pipelines: One pipeline or a list. They are built if need be.
        size: Samples per epoch over all the pipelines. With neither this nor `reader_name`, the
            epoch ends when the source does.
        reader_name: The reader whose size and shards set the epoch. Prefer it to `size`.
        auto_reset: Whether the end of an epoch also starts the next.
        fill_last_batch: Deprecated: True is FILL and False is PARTIAL.
        last_batch_padded: With `size`: whether the reader has `pad_last_batch`.
        last_batch_policy: What to do with a last batch that the data does not fill. MASK
            gives each sample once, in full batches and equal steps, with "valid" marking the data.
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
        for pipe in self._pipes:
            pipe._get_engine().start_workers()  # All before a build can initialise CUDA.
        self.__core = _core.Iterator(
            [pipe._get_built_engine() for pipe in self._pipes],
            size=-1 if size is None else int(size),
            reader_name=reader_name or "",
            policy=last_batch_policy,
            last_batch_padded=bool(last_batch_padded),
            auto_reset=auto_reset in (True, "yes"),
            trim=self._trims,
            prepare_first_batch=bool(prepare_first_batch),
        )
        super().__init__(self.__core)

        # DALI's private names, which subclasses read.
        self._first_batch = None
        self._num_gpus = len(self._pipes)
        self._reader_name = reader_name
        self._last_batch_policy = last_batch_policy
        self._last_batch_padded = last_batch_padded
        self._auto_reset = "yes" if auto_reset in (True, "yes") else "no"
        if reader_name:
            meta = self._pipes[0]._get_engine().reader(reader_name)
            self._size_no_pad = meta["epoch_size"]
            self._shards_num = meta["number_of_shards"]
            self._last_batch_padded = bool(meta["pad_last_batch"])

    @property
    def size(self) -> int:
        """Samples per epoch: per pipeline with `reader_name`, and -1 if only the source knows."""
        return self.__core.size()

    _size = size

    @property
    def _counter(self) -> int:
        return self.__core.counter()

    @property
    def current_epoch(self) -> int:
        """The epoch that the next step belongs to: `while it.current_epoch < 90` also resumes."""
        return self.__core.epoch()

    def checkpoints(self) -> list[bytes]:
        """One per pipeline, for `Pipeline(checkpoint=...)`. They hold the iterator's place too."""
        return [Pipeline.checkpoint(pipe) for pipe in self._pipes]

    def state_dict(self) -> dict[str, Any]:
        """The place after the last step. It needs no flag, and restores any rank."""
        return {_STATE_KEY: self.__core.checkpoints()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resumes there at once, or raises RuntimeError with the reason and changes nothing."""
        saved = state_dict.get(_STATE_KEY) if isinstance(state_dict, Mapping) else None
        if not isinstance(saved, (list, tuple)) or not all(isinstance(one, str) for one in saved):
            raise RuntimeError(
                "cannot restore the checkpoint: it is not a state_dict of feedline's"
            )
        self.__core.restore(list(saved))

    def _wrap(self, part: _core.StepPart) -> Any:
        """One pipeline's entry in a step."""
        raise NotImplementedError

    def _wrap_step(self, step: list[_core.StepPart]) -> Any:
        return [self._wrap(part) for part in step]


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
