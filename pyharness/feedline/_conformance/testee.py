"""From a loader's name on the command line to the command that runs its adapter."""

import sys
from pathlib import Path

from feedline import testees

PEERS = ("dali", "torch", "torchdata", "grain")
BUILT_IN = ("feedline", *PEERS)


class UnknownLoader(Exception):
    """The message names the fix."""


def command(loader: str, python: Path = Path(sys.executable)) -> list[str]:
    """`loader` is built in, or is FILE.py:CLASS."""
    launch = [str(python), str(Path(testees.__file__).with_name("_launch.py"))]
    if loader in BUILT_IN:
        return [*launch, f"._{loader}", loader.capitalize()]
    file, _, name = loader.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise UnknownLoader(
            f"there is no loader {loader!r}; use {', '.join(BUILT_IN)} or FILE.py:CLASS"
        )
    if not Path(file).is_file():
        raise UnknownLoader(f"there is no file {file}; name the one that defines {name}")
    return [*launch, str(Path(file).absolute()), name]
