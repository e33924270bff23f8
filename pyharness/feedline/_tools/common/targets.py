"""The user's code, as a command names it: FILE.py:NAME [NAME=VALUE]..."""

import ast
import difflib
import importlib.util
import inspect
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from feedline._tools.common.data_loaders import DataLoader, is_data_loader
from feedline._tools.common.errors import CommandError
from feedline.pipeline import Pipeline

_PIPELINE_DEFAULTS = {"batch_size": 16, "num_threads": 2, "device_id": None}
#: A function that is written for an audit or a distributed job runs as its only rank.
_ONE_RANK = {"rank": 0, "world_size": 1}


@dataclass(frozen=True)
class Target:
    """Parsing does not import the file, which may be left to another process."""

    path: Path
    name: str

    @classmethod
    def parse(cls, text: str) -> "Target":
        file, _, name = text.rpartition(":")
        if not file or not name:
            raise CommandError(f"{text} names no function; write it as FILE.py:NAME")
        if not Path(file).is_file():
            raise CommandError(f"there is no file {file}; give its path from this folder")
        return cls(Path(file), name)

    def find(self) -> Any:
        try:
            module = _import(self.path.resolve())
        except SystemExit:
            raise CommandError(
                f"{self.path} exits when it is imported; put its argument parsing and its main "
                "code under `if __name__ == '__main__':`"
            ) from None
        if not hasattr(module, self.name):
            raise CommandError(
                f"{self.path} has no function {self.name!r}; {_advice(self.name, module)}"
            )
        return getattr(module, self.name)

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] = self.find()
        if not callable(function):
            raise CommandError(
                f"{self.name} in {self.path} is of type {type(function).__name__}; name a function"
            )
        return function


def keywords_of(arguments: Iterable[str]) -> dict[str, Any]:
    """Each value is a Python literal, or else text."""
    keywords = {}
    for argument in arguments:
        name, equals, text = argument.partition("=")
        if not equals or not name.isidentifier():
            raise CommandError(f"{argument!r} is not an argument; write it as NAME=VALUE")
        try:
            keywords[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            keywords[name] = text
    return keywords


def completed(
    function: Callable[..., Any], keywords: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """The keywords, with a default for each parameter that the function cannot do without."""
    complete = dict(keywords)
    for name, parameter in inspect.signature(function).parameters.items():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name not in keywords and parameter.default is parameter.empty and not variadic:
            if name not in defaults:
                raise CommandError(f"the function needs `{name}`; add {name}=VALUE")
            complete[name] = defaults[name]
    return complete


def create_loader(target: str, arguments: Sequence[str]) -> Pipeline | DataLoader:
    """Supplies the usual settings wherever the file leaves them to its caller."""
    given = keywords_of(arguments)
    factory = Target.parse(target).load()
    keywords = completed(factory, given, _PIPELINE_DEFAULTS | _ONE_RANK)
    loader = factory(**keywords)
    if is_data_loader(loader):
        return loader
    if not isinstance(loader, Pipeline):
        raise CommandError(
            f"the function returned {type(loader).__name__}; name one that returns a Pipeline "
            "or a PyTorch DataLoader"
        )
    unset = {
        name: _PIPELINE_DEFAULTS[name]
        for name in ("batch_size", "num_threads")
        if getattr(loader, name) is None
    }
    return factory(**keywords | unset) if unset else loader


def explain(who: str, error: BaseException) -> str:
    """What the user's code raised, on which of its lines, and the fix where that is known."""
    if isinstance(error, CommandError):
        return str(error)
    sentence = f"{who} raised {type(error).__name__}: {error}".removesuffix(": ")
    if frames := [each for each in traceback.extract_tb(error.__traceback__) if _is_users(each)]:
        sentence += f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return sentence
    if error.name in ("nvidia", "nvidia.dali"):
        return f"{sentence}; install DALI, or put `feedline run` before this command"
    return f"{sentence}; install it for {sys.executable}, or put its folder on PYTHONPATH"


def print_users_frames(error: Exception) -> None:
    """The traceback, from the first frame that is the user's. Without one, nothing."""
    summary = traceback.TracebackException.from_exception(error)
    while summary.stack and not _is_users(summary.stack[0]):
        del summary.stack[0]
    if summary.stack:
        sys.stderr.writelines(summary.format())


def is_installed(file: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def _is_users(frame: traceback.FrameSummary) -> bool:
    if frame.filename == "<dynamic-code>":  # A function that cloudpickle has brought here.
        return True
    path = Path(frame.filename)
    not_theirs = (Path(__file__).parents[2], Path(sysconfig.get_path("stdlib")))
    return not (
        frame.filename.startswith("<")
        or is_installed(path)
        or any(path.is_relative_to(folder) for folder in not_theirs)
    )


def _advice(wanted: str, module: ModuleType) -> str:
    own = [
        name
        for name, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", None) == module.__name__
    ]
    if close := difflib.get_close_matches(wanted, [*vars(module)], n=1):
        return f"did you mean {close[0]}?"
    return f"it has {', '.join(own)}" if own else "define one at its top level"


@cache
def _import(path: Path) -> ModuleType:
    """Under its own name and beside its siblings, which is how spawned workers will look for it."""
    sys.path.insert(0, str(path.parent))
    known = sys.modules.get(path.stem)
    if known and Path(getattr(known, "__file__", None) or "").resolve() == path:
        return known
    spec = importlib.util.spec_from_file_location(f"_{path.stem}" if known else path.stem, path)
    if not spec or not spec.loader:
        raise CommandError(f"{path} is not Python source; name a .py file")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.argv = [str(path)]  # It may parse its arguments on import.
    spec.loader.exec_module(module)
    return module
