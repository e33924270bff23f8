"""Takes one batch from a pipeline or a DataLoader, as named outputs with an array per sample."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Number
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedline._tools.common import data_loaders
from feedline._tools.common.data_loaders import DataLoader, fields_of, is_array, is_picture
from feedline._tools.preview.images import Samples, possible_layouts
from feedline._tools.preview.normalisation import Normalisation, normalisations_of
from feedline.pipeline import Pipeline

#: How many samples are drawn from a loader that does not batch them.
_UNBATCHED_SAMPLES = 16
#: An object may refer to itself.
_MOST_DEPTH = 6

#: The keys and positions that lead to an output.
_Path = tuple[str, ...]


@dataclass(frozen=True)
class Output:
    samples: Samples
    #: Empty if it is not known.
    layout: str = ""
    #: What images among the samples may have been normalised with.
    normalisations: Sequence[Normalisation] = ()


#: By name: a position such as `0`, a key such as `image`, or several, as in `1.boxes`.
Batch = Mapping[str, Output]


def first_batch(loader: Pipeline | DataLoader) -> Batch:
    """Raises StopIteration if there is none."""
    if isinstance(loader, Pipeline):
        outputs = [output.as_cpu() for output in loader.run()]
        return {
            str(index): Output([np.asarray(sample) for sample in output], output.layout())
            for index, output in enumerate(outputs)
        }
    items = iter(loader)
    first = next(items)
    stated = data_loaders.stated_batch_size(loader)
    columns = dict(_of_batch(first, data_loaders.samples_in(first, stated), ()))
    if loader.batch_sampler is None and not any(map(possible_layouts, columns.values())):
        columns = dict(_of_samples([first, *islice(items, _UNBATCHED_SAMPLES - 1)], ()))
    normalisations = normalisations_of(loader)
    return {
        ".".join(path) or "0": Output(samples, normalisations=normalisations)
        for path, samples in columns.items()
    }


def _of_batch(value: Any, size: int | None, path: _Path) -> Iterator[tuple[_Path, Samples]]:
    """Leaves out whatever does not have a row for each sample."""
    if is_array(value):
        if value.ndim and len(value) == size and size:
            yield path, [np.asarray(row) for row in _as_array(value)]
    elif data_loaders.lists_samples(value, size) and len(value) == size:
        yield from _of_samples(value, path)
    elif len(path) < _MOST_DEPTH:
        for name, field in fields_of(value).items():
            yield from _of_batch(field, size, (*path, name))


def _of_samples(samples: Sequence[Any], path: _Path) -> Iterator[tuple[_Path, Samples]]:
    """A sample without some field, such as an image with no boxes, gets an empty array for it."""
    arrays = [dict(_of_sample(sample, path)) for sample in samples]
    for name in dict.fromkeys(name for each in arrays for name in each):
        if full := [each[name] for each in arrays if name in each and each[name].size]:
            empty = np.empty((0, *full[0].shape[1:]), full[0].dtype)
            yield (
                name,
                [each[name] if name in each and each[name].size else empty for each in arrays],
            )


def _of_sample(value: Any, path: _Path) -> Iterator[tuple[_Path, NDArray[Any]]]:
    if is_array(value) or is_picture(value) or isinstance(value, Number | str | PathLike):
        yield path, _as_array(value)
    elif len(path) >= _MOST_DEPTH:
        return
    elif isinstance(value, list) and all(isinstance(each, Mapping) for each in value):
        # A record for each object, as in COCO's annotations.
        for name, rows in _of_samples(value, path):
            if len({row.shape for row in rows}) == 1:
                yield name, np.stack(rows)
    elif (numbers := _as_numbers(value)) is not None:
        yield path, numbers
    else:
        for key, field in fields_of(value).items():
            yield from _of_sample(field, (*path, key))


def _as_numbers(value: Any) -> NDArray[Any] | None:
    """A list of plain numbers, or of equally long lists of them, as one array."""
    if not isinstance(value, list | tuple):
        return None
    rows = value if all(isinstance(each, list | tuple) for each in value) else [value]
    is_plain = all(isinstance(each, Number) for row in rows for each in row)
    return np.array(value) if is_plain and len(set(map(len, rows))) == 1 else None


def _as_array(value: Any) -> NDArray[Any]:
    if is_picture(value):
        is_deep = value.mode.startswith(("I", "F"))  # Converting these would clip them to white.
        return np.atleast_3d(value if is_deep else value.convert("RGB"))
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        # NumPy lacks some of PyTorch's types, such as bfloat16.
        value = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    return np.asarray(str(value) if isinstance(value, PathLike) else value)
