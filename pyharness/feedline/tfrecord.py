"""Importable, as scripts import it whether or not they use it. feedline has no TFRecord reader."""

from typing import NoReturn as _NoReturn


def __getattr__(name: str) -> _NoReturn:
    raise AttributeError(f"feedline does not read TFRecord files, so it has no `tfrecord.{name}`")
