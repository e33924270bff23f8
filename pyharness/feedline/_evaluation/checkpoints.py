"""Loads a checkpoint file into a model."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

_WRAPPER = "module."
#: How files began before PyTorch 1.6: with a pickled magic number.
_OLD_FORMAT = b"\x80\x02\x8a\x0a"


def load_weights(model: Any, path: Path) -> None:
    """Strictly: a model that is partly random would be evaluated without a word."""
    state = _read(path)
    if isinstance(state, Mapping) and isinstance(state.get("state_dict"), Mapping):
        state = state["state_dict"]
    if not isinstance(state, Mapping) or not all(isinstance(key, str) for key in state):
        raise ValueError(f"the checkpoint {path} holds no state dict: save `model.state_dict()`")
    # DistributedDataParallel adds the prefix, but a model may have a layer of that name itself.
    if state.keys() != model.state_dict().keys() and all(key.startswith(_WRAPPER) for key in state):
        torch.nn.modules.utils.consume_prefix_in_state_dict_if_present(state, _WRAPPER)
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        raise RuntimeError(f"the checkpoint {path} does not fit the model. {error}") from None


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        head = file.read(9)
    # By content, as a download cache's files have no suffix: safetensors has a length, then JSON.
    read = _read_safetensors if head[4:] == b"\0\0\0\0{" else _read_torch
    try:
        return read(path)
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, pickle.UnpicklingError) and "Unsupported global" in str(error):
            raise ValueError(
                f"the checkpoint {path} holds objects other than weights, and loading them could "
                "run any code: save `model.state_dict()` alone"
            ) from error
        if head.startswith(_OLD_FORMAT):
            raise ValueError(
                f"the checkpoint {path} has the format from before PyTorch 1.6, and cannot be read "
                "safely: if you trust it, load it with `weights_only=False` and save it again"
            ) from error
        raise ValueError(
            f"the checkpoint {path} is damaged, or is neither a PyTorch nor a safetensors file"
        ) from error


def _read_torch(path: Path) -> Any:
    return torch.load(path, map_location="cpu", weights_only=True)


def _read_safetensors(path: Path) -> Any:
    try:
        from safetensors.torch import load_file
    except ImportError:
        raise ImportError(f"reading {path} needs safetensors: pip install safetensors") from None
    return load_file(path)
