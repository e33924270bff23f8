"""Follows WebDataset's samples through the stages that drop their keys, as `to_tuple` does.

Stages pull one sample at a time, so what leaves one is made of the sample that was read last. Only
a shuffle holds samples back, and it hands out the very objects that it took.
"""

import copy
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .patching import wrap_method

_UNPACKING = {"group_by_keys", "tarfile_samples", "cached_tarfile_samples"}
_SHUFFLING = {"_shuffle", "detshuffle"}
_MAPPING = {"_associate", "_decode", "_extract_keys", "_map", "_map_dict", "_map_tuple", "_rename"}
_MAPPING |= {"_rename_keys", "_to_tuple", "_xdecode", "check_empty"}
_FILTERING = {"_rsample", "_select"}

_Stage = Callable[[Iterable[Any]], Iterator[Any]]


class _Listening(threading.local):
    dataset: object = None
    origins: list[dict[str, Any]]


_listening = _Listening()


def traced(fetch: Callable[..., Any], fetcher: Any, index: Any) -> tuple[Any, list[dict[str, Any]]]:
    """Fetches a batch, and also returns `__key__` and `__url__` of each sample in it.

    The list is empty unless the data set is a pipeline whose stages are all known.
    """
    kind = getattr(sys.modules.get("webdataset.pipeline"), "DataPipeline", None)
    if (
        kind is None
        or not issubclass(type(fetcher.dataset), kind)
        or _listening.dataset is not None
    ):
        return fetch(fetcher, index), []
    wrap_method(kind, "iterator1", _iterate)
    _listening.dataset, _listening.origins = fetcher.dataset, []
    try:
        return fetch(fetcher, index), _listening.origins
    finally:
        _listening.dataset = None


def _iterate(iterate: Callable[[Any], Any], pipeline: Any) -> Any:
    is_heard = pipeline is _listening.dataset
    if is_heard and (stages := _Trail().among(pipeline.pipeline)):
        pipeline = copy.copy(pipeline)
        pipeline.pipeline = stages
    return iterate(pipeline)


class _Trail:
    def __init__(self) -> None:
        self._origin: dict[str, Any] = {}

    def among(self, stages: list[Any]) -> list[Any] | None:
        """The stages with its own in between. None if one might split, join or reorder samples."""
        names = [_name_of(stage) for stage in stages]
        start = next((n + 1 for n, name in enumerate(names) if name in _UNPACKING), None)
        end = names.index("_batched") if "_batched" in names else len(names)
        if start is None or not (
            set(names[start:end]) <= _SHUFFLING | _MAPPING | _FILTERING
            and set(names[end + 1 :]) <= _MAPPING
        ):
            return None
        traced = [*stages[:start], self._read]
        for stage, name in zip(stages[start:end], names[start:end], strict=True):
            traced += self._around(stage) if name in _SHUFFLING else [stage]
        return [*traced, self._tell, *stages[end:]]

    def _read(self, samples: Iterable[Any]) -> Iterator[Any]:
        for sample in samples:
            self._origin = {name: sample[name] for name in ("__key__", "__url__") if name in sample}
            yield sample

    def _around(self, shuffle: Any) -> list[_Stage]:
        held: defaultdict[int, deque[dict[str, Any]]] = defaultdict(deque)

        def hold(samples: Iterable[Any]) -> Iterator[Any]:
            for sample in samples:
                held[id(sample)].append(self._origin)
                yield sample

        def release(samples: Iterable[Any]) -> Iterator[Any]:
            for sample in samples:
                origins = held[id(sample)]
                self._origin = origins.popleft() if origins else {}
                if not origins:
                    del held[id(sample)]
                yield sample

        return [hold, shuffle, release]

    def _tell(self, samples: Iterable[Any]) -> Iterator[Any]:
        for sample in samples:
            if _listening.dataset is not None:
                _listening.origins.append(self._origin)
            yield sample


def _name_of(stage: Any) -> str | None:
    """None for a stage that is not WebDataset's own."""
    inner = getattr(stage, "f", stage)
    if str(getattr(inner, "__module__", "")).partition(".")[0] != "webdataset":
        return None
    return str(getattr(inner, "__name__", type(inner).__name__))
