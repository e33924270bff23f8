"""`external_source`: tells the engine what kind of source a Python object is."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence, Sized
from typing import Any

import numpy as np

from feedline import _core
from feedline._core import DALIDataType
from feedline._engine import checks, gpu, graph
from feedline._engine.callbacks import Cycle, Source, serial_numbers
from feedline._engine.order import Order


class _Calls:
    """A callable that takes no argument, as an iterator."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function = function

    def __iter__(self) -> _Calls:
        return self

    def __next__(self) -> Any:
        return self._function()


class _ByIteration:
    """Passes a batch callable the bare iteration number."""

    def __init__(self, function: Callable[[int], Any]) -> None:
        self._function = function

    def __call__(self, info: _core.BatchInfo) -> Any:
        return self._function(info.iteration)


class _ByIndex:
    """Looks up the sample that an order has chosen."""

    def __init__(self, samples: Any, has_fields: bool) -> None:
        self._samples = samples
        self._has_fields = has_fields

    def __call__(self, info: _core.SampleInfo) -> Any:
        sample = self._samples[info.idx_in_epoch]
        is_record = self._has_fields and isinstance(sample, (list, tuple))
        return list(map(_as_array, sample)) if is_record else _as_array(sample)


def _as_array(field: object) -> object:
    """Data sets give their labels as Python's numbers, and their tokens as lists."""
    return np.asarray(field) if isinstance(field, (int, float, list)) else field


class _Passes:
    """Starts a pass over an iterable."""

    def __init__(self, iterable: Any) -> None:
        self._iterable = iterable

    def __call__(self) -> Any:
        return iter(self._iterable)


def _can_start_over(iterable: object) -> bool:
    """False for an iterator that `iter()` only returns, as it does a generator or a file."""
    if not hasattr(type(iterable), "__next__"):
        return True
    # An `__iter__` that is built in, or that names no attribute or function, rewinds nothing.
    code = getattr(getattr(type(iterable), "__iter__", None), "__code__", None)
    return code is not None and bool(code.co_names)


def _parse_cycle(cycle: object, can_start_over: bool = True) -> Cycle:
    if cycle is None:
        return Cycle.RAISE if can_start_over else Cycle.NO
    if cycle is False or cycle == "no":
        return Cycle.NO
    if cycle is True or cycle == "quiet":
        return Cycle.QUIET
    if cycle == "raise":
        return Cycle.RAISE
    raise ValueError(f'external_source: `cycle` must be "no", "quiet" or "raise", not {cycle!r}')


