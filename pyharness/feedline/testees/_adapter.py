"""What the author of an adapter writes."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from ._workload import Workload

#: What the plumbing and the workload serve by themselves, whatever the loader.
_GIVEN = """
    call=open call=build call=next call=reset call=abandon call=set_epoch call=rehash call=close
    size fields seed batch_size hold mishap=raise mishap=delay mishap=die mishap=stall
    mishap=unreadable mishap_at call=peek
"""
#: What an adapter declares by having a method.
_BY_METHOD = {
    "length": "call=length",
    "save": "call=save resumable",
    "restore": "call=restore",
    "skipped": "call=skipped skip_bad",
    "gather": "call=gather",
}


@dataclass(frozen=True)
class Batch:
    """One rank's share of a step, as the loader gave it. Nothing here may be a copy."""

    #: One entry for each array of a sample. An entry's rows are anything `numpy.asarray` takes.
    outputs: Sequence[Iterable[Any]]
    _: KW_ONLY
    #: By row, if the loader marks filler: false for filler.
    valid: Any = None
    #: Trailing rows that the loader says to ignore.
    pad: int = 0
    #: By output, if the loader names their axes.
    layouts: Sequence[str] = ()


class Adapter:
    """One loader, set up for one workload. It reports what happens, and expects nothing.

    Only `batches` is required. Each of `length`, `save`, `restore`, `skipped` and `gather` that a
    subclass has brings in the scenarios that need it.
    """

    #: For the report. The default is the class's name.
    name: ClassVar[str] = ""
    version: ClassVar[str] = ""
    #: The workload's settings that it honours, between spaces: "shuffle workers start=spawn".
    features: ClassVar[str] = ""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload

    def batches(self, epoch: int) -> Iterable[Any]:
        """What a training script loops over in that epoch. Epochs count from 0."""
        raise NotImplementedError

    def unpack(self, batch: Any) -> Batch:
        """Says where a batch has its arrays, if it is not simply a sequence of them."""
        return Batch(batch)

    def length(self) -> int:
        """The steps in the current epoch, as the loader states them."""
        raise NotImplementedError

    def save(self, iterator: Any) -> object:
        """The loader's state, which must pickle. `iterator` is the one over this epoch."""
        raise NotImplementedError

    def restore(self, epoch: int, state: Any) -> Iterable[Any]:
        """As `batches`, for a new loader that goes on from what `save` gave during that epoch."""
        raise NotImplementedError

    def skipped(self) -> Iterable[object]:
        """The loader's words on each sample that it has passed over."""
        raise NotImplementedError

    def gather(self) -> Iterable[int]:
        """Rank 0's list after all `ranks` have evaluated the data, with ids for predictions."""
        raise NotImplementedError

    @classmethod
    def _declared(cls) -> list[str]:
        methods = [name for name in _BY_METHOD if getattr(cls, name) is not getattr(Adapter, name)]
        return " ".join([_GIVEN, cls.features, *(_BY_METHOD[name] for name in methods)]).split()

    def _turn(self, call: str, epoch: int) -> None:
        """Tells a loader that counts its own epochs of a "reset", "abandon" or "set_epoch"."""

    def _unpack_ranks(self, step: Any) -> list[Batch]:
        return [self.unpack(step)]

    def _workers(self) -> list[int]:
        """The processes that must end with it, if it names them."""
        return []
