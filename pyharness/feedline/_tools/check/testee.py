"""From a loader's name on the command line to the command that runs its adapter."""

import sys
from pathlib import Path

from feedline import testees
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target

PEERS = (
    "dali",
    "torch",
    "torchdata",
    "grain",
    "datasets",
    "datasets-streaming",
    "webdataset",
    "litdata",
    "mosaicml",
)
BUILT_IN = ("feedline", "feedline-dataloader", *PEERS)


def command(loader: str, python: Path = Path(sys.executable)) -> list[str]:
    """`loader` is built in, or is FILE.py:CLASS."""
    launch = [str(python), str(Path(testees.__file__).with_name("_launch.py"))]
    if loader in BUILT_IN:
        return [*launch, f"._{loader.replace('-', '_')}", loader.title().replace("-", "")]
    if ".py:" not in loader:
        raise CommandError(
            f"there is no loader {loader!r}; use {', '.join(BUILT_IN)} or FILE.py:CLASS"
        )
    adapter = Target.parse(loader)
    return [*launch, str(adapter.path.absolute()), adapter.name]