def _count_parameters(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = sum(p.default is p.empty for p in positional)
    if required > 1 or any(p.kind is p.VAR_POSITIONAL for p in parameters):
        raise TypeError("external_source: a callable `source` must take no argument or exactly one")
    return min(len(positional), 1)


def _classify(
    source: Any, cycle: object, batched: bool, batch_info: bool, parallel: bool
) -> tuple[Callable[..., Any], Cycle | None]:
    if inspect.isgeneratorfunction(source) or (
        callable(source) and inspect.isgeneratorfunction(type(source).__call__)
    ):
        return source, _parse_cycle(cycle)
    if hasattr(type(source), "__iter__") or (
        hasattr(type(source), "__getitem__") and not callable(source)
    ):
        parsed = _parse_cycle(cycle, _can_start_over(source))
        if inspect.isgenerator(source) and parsed is not Cycle.NO:
            raise TypeError(
                "Cannot cycle through a generator object; pass the generator function itself"
            )
        return _Passes(source), parsed
    if not callable(source):
        raise TypeError(
            "external_source: `source` must be a callable, an iterable or a generator function, "
            f"not {type(source).__name__}"
        )
    if cycle is not None:
        raise ValueError("external_source: `cycle` is for iterables and generator functions only")
    if _count_parameters(source) == 1:
        return _ByIteration(source) if batched and not batch_info else source, None
    if parallel:
        raise TypeError(
            "external_source: a parallel callable must accept exactly one argument, which tells "
            "it the sample or batch to return"
        )
    return _Passes(_Calls(source)), Cycle.NO


def _ordered(source: Any, cycle: object, has_fields: bool) -> tuple[Callable[..., Any], None]:
    if cycle is not None:
        raise ValueError("external_source: an `order` ends each epoch itself; leave `cycle` out")
    if callable(source) and not inspect.isgeneratorfunction(source) and _count_parameters(source):
        return source, None
    if hasattr(type(source), "__getitem__") and isinstance(source, Sized):
        return _ByIndex(source, has_fields), None
    raise TypeError(
        "external_source: with an `order`, `source` must have a length and an index, or be a "
        f"callable that takes a SampleInfo, and not a {type(source).__name__}"
    )


def external_source(
    source: Any = None,
    num_outputs: int | None = None,
    *,
    cycle: bool | str | None = None,
    name: str | None = None,
    device: str | None = "cpu",
    layout: str | Sequence[str | None] | None = None,
    dtype: DALIDataType | Sequence[DALIDataType | None] | None = None,
    ndim: int | Sequence[int | None] | None = None,
    batch: bool | None = None,
    batch_info: bool | None = False,
    parallel: bool | None = False,
    prefetch_queue_depth: int | None = None,
    drop_last: bool | None = None,
    order: Order | None = None,
    blocking: bool | None = False,
    no_copy: bool | None = None,
    cuda_stream: object = None,
    use_copy_kernel: bool | None = None,
    bytes_per_sample_hint: object = None,
    preserve: object = None,
    seed: int | None = None,
) -> Any:
    """Brings your own data into a pipeline. StopIteration from the source ends the epoch.

    Args:
        source: A callable, an iterable or a generator function; or None, to use
            `Pipeline.feed_input`. A callable that takes an argument gets a `SampleInfo`, or in
            batch mode the iteration number. Data is copied as soon as it is returned.
        num_outputs: If given, the source returns a sequence and this returns a list of nodes.
        cycle: For iterables and generator functions. "raise": the epoch ends with each pass, and
            `reset()` starts another; this is the default for a source that can start over. "no":
            one pass. "quiet": endless.
        name: Names the source for `feed_input` and in messages.
        device: Where the outputs are: "cpu" or "gpu".
        layout: The data's layout, such as "HWC". One for all outputs or a list, as are `dtype` and
            `ndim`.
        dtype: The type that the data must have. Nothing is cast.
        ndim: The number of dimensions that each sample must have.
        batch: Whether one call gives a batch (a list of arrays, or one array split on its first
            axis) or a sample. By default it gives a batch, unless there is an `order`.
        batch_info: Whether a batch callable gets a `BatchInfo`, which also has the epoch.
        parallel: Whether the source runs in the pipeline's worker processes.
        prefetch_queue_depth: How many batches a parallel source prepares ahead (default 1).
        drop_last: Whether a per-sample source's short last batch is dropped. By default it is
            delivered, unless an iterator's policy is FILL or DROP.
        order: A `feedline.Order`, which chooses the samples and ends the epochs. The source then
            has a length and an index, as a list or a PyTorch data set has, or is a callable whose
            `SampleInfo.idx_in_epoch` is the sample's index. One without a length has as many
            samples as the order has `weights`, or else its `epoch_size`.
        blocking: Whether `run()` waits for another thread's `feed_input`, or raises IndexError.
        cuda_stream: The stream whose work writes the GPU arrays that a serial source returns. By
            default it is the one that the array's library names.
        seed: Has no effect, as in DALI. The pipeline's seed is what seeds the workers' generators.

    Accepted and ignored: no_copy, use_copy_kernel, bytes_per_sample_hint, preserve.
    """
    if device not in (None, "cpu", "gpu"):
        raise ValueError(f'external_source: `device` must be "cpu" or "gpu", not {device!r}')
    if parallel and no_copy is False:
        raise ValueError("external_source: `no_copy=False` cannot be combined with `parallel`")
    if not parallel and prefetch_queue_depth is not None:
        raise ValueError("external_source: `prefetch_queue_depth` needs `parallel=True`")

    if order is not None and not isinstance(order, Order):
        raise TypeError(f"external_source: `order` must be a feedline.Order, not {order!r}")

    adapted = None
    if source is not None:
        batched = order is None if batch is None else bool(batch)
        adapted = Source(
            *_classify(source, cycle, batched, bool(batch_info), bool(parallel))
            if order is None
            else _ordered(source, cycle, num_outputs is not None),
            name=name,
            batched=batched,
            num_outputs=num_outputs,
            parallel=bool(parallel),
            stream=None if cuda_stream is None else gpu.stream_handle(cuda_stream),
        )
    elif cycle is not None:
        raise ValueError("external_source: `cycle` needs a `source`")
    elif not name:
        name = f"__external_source_{next(serial_numbers)}"

    # Bounded here too, since a description of each output is made before the engine sees it.
    outputs = 1 if num_outputs is None else max(checks.integer("num_outputs", num_outputs, 16), 0)
    depth = 1 if prefetch_queue_depth is None else prefetch_queue_depth
    nodes = _core.external_source(
        adapted,
        name=checks.text("name", name),
        num_outputs=outputs,
        parallel=bool(parallel),
        prefetch_queue_depth=checks.integer("prefetch_queue_depth", depth),
        drop_last=None if drop_last is None else bool(drop_last),
        blocking=bool(blocking),
        on_gpu=device == "gpu",
        outputs=graph.sample_specs(outputs, layout, dtype, ndim),
        order=None if order is None else order._native,
        samples=len(source) if order is not None and isinstance(source, Sized) else 0,
    )
    upstream = frozenset([adapted or name or ""])
    wrapped = [graph.DataNode(node, upstream) for node in nodes]
    return wrapped[0] if num_outputs is None else wrapped
