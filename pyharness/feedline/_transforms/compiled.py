"""`feedline.compile`, and the callable that it returns."""

import functools
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageFile
import torch

from feedline import _core
from feedline._engine import graph
from feedline._engine.exceptions import add_note
from feedline._transforms.program import Program, as_pillow

_JPEG = b"\xff\xd8\xff"


def compile(transform: Callable[..., Any]) -> "CompiledTransform":
    """Turns a torchvision transform, v1 or v2, or one of timm's, into native kernels.

    The result takes a path, a file's bytes or a Pillow image, and returns what `transform` returns
    for that image. From the first step that the engine lacks, the original Python runs.
    """
    if not callable(transform):
        raise TypeError(f"expected a transform, such as a Compose, not {type(transform).__name__}")
    return transform if isinstance(transform, CompiledTransform) else CompiledTransform(transform)


class CompiledTransform:
    """A transform whose first steps run natively, without the GIL. It pickles.

    A path or bytes are read as `Image.open(...).convert("RGB")` reads them. Random steps draw from
    PyTorch's global generator, so `torch.manual_seed` repeats them. Tensors, several arguments and
    anything else go to the original. A pipeline's node gives a node.
    """

    def __init__(self, original: Callable[..., Any]) -> None:
        self.original = original
        self.program = Program(original, channels=3)

    @functools.cached_property
    def _for_grey(self) -> Program:
        return Program(self.original, channels=1)

    def __call__(self, *inputs: Any) -> Any:
        given = inputs[0] if len(inputs) == 1 else None
        if isinstance(given, str | os.PathLike):
            return self.load(given, _draw_key(self.program))
        if isinstance(given, bytes | bytearray | memoryview):
            return self._from_bytes(given, _draw_key(self.program))
        if isinstance(given, PIL.Image.Image):
            return self._from_pillow(given)
        if isinstance(given, graph.DataNode):
            return self._from_node(given)
        return self.original(*inputs)

    def load(self, path: Any, key: int) -> Any:
        """Transforms an image file. `key` decides the native steps' draws."""
        try:
            return self._from_bytes(Path(path).read_bytes(), key)
        except Exception as error:
            add_note(error, f"while loading {os.fspath(path)!r}")
            raise

    def explain(self) -> str:
        """Says which steps run natively, which do not, and why."""
        program = self.program
        lines = [f"Native: {_names(program.native) or 'nothing'}."]
        if program.rest:
            first = _names(program.rest[:1])
            lines.append(f"In Python: {_names(program.rest)}. At {first}: {program.reason}.")
        return "\n".join(lines)

    def _from_bytes(self, file: Any, key: int) -> Any:
        program = self.program
        if not program.native:
            return self.original(_decode(file))
        try:
            result = program.engine.of_file(np.frombuffer(file, np.uint8), key)
        except (TypeError, RuntimeError) as error:
            # Pillow would invent a damaged JPEG's pixels, which its own switch alone may allow.
            is_damaged = isinstance(error, RuntimeError) and file[:3] == _JPEG
            if is_damaged and not PIL.ImageFile.LOAD_TRUNCATED_IMAGES:
                raise OSError(str(error)) from None
            result = None
        if result is None:
            result = program.engine.of_pixels(np.asarray(_decode(file)), key)
        return _finish(program, result)

    def _from_pillow(self, image: Any) -> Any:
        program = self._for_grey if image.mode == "L" else self.program
        if image.mode not in ("L", "RGB") and program.is_random:
            # The original would draw other numbers, and so part a mask from its image unseen.
            raise ValueError(
                f"a compiled random transform takes images of mode RGB or L, not {image.mode}: "
                "convert the image, or give it and any that is paired with it to the original"
            )
        if image.mode not in ("L", "RGB") or not program.native:
            return self.original(image)
        pixels = np.atleast_3d(np.asarray(image))
        return _finish(program, program.engine.of_pixels(pixels, _draw_key(program)))

    def _from_node(self, images: graph.DataNode) -> Any:
        if self.program.rest:
            raise ValueError(f"a pipeline takes only a wholly native transform. {self.explain()}")
        return graph.call("transform", [images], {"recipe": self.program.recipe})

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledTransform, (self.original,)

    def __repr__(self) -> str:
        return f"feedline.compile({self.original!r})"


def _draw_key(program: Program) -> int:
    return int(torch.randint(2**63 - 1, (), device="cpu")) if program.is_random else 0


def _decode(file: Any) -> Any:
    return PIL.Image.open(io.BytesIO(file)).convert("RGB")


def _finish(program: Program, planes: _core.TensorCPU) -> Any:
    if program.tensor_type is None:
        result = as_pillow(np.asarray(planes).transpose(1, 2, 0))
    else:
        result = torch.from_numpy(np.asarray(planes))
        if program.tensor_type is not torch.Tensor:
            result = result.as_subclass(program.tensor_type)
    for transform in program.rest:
        result = transform(result)
    return result


def _names(transforms: list[Any]) -> str:
    return ", ".join(getattr(each, "__name__", type(each).__name__) for each in transforms)
