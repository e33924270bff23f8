"""Finds a model by name, with its weights and the preprocessing that they call for."""

import difflib
import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from feedline._evaluation.checkpoints import load_weights
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target
from feedline._tools.models.loaders import Preprocessing

#: The weights of a library's model that has loaded none.
RANDOM = "none"
_PRETRAINED = "pretrained"
_LIBRARIES = ("torchvision", "timm")
_IMAGENET = {
    "input_size": (3, 224, 224),
    "crop_pct": 0.875,
    "interpolation": "bilinear",
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229, 0.224, 0.225),
    "crop_mode": "center",
}


@dataclass(frozen=True)
class Recipe:
    """A model that is known to exist, and has not been built or downloaded."""

    name: str
    weights: str
    create: Callable[[], Any]
    #: None if the model will say, in timm's way.
    preprocessing: Preprocessing | None = None
    file: Path | None = None

    def build(self) -> tuple[Any, Preprocessing]:
        torch.manual_seed(0)  # Every rank, and every run, makes the same model.
        model = self.create()
        if not isinstance(model, torch.nn.Module):
            raise CommandError(f"{self.name} returned {type(model).__name__}; return an nn.Module")
        if self.file:
            load_weights(model, self.file)
        preprocessing = self.preprocessing or _configured(getattr(model, "pretrained_cfg", {}))
        return model.cpu(), preprocessing


def find(name: str, weights: str | None, for_errors: bool) -> Recipe:
    """Without `weights`, a library's model is pretrained only if its errors are wanted."""
    file = Path(weights) if weights and Path(weights).is_file() else None
    if ":" in name or name.endswith(".py"):
        return _from_factory(name, weights, file)
    library, name = _locate(name)
    weights = weights or (_PRETRAINED if for_errors else RANDOM)
    return (_from_timm if library == "timm" else _from_torchvision)(name, weights, file)


def _locate(name: str) -> tuple[str, str]:
    prefix, _, bare = name.rpartition("/")
    if prefix and prefix not in _LIBRARIES:
        raise CommandError(f"{name} has an unknown prefix; use torchvision/, timm/ or FILE.py:NAME")
    known: list[str] = []
    missing = []
    for library in [prefix] if prefix else _LIBRARIES:
        if not find_spec(library):
            missing.append(library)
            continue
        module = importlib.import_module(library)
        names = module.list_models() if library == "timm" else _classifiers(module.models)
        if (bare.partition(".")[0] if library == "timm" else bare) in names:
            return library, bare
        known += names
    if missing:
        raise CommandError(f"{name} needs {' or '.join(missing)}; install 'feedline[models]'")
    close = difflib.get_close_matches(bare, set(known))
    advice = f"did you mean {' or '.join(close)}?" if close else "name one, or FILE.py:FACTORY"
    raise CommandError(f"{prefix or 'torchvision or timm'} has no classifier {bare!r}; {advice}")


def _classifiers(models: Any) -> list[str]:
    return list(models.list_models(models))


def _from_factory(name: str, weights: str | None, file: Path | None) -> Recipe:
    if weights and not file:
        raise CommandError(f"there is no file {weights}; for {name}, --weights takes only a file")
    try:
        factory = Target.parse(name).load()
    except CommandError as error:
        raise CommandError(str(error)) from error
    return Recipe(name, weights or "its own", factory, file=file)


def _from_torchvision(name: str, weights: str, file: Path | None) -> Recipe:
    models = importlib.import_module("torchvision.models")
    sets = models.get_model_weights(name).__members__
    chosen = None
    if not file and weights != RANDOM:
        chosen = sets.get("DEFAULT" if weights == _PRETRAINED else weights.upper())
        if chosen is None:
            raise _no_weights(name, weights, list(sets))
    # Other weights are taken to follow the model's first, original recipe.
    preset = (chosen or next(iter(sets.values()))).transforms()
    preprocessing = Preprocessing(
        (3, preset.crop_size[0], preset.crop_size[0]),
        preset.resize_size[0],
        preset.interpolation.value,
        tuple(preset.mean),
        tuple(preset.std),
    )
    create = partial(models.get_model, name, weights=chosen, progress=False)
    return Recipe(
        f"torchvision/{name}", chosen.name if chosen else weights, create, preprocessing, file
    )


def _from_timm(name: str, weights: str, file: Path | None) -> Recipe:
    timm = importlib.import_module("timm")
    architecture, _, tag = name.partition(".")
    tags = [each.partition(".")[2] for each in timm.list_pretrained(f"{architecture}.*")]
    pretrained = not file and weights != RANDOM
    if pretrained and weights != _PRETRAINED:
        if tag not in ("", weights):
            raise CommandError(f"{name} and --weights {weights} name different weights; give one")
        tag = weights
    elif pretrained and not tag:
        tag = getattr(timm.models.get_pretrained_cfg(architecture), "tag", None) or weights
    if tag and tag not in tags:
        raise _no_weights(architecture, tag, tags)
    full_name = f"{architecture}.{tag}" if tag else architecture
    create = partial(timm.create_model, full_name, pretrained=pretrained)
    return Recipe(f"timm/{name}", tag if pretrained else weights, create, file=file)


def _no_weights(model: str, weights: str, sets: Sequence[str]) -> CommandError:
    choices = ", ".join([*sets, RANDOM])
    return CommandError(f"{model} has no weights {weights!r}, nor is that a file; use {choices}")


def _configured(config: Mapping[str, Any]) -> Preprocessing:
    given: dict[str, Any] = {key: config.get(key) or usual for key, usual in _IMAGENET.items()}
    return Preprocessing(
        tuple(given["input_size"]),
        math.floor(given["input_size"][-1] / given["crop_pct"]),
        given["interpolation"],
        tuple(given["mean"]),
        tuple(given["std"]),
        given["crop_mode"],
    )
