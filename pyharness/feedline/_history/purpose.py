"""Guesses what a loop is for, from the code that runs it and from what autograd does meanwhile."""

import gc
import itertools
import linecache
import os
import re
import sys
from dataclasses import dataclass
from types import FrameType

_ROLES = {
    **dict.fromkeys(["train", "training", "trainloader", "fit"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "valloader"], "val"),
    **dict.fromkeys(["eval", "evaluate", "evaluation"], "eval"),
    **dict.fromkeys(["test", "testing", "testloader"], "test"),
    **dict.fromkeys(["predict", "prediction", "inference"], "predict"),
}
_WORD = re.compile(r"[A-Z]?[a-z]+")
_FOR_TARGET = re.compile(r"^\s*for\b.*?\bin\b")
_LIBRARY = re.compile(r"/(?:site|dist)-packages/|^<frozen ")
_OURS = os.path.dirname(__file__)


@dataclass(frozen=True)
class Caller:
    #: "train", "val", "eval", "test" or "predict", if the code says so.
    role: str | None
    #: The lines of the user's own code that lead to the loop.
    lines: tuple[tuple[str, int], ...]
    #: Lightning's few steps of validation before it trains.
    is_sanity_check: bool


def caller() -> Caller:
    """The innermost name that has a role in it counts: of a loader, a function or a trainer's."""
    role, lines, is_sanity_check = None, [], False
    frame: FrameType | None = sys._getframe(1)
    while frame:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if _LIBRARY.search(file):
            is_sanity_check |= function == "_run_sanity_check"
            module = os.path.basename(file) if file.endswith("_loop.py") else ""
            role = role or role_in(f"{module} {function}")
        elif not file.startswith(_OURS):
            lines.append((file, frame.f_lineno))
            role = role or role_in(_FOR_TARGET.sub("", linecache.getline(file, frame.f_lineno)))
            if not os.path.basename(file).startswith("test_"):  # There all functions are tests.
                role = role or role_in(function)
        frame = frame.f_back
    return Caller(role, tuple(lines), is_sanity_check)


def role_in(text: str) -> str | None:
    words = _WORD.findall(text.partition("#")[0])
    return next(filter(None, (_ROLES.get(word.lower()) for word in words)), None)


def is_cycled(iterator: object, made_by: Caller) -> bool:
    """Whether `itertools.cycle` holds it. Searching the heap is slow, so the line must say so."""
    if iterator is None or not any("cycle(" in linecache.getline(*at) for at in made_by.lines[:1]):
        return False
    return any(type(holder) is itertools.cycle for holder in gc.get_referrers(iterator))


def gradients_are_off() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and not torch.is_grad_enabled()


def autograd_nodes() -> int:
    """How many this thread has made. The count rises whenever a model runs with gradients."""
    try:
        return int(sys.modules["torch"]._C._autograd._get_sequence_nr())
    except (KeyError, AttributeError):
        return 0
