"""Augmentations that take a magnitude, and policies of them."""

import dataclasses
import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from feedline import fn
from feedline._engine import branches, graph
from feedline._engine.graph import DataNode

__all__ = ["Policy", "augmentation", "select", "signed_bin"]


class SignedBin(NamedTuple):
    bin: int | DataNode
    #: 1 where the magnitude is negated.
    random_sign: DataNode

    def __getitem__(self, index: Any) -> Any:
        each = self.bin[index] if isinstance(self.bin, DataNode) else self.bin
        return SignedBin(each, self.random_sign[index])


def signed_bin(
    magnitude_bin: int | DataNode,
    random_sign: DataNode | None = None,
    seed: int | None = None,
    shape: Sequence[int] | None = None,
) -> SignedBin:
    """A bin with a sign, drawn if it is not given, for augmentations with `randomly_negate`."""
    if random_sign is None:
        random_sign = fn.random.coin_flip(seed=seed, shape=shape)
    return SignedBin(magnitude_bin, random_sign)


@dataclasses.dataclass(frozen=True, eq=False)
class Augmentation:
    """What `@augmentation` gives."""

    op: Callable[..., DataNode]
    mag_range: Any = None
    randomly_negate: bool | None = False
    mag_to_param: Callable[[Any], Any] | None = None
    param_device: str | None = "cpu"
    name: str | None = None
    #: Raises for a parameter that the function cannot honour.
    check: Callable[[Any], None] | None = None

    def augmentation(self, *settings: Any, **named: Any) -> "Augmentation":
        """The same function with some other settings, which are those of `@augmentation`."""
        names = [field.name for field in dataclasses.fields(self)[1:]]
        return dataclasses.replace(self, **dict(zip(names, settings, strict=False)), **named)

    @property
    def keywords(self) -> list[str]:
        """What the function takes after the data and the parameter."""
        return list(inspect.signature(self.op).parameters)[2:]

    def __call__(
        self,
        data: DataNode,
        *,
        magnitude_bin: int | DataNode | SignedBin | None = None,
        num_magnitude_bins: int | None = None,
        **keywords: Any,
    ) -> DataNode:
        """Of the `keywords`, the function gets those that it names."""
        parameter = None
        if self.mag_range is not None:
            parameter = self._parameter(magnitude_bin, num_magnitude_bins)
        own = {name: keywords[name] for name in self.keywords if name in keywords}
        result: DataNode = graph.rewritten(self.op)(data, parameter, **own)
        return result

    def _magnitudes(self, bins: int | None) -> Any:
        if isinstance(self.mag_range, np.ndarray):
            if bins not in (None, len(self.mag_range)):
                raise ValueError(f"{self.name} has {len(self.mag_range)} magnitudes, not {bins}")
            return self.mag_range
        if bins is None:
            raise ValueError(f"{self.name} needs `num_magnitude_bins`")
        low, high = self.mag_range
        return np.linspace(low, high, bins, dtype=np.float32)

    def _parameter(self, chosen: int | DataNode | SignedBin | None, bins: int | None) -> DataNode:
        if chosen is None:
            raise ValueError(f"{self.name} needs a `magnitude_bin`")
        if self.randomly_negate and not isinstance(chosen, SignedBin):
            chosen = signed_bin(chosen)
        index, sign = chosen if isinstance(chosen, SignedBin) else (chosen, 0)
        magnitudes = self._magnitudes(bins)
        if not isinstance(index, DataNode):
            if not 0 <= index < len(magnitudes):
                raise ValueError(f"a bin must be from 0 to {len(magnitudes) - 1}, not {index}")
            magnitudes, index = magnitudes[index : index + 1], 0
        convert = self.mag_to_param or (lambda magnitude: magnitude)
        signs = (1, -1) if self.randomly_negate else (1,)
        table = [[convert(magnitude * each) for each in signs] for magnitude in magnitudes]
        if self.check:
            for parameter in itertools.chain(*table):
                self.check(parameter)
        return graph.as_node(table)[index, sign if self.randomly_negate else 0]


@overload
def augmentation(function: Callable[..., DataNode], **settings: Any) -> Augmentation: ...
@overload
def augmentation(**settings: Any) -> Callable[[Callable[..., DataNode]], Augmentation]: ...
def augmentation(function: Callable[..., DataNode] | None = None, **settings: Any) -> Any:
    """Makes an augmentation of `function(data, parameter, **keywords)`.

    Args:
        mag_range: The weakest and the strongest magnitude, or an array with one for each bin.
            Without it, the parameter is None.
        randomly_negate: Whether half of the samples get the magnitude's negative.
        mag_to_param: Turns a magnitude into the parameter, which is a number or an array.
        param_device: Accepted and ignored.
        name: For messages. The default is the function's.
    """
    if function is None:
        return functools.partial(augmentation, **settings)
    if isinstance(function, Augmentation):
        raise TypeError(f"{function.name} is an augmentation already; call its `augmentation`")
    given = {key: value for key, value in settings.items() if value is not None}
    given.setdefault("name", getattr(function, "__name__", "it"))
    return Augmentation(function, **given)


def select(
    ops: Sequence[Callable[..., Any]], selected_op_idx: DataNode, *args: Any, **keywords: Any
) -> Any:
    """For each sample, the result of the function at its index."""
    calls = [functools.partial(graph.rewritten(op), *args, **keywords) for op in ops]
    return branches.choose(selected_op_idx, calls, is_index=True)


class Policy:
    """Each sample goes through one of the sub-policies. Their steps are an augmentation, the chance
    that it is applied, and its bin, or None if it has no magnitude."""

    def __init__(
        self,
        name: str,
        num_magnitude_bins: int,
        sub_policies: Iterable[Iterable[tuple[Augmentation, float, int | None]]],
    ) -> None:
        self.name, self.num_magnitude_bins = name, num_magnitude_bins
        self.sub_policies = tuple(map(tuple, sub_policies))
        steps = [step for sub_policy in self.sub_policies for step in sub_policy]
        for each, chance, index in steps:
            if not isinstance(each, Augmentation):
                raise TypeError(f"{name}: {each!r} lacks the decorator @augmentation")
            if not 0 <= chance <= 1:
                raise ValueError(f"{name}: the chance of {each.name} is {chance}, not from 0 to 1")
            if each.mag_range is not None and index not in range(num_magnitude_bins):
                raise ValueError(
                    f"{name}: the bin of {each.name} is {index}, not from 0 to "
                    f"{num_magnitude_bins - 1}"
                )
        self.augmentations = {each.name: each for each, _, _ in steps}
