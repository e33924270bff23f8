"""What all the iterators share. The engine decides epochs and rows; a plugin wraps tensors."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from feedline import _core
from feedline._core import LastBatchPolicy
from feedline._engine import graph as _graph
from feedline._engine.checks import integer
from feedline._engine.ranks import refuse_outdated_shard
from feedline.pipeline import Pipeline

__all__ = ["LastBatchPolicy"]

_STATE_KEY = "feedline_checkpoints"


class _Loop:
    """One pass. Unlike a loop over the iterator itself, `iter()` of this does not start another.

    Scripts written for DALI, whose `iter()` gives the iterator itself, can use it as that.
    """

    def __init__(self, iterator: "_Steps") -> None:
        self._iterator = iterator

    def __iter__(self) -> "_Loop":
        return self

    def __next__(self) -> Any:
        return next(self._iterator)

    def __len__(self) -> int:
        return len(self._iterator)

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("_iterator"), name)


class _Sampler:
    """What trainers look for in a loader: `sampler.set_epoch` and `batch_sampler.batch_size`."""

    def __init__(self, iterator: "_Steps") -> None:
        self._iterator = iterator
        self.batch_size = iterator.batch_size

    def set_epoch(self, epoch: int) -> None:
        self._iterator._name_epoch(epoch)


class _SamplerAttribute:
    """Gives way to a subclass that sets a `sampler` of its own, as a property would not."""

    def __get__(self, iterator: "_Steps | None", owner: object = None) -> Any:
        return self if iterator is None else _Sampler(iterator)


class _Steps:
    """Python's iterator protocol over the engine's steps, for iterators and their adapters."""

    sampler = batch_sampler = _SamplerAttribute()

    def __init__(self, steps: _core.Steps, core_iterator: _core.Iterator) -> None:
        self._steps = steps
        self._core_iterator = core_iterator
        self.batch_size = steps.batch_size()
        #: Whether the trainer has been seen to keep a step in hand.
        self._read_ahead = False
        self._start_loop()

    def _wrap_step(self, step: list[_core.StepPart]) -> Any:
        raise NotImplementedError

    def _get_pipelines(self) -> list[Pipeline]:
        raise NotImplementedError

    def _start_loop(self) -> None:
        self._taken_in_loop = 0
        self._named_epoch: int | None = None
        self._checkpoint_hold: object = None

    def _name_epoch(self, epoch: int) -> None:
        # Lightning takes the first step of a loader without a length before it names the epoch.
        # Only its next call shows whether it keeps that step or starts another loop.
        if self._taken_in_loop == 1 and self._steps.steps() < 0:
            self._named_epoch = epoch
        else:
            self.set_epoch(epoch)

    def _keep_step_read_ahead(self) -> None:
        named, self._named_epoch = self._named_epoch, None
        self._read_ahead = True
        sources = _graph.sources_of(
            node for p in self._get_pipelines() for node in p._get_outputs()
        )
        # An iterable is never told the epoch, so its first batch serves for any.
        if named != self._core_iterator.epoch() and any(each.cycle is None for each in sources):
            raise RuntimeError(
                f"the trainer asks for epoch {named}, but has already taken a batch of another, as "
                "it does from a loader without a length; give the iterator `size`"
            )

    def __iter__(self) -> Iterator[Any]:
        first = self._get_pipelines()[0]
        first._compare_ranks()
        order, readers = first._get_engine().order(), Pipeline.reader_meta(first).values()
        shards = max((meta["number_of_shards"] for meta in readers), default=None)
        refuse_outdated_shard(order.world_size if order else shards)
        if self._named_epoch is not None:
            _Steps.set_epoch(self, self._named_epoch)
        _Steps.reset(self)
        return _Loop(self)

    def __next__(self) -> Any:
        if not self._taken_in_loop:
            self._get_pipelines()[0]._get_running_engine()
        if self._named_epoch is not None:
            self._keep_step_read_ahead()
        # A state that is saved by a signal handler before this returns, or by a trainer that reads
        # ahead, must not count the step as delivered.
        self._checkpoint_hold = self._core_iterator.hold_checkpoints()
        try:
            step = self._steps.next()
            self._taken_in_loop += 1
            if step is None:
                raise StopIteration
            return self._wrap_step(step)
        finally:
            if not self._read_ahead:
                self._checkpoint_hold = None

    def next(self) -> Any:
        return self.__next__()

    def __len__(self) -> int:
        """Steps in the current epoch. Raises TypeError where only the source knows."""
        steps = self._steps.steps()
        if steps < 0:
            raise TypeError("only the source knows the length of this iterator; give it `size`")
        return steps

    def __bool__(self) -> bool:
        return True

    def reset(self) -> None:
        """Makes the next step the first of a whole epoch, as the start of a `for` loop does.

        That is the next epoch, unless no more than a single step has been looked at. Straight after
        a restore, the restored epoch goes on.
        """
        self._steps.reset()
        self._start_loop()

    def set_epoch(self, epoch: int) -> None:
        """Jumps to the start of any epoch at any time. Epochs also advance without it.

        Straight after a restore within that very epoch, it goes on from there.
        """
        self._steps.set_epoch(integer("epoch", epoch, bits=64))
        self._start_loop()

    def state_dict(self) -> dict[str, Any]:
        """The place after the last step. It needs no flag, and restores any rank."""
        saved = self._steps.checkpoints()
        # Pipelines that are ranks of one order all have the same state, and any number can take it.
        is_shared = len(set(saved)) == 1 and self._get_pipelines()[0]._get_engine().order()
        return {_STATE_KEY: saved[:1] if is_shared else saved}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resumes there at once, or raises RuntimeError with the reason and changes nothing."""
        saved = state_dict.get(_STATE_KEY) if isinstance(state_dict, Mapping) else None
        if not isinstance(saved, (list, tuple)) or not all(isinstance(one, str) for one in saved):
            raise RuntimeError(
                "cannot restore the checkpoint: it is not a state_dict of feedline's"
            )
        self._steps.restore(list(saved))
        self._start_loop()


