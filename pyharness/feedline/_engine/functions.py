"""`python_function`: the user's own code as an operator."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from feedline import _core
from feedline._engine import checks, exceptions, graph
from feedline._engine.arrays import dense_array
from feedline._engine.callbacks import Callback

_Columns = list[list[_core.TensorCPU]]


class _Call:
    def __init__(
        self, function: Callable[..., Any], outputs: int, batched: bool, layouts: Sequence[str]
    ) -> None:
        self._function, self._outputs, self._batched = function, outputs, batched
        self._layouts = [*layouts, *[""] * outputs][:outputs]

    def __call__(self, given: tuple[_Columns, int]) -> _Columns:
        inputs, rows = given
        # It gets copies, since other operators may read the same memory, and may do so again.
        if self._batched:
            results = self._results_of([list(map(np.array, column)) for column in inputs])
            return [[self._copy(i, sample) for sample in batch] for i, batch in enumerate(results)]
        outputs: _Columns = [[] for _ in range(self._outputs)]
        for row in range(rows):
            for i, sample in enumerate(
                self._results_of([np.array(column[row]) for column in inputs])
            ):
                outputs[i].append(self._copy(i, sample))
        return outputs

    def _results_of(self, arguments: list[Any]) -> Sequence[Any]:
        try:
            result = self._function(*arguments)
        except StopIteration as error:  # It would pass for the end of the epoch.
            raise RuntimeError("python_function: the function raised StopIteration") from error
        except Exception as error:
            exceptions.add_note(error, "in python_function")
            raise
        results = result if isinstance(result, tuple) else [result]
        if len(results) != self._outputs:
            raise RuntimeError(
                f"python_function: `num_outputs` is {self._outputs}, but the function gave "
                f"{len(results)}; several must be a tuple"
            )
        return results

    def _copy(self, output: int, sample: object) -> _core.TensorCPU:
        try:
            return _core.TensorCPU(dense_array(sample, True, None), self._layouts[output])
        except (TypeError, ValueError) as error:
            raise type(error)(f"python_function, output {output}: {error}") from None


def python_function(
    *inputs: Any,
    function: Callable[..., Any],
    num_outputs: int = 1,
    batch_processing: bool = False,
    output_layouts: str | Sequence[str] | None = None,
    device: str | None = None,
    name: str | None = None,
    seed: int | None = None,
    bytes_per_sample_hint: object = None,
    preserve: object = None,
) -> Any:
    """Calls your function on NumPy copies of the inputs. It runs on the thread that asks for a
    batch, when it asks, so it sees the samples in order. The operators before it are prefetched.

    Args:
        function: Takes an array for each input, and returns an array or a tuple of them.
        num_outputs: How many it returns.
        batch_processing: Whether it takes and returns a whole batch of each, as a list.
        output_layouts: The layout of all outputs, or a list of them.
        device: Where the outputs go. The function always gets arrays in host memory.
        name: Names the operator in messages.
        seed: Has no effect. The function's draws are yours to seed.

    Accepted and ignored: bytes_per_sample_hint, preserve.
    """
    if not callable(function):
        raise TypeError(f"python_function: `function` must be callable, not {function!r}")
    count = checks.integer("num_outputs", num_outputs)
    if not 1 <= count <= 4096:
        raise ValueError(f"python_function: `num_outputs` must be from 1 to 4096, not {count}")
    layouts = [output_layouts] * count if isinstance(output_layouts, str) else output_layouts
    call = _Call(function, count, bool(batch_processing), layouts or [])
    arguments = {"function": Callback(call, "python_function"), "num_outputs": count}
    return graph.call("_function", inputs, arguments | {"device": device, "name": name})
