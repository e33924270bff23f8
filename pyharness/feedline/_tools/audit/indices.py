"""Takes a DataLoader's own indices for ids, where its batches hold none."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from feedline._tools.common.errors import CommandError

#: The `id` that asks for this.
INDEX = "@index"


class IndexTap:
    """Stands in for a batch sampler. Batches come in the order in which it gave their indices."""

    def __init__(self, sampler: Any) -> None:
        vars(self).update(_sampler=sampler, _pending=deque())

    @classmethod
    def on(cls, loader: Any) -> "IndexTap":
        data = sys.modules.get("torch.utils.data")
        if (
            not data
            or not isinstance(loader, data.DataLoader)
            or isinstance(loader.dataset, data.IterableDataset)
            or loader.batch_sampler is None
            or not getattr(loader, "in_order", True)
        ):
            raise CommandError(
                f"{INDEX} needs a DataLoader that batches a map-style data set, in order; give "
                "--id the field that holds ids, or leave it out"
            )
        # Not by assignment, which a DataLoader refuses.
        tap = vars(loader)["batch_sampler"] = cls(loader.batch_sampler)
        return tap

    def take(self) -> list[Any]:
        """The indices of the batch that has just come."""
        if not self._pending:
            raise CommandError(
                f"a batch came that the sampler did not ask for, so {INDEX} cannot follow it; "
                "give --id the field that holds ids, or leave it out"
            )
        return list(self._pending.popleft())

    def __iter__(self) -> Iterator[Any]:
        self._pending.clear()  # What an abandoned epoch had fetched ahead.
        return map(self._note, self._sampler)

    def _note(self, indices: Iterable[Any]) -> list[Any]:
        self._pending.append(list(indices))
        return list(self._pending[-1])

    def __len__(self) -> int:
        return len(self._sampler)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_sampler"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._sampler, name, value)
