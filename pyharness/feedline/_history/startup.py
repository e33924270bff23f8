"""Runs as each Python of a watched job starts, and loads no more until the job imports a loader."""

import functools
from types import ModuleType

from .patching import after_import, for_each_descendant

#: By module, the classes that are watched with all their subclasses.
_LOADERS = {
    "torch.utils.data.dataloader": ["DataLoader"],
    "accelerate.data_loader": ["DataLoaderShard", "DataLoaderDispatcher", "SkipDataLoader"],
    "webdataset.compat": ["WebLoader"],
    "nvidia.dali.plugin.base_iterator": ["_DaliBaseIterator"],
    "feedline.plugin.base_iterator": ["_Steps"],
}
#: `frameworks` patches these, and they may be in the middle of importing the first loader by then.
_IMPORTERS = (
    "accelerate.accelerator",
    "lightning.fabric.utilities.data",
    "lightning_fabric.utilities.data",
)


def watch(settings: str) -> None:
    """`settings` is the path of the command's file, in the folder for the histories."""
    for name, classes in _LOADERS.items():
        after_import(name, functools.partial(_watch_classes, settings, classes))
    for name in _IMPORTERS:
        after_import(name, lambda _: None)


def _watch_classes(settings: str, classes: list[str], module: ModuleType) -> None:
    from . import fetching, loops, taps, watching

    watching.begin(settings)
    if "DataLoader" in classes:
        fetching.tap_all()
    if "_DaliBaseIterator" in classes:
        taps.patch_dali(module)
    for name in vars(module).keys() & classes:
        for_each_descendant(getattr(module, name), loops.patch)