class _DaliBaseIterator(_Steps):
    """Steps through pipelines together; each step is a list with one entry per pipeline.

    Args:
        pipelines: One pipeline or a list. They are built if need be.
        size: Rows per epoch over all the pipelines; each epoch carries on through the data. The
            length of a reader's data or of its shard means the whole shard, which is the default.
            Without a reader or a `size`, the epoch ends when the source does.
        reader_name: The reader whose shard is the epoch. Needed only if readers differ in length.
        auto_reset: Whether the end of an epoch also starts the next.
        fill_last_batch: Deprecated: True is FILL and False is PARTIAL.
        last_batch_padded: With `size`: whether the source or reader pads its last batch.
        last_batch_policy: What to do with a last batch that the data does not fill. PARTIAL
            delivers it short, and gives each sample once, in equal steps on all ranks. MASK does
            the same in full batches, with "valid" marking the data. FILL and DROP are DALI's.
        prepare_first_batch: Whether to load the first batch now.
    """

    # Whether PARTIAL leaves a batch short, or fills it and reports the number of rows added.
    _trims = True
    # The outputs that are not stacked.
    _ragged: frozenset[int] = frozenset()

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int | None = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.PARTIAL,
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
        core = _core.Iterator(
            [pipe._get_built_engine() for pipe in self._pipes],
            size=-1 if size is None else int(size),
            reader_name=reader_name or "",
            policy=last_batch_policy,
            last_batch_padded=bool(last_batch_padded),
            auto_reset=auto_reset in (True, "yes"),
            trim=self._trims,
            prepare_first_batch=bool(prepare_first_batch),
            ragged=set(self._ragged),
        )
        super().__init__(core, core)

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

    def _get_pipelines(self) -> list[Pipeline]:
        return self._pipes

    @property
    def size(self) -> int:
        """Samples per epoch: per pipeline unless `size` was given; -1 if only the source knows."""
        return self._core_iterator.size()

    _size = size

    @property
    def _counter(self) -> int:
        return self._core_iterator.counter()

    @property
    def current_epoch(self) -> int:
        """The epoch that the next step belongs to: `while it.current_epoch < 90` also resumes."""
        return self._core_iterator.epoch()

    def checkpoints(self) -> list[bytes]:
        """One per pipeline, for `Pipeline(checkpoint=...)`. They hold the iterator's place too."""
        for pipe in self._pipes:
            pipe._require_checkpointing()
        return [saved.encode() for saved in self._core_iterator.checkpoints()]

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
