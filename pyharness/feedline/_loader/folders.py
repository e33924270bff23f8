"""Recognises the ImageFolders in a data set, and loads their samples with compiled transforms."""

import os
import sys
from typing import Any

from feedline._loader import datasets
from feedline._transforms.compiled import CompiledTransform, compile

_NATIVE_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp")
_INSPECTED_FILES = 64


class Folders:
    def __init__(self, dataset: Any) -> None:
        self.locate = datasets.Locator(dataset)
        self.leaves = list({id(leaf): leaf for leaf in datasets.leaves_of(dataset)}.values())
        #: By the leaf's id, for those whose images the engine decodes.
        self.transforms: dict[int, CompiledTransform] = {}
        shared: dict[int, CompiledTransform] = {}
        for leaf in self.leaves:
            if not _why_not_native(leaf):
                if id(leaf.transform) not in shared:
                    shared[id(leaf.transform)] = compile(leaf.transform)
                if shared[id(leaf.transform)].program.native:
                    self.transforms[id(leaf)] = shared[id(leaf.transform)]

    def load(self, index: Any, key: int) -> Any:
        leaf, index = self.locate(index)
        if (transform := self.transforms.get(id(leaf))) is None:
            return leaf[index]
        path, target = leaf.samples[index]
        image = transform.load(path, key)
        return image, target if leaf.target_transform is None else leaf.target_transform(target)

    def why_python_is_needed(self) -> str:
        """Empty if the engine can make all the samples by itself."""
        for leaf in self.leaves:
            if reason := _why_not_native(leaf):
                return reason
            transform = self.transforms.get(id(leaf))
            if transform is None or transform.program.rest:
                return "not all of the transform is native"
            if transform.program.tensor_type is None:
                return "the transform does not end in a tensor"
            if leaf.target_transform is not None:
                return "the data set has a `target_transform`"
            if not _is_mostly_native(leaf.samples):
                return "many files are of formats that are left to Pillow"
        if len({transform.program.dtype for transform in self.transforms.values()}) > 1:
            return "the transforms give tensors of different types"
        return ""

    def explain(self) -> list[str]:
        """Of each distinct transform, including those that a data set has compiled itself."""
        lines: dict[str, None] = {}
        for leaf in self.leaves:
            members = getattr(leaf, "__dict__", {}).values()
            compiled = [each for each in members if isinstance(each, CompiledTransform)]
            if not _why_not_native(leaf):
                compiled = [self.transforms.get(id(leaf)) or compile(leaf.transform)]
            lines |= dict.fromkeys(each.explain() for each in compiled)
        return list(lines)


def _why_not_native(leaf: Any) -> str:
    if not datasets.is_folder(leaf):
        return f"{type(leaf).__name__} loads its samples in a way of its own"
    loader = (getattr(leaf.loader, name, "") for name in ("__module__", "__name__"))
    is_stock = ".".join(loader).removeprefix("torchvision.datasets.folder.") in (
        "default_loader",
        "pil_loader",
    )
    if not is_stock or sys.modules["torchvision"].get_image_backend() != "PIL":
        return "the data set has a `loader` of its own"
    return "" if leaf.transform is not None else "the data set has no `transform`"


def _is_mostly_native(samples: Any) -> bool:
    some = [samples[i][0] for i in range(0, len(samples), len(samples) // _INSPECTED_FILES + 1)]
    others = sum(not os.fsdecode(path).lower().endswith(_NATIVE_SUFFIXES) for path in some)
    return others <= len(some) // 16
