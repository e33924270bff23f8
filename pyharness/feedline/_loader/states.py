"""The stored format of `DataLoader.state_dict()`: plain values that `torch.load` accepts."""

from collections.abc import Mapping
from typing import Annotated, Any, NoReturn, TypeVar

import msgspec

_VERSION_KEY, _VERSION = "feedline_loader", 1

Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class _State(msgspec.Struct, tag_field="kind"):
    pass


class DealtState(_State, tag="order"):
    """Under an order or a DistributedSampler. It is the same on all ranks."""

    data: str
    order: str
    seed: Count | None
    epoch: Count
    #: The loops that have had this epoch's number before, as when `set_epoch` is never called.
    repeats: Count
    #: The places of the epoch that all ranks together have taken, and the steps that took.
    consumed: Count
    steps: Count
    #: Whether the loop over that epoch had ended, and not just given its last batch.
    has_ended: bool


class Sources(msgspec.Struct):
    """What a sampler's next indices depend on, by name."""

    generators: dict[str, str] = {}
    epochs: dict[str, int] = {}
    samplers: dict[str, Any] = {}


class SampledState(_State, tag="sampler"):
    """Under any other sampler, which is run again up to the place."""

    data: str
    seed: Count | None
    loops: Count
    #: The rank that saved it, and what that rank had given `torch.manual_seed`.
    rank: Count
    process_seed: int
    #: Batches of indices delivered, their CRC-32, and how often the sampler was asked for one.
    steps: Count
    checksum: Count
    drawn: Count
    #: None between two loops.
    at_start: Sources | None
    now: Sources


class StreamedState(_State, tag="stream"):
    """Of an iterable data set, which is read again up to the place."""

    seed: Count | None
    workers: Count
    #: 0 between two loops. The checksum is of a glance at each batch delivered.
    steps: Count
    checksum: Count
    at_start: Sources
    now: Sources


StateT = TypeVar("StateT", bound=_State)


def refuse(reason: str) -> NoReturn:
    raise RuntimeError(f"cannot restore the loader: {reason}")


def encode(state: _State, *, is_exact: bool) -> dict[str, Any]:
    members = {name: _plain(value) for name, value in msgspec.structs.asdict(state).items()}
    kind = type(state).__struct_config__.tag
    return {_VERSION_KEY: _VERSION, "kind": kind, "exact": is_exact, **members}


def _plain(value: object) -> object:
    """Leaves a sampler's own state as it is, whatever it holds."""
    return msgspec.structs.asdict(value) if isinstance(value, Sources) else value


def decode(stored: object, kind: type[StateT]) -> StateT:
    if not isinstance(stored, Mapping) or type(version := stored.get(_VERSION_KEY)) is not int:
        refuse("that is not a state_dict of feedline.DataLoader's")
    if version > _VERSION:
        refuse(f"the state has format version {version}, newer than {_VERSION}; upgrade feedline")
    if (saved := stored.get("kind")) != (own := kind.__struct_config__.tag):
        refuse(f"the state is of a loader of the kind {saved!r}, and this one is of {own!r}")
    if stored.get("exact") is False:
        refuse("under in_order=False, later batches had overtaken one when the state was saved")
    try:
        return msgspec.convert(dict(stored), kind)
    except msgspec.ValidationError as error:
        refuse(f"the state is damaged: {error}")
