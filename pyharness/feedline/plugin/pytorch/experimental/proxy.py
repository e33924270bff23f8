"""Importable, as scripts import it whether or not they use it. feedline has no DALI proxy."""

from typing import NoReturn as _NoReturn


def __getattr__(name: str) -> _NoReturn:
    raise AttributeError(f"feedline has no `proxy.{name}`; use DALIGenericIterator")
