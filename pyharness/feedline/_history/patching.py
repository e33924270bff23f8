"""Changes other libraries' classes and functions in place. It needs only the standard library."""

import functools
import sys
import warnings
import weakref
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, Generic, TypeVar

ValueT = TypeVar("ValueT")
#: Is called in place of a function, with that function and then its arguments.
Around = Callable[..., Any]

_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Notes(Generic[ValueT]):
    """A value for each of the job's objects, which are not changed, hashed or kept alive."""

    def __init__(self) -> None:
        self._notes: dict[int, tuple[weakref.ref[Any], ValueT]] = {}

    def get(self, owner: object) -> ValueT | None:
        note = self._notes.get(id(owner))
        return note[1] if note and note[0]() is owner else None

    def set(self, owner: object, value: ValueT) -> ValueT:
        notes, key = self._notes, id(owner)
        notes[key] = weakref.ref(owner, lambda _: notes.pop(key, None)), value
        return value

    def pop(self, owner: object) -> ValueT | None:
        value = self.get(owner)
        self._notes.pop(id(owner), None)
        return value

    def values(self) -> list[ValueT]:
        return [value for _, value in list(self._notes.values())]


def can_patch(kind: type) -> bool:
    is_mutable = kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE
    return is_mutable and kind.__weakrefoffset__ != 0


def descends_from(value: object, *names: str) -> bool:
    """By name, so that nothing is imported."""
    return any(kind.__name__ in names for kind in type(value).__mro__)


def wrap_method(kind: type, name: str, around: Around, *, in_super: bool = False) -> None:
    """Does nothing if the class has no such method, or has been wrapped already.

    A subclass's call through super() goes past `around`, unless `in_super` is set.
    """
    method = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
    is_method = isinstance(method, FunctionType) or type(method).__name__ == "wrapper_descriptor"
    if not is_method or around in getattr(method, "_feedline_arounds", ()):
        return

    def inherited(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(super(kind, self), name)(*arguments, **keywords)

    original: Any = method if name in vars(kind) else inherited

    @functools.wraps(method)  # type: ignore[arg-type]
    def wrapper(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if in_super or getattr(type(self), name) is wrapper:
            return around(original, self, *arguments, **keywords)
        return original(self, *arguments, **keywords)

    vars(wrapper)["_feedline_arounds"] = (*getattr(method, "_feedline_arounds", ()), around)
    setattr(kind, name, wrapper)


def wrap_function(module: ModuleType, name: str, around: Around) -> None:
    """Also replaces it in the modules that have imported it by name."""
    original = vars(module).get(name)
    if original is None or around in getattr(original, "_feedline_arounds", ()):
        return

    @functools.wraps(original)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return around(original, *arguments, **keywords)

    vars(wrapper)["_feedline_arounds"] = (*getattr(original, "_feedline_arounds", ()), around)
    for user in list(sys.modules.values()):
        if issubclass(type(user), ModuleType):
            names = object.__getattribute__(user, "__dict__")  # vars() would load a lazy module.
            if names.get(name) is original:
                names[name] = wrapper


def for_each_descendant(root: type, patch: Callable[[type], None]) -> None:
    """Patches the class and its subclasses, those yet to be defined included."""
    family = [root]
    for kind in family:
        patch(kind)
        family += type.__subclasses__(kind)
    own = vars(root).get("__init_subclass__")

    def on_subclass(kind: type, /, **keywords: Any) -> None:
        (own.__get__(None, kind) if own else super(root, kind).__init_subclass__)(**keywords)  # type: ignore[arg-type]
        try:
            patch(kind)
        except Exception as error:
            warn(f"feedline cannot watch {kind.__name__}: {error}")

    root.__init_subclass__ = classmethod(on_subclass)  # type: ignore[assignment, method-assign]


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Patches the module now, or else as soon as the job has imported it."""
    # A module that is still awaited has not finished loading, though sys.modules may list it.
    if (module := sys.modules.get(name)) is not None and name not in _finder.waiting:
        _apply(patch, module)
        return
    _finder.waiting.setdefault(name, []).append(patch)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def warn(sentence: str) -> None:
    try:
        warnings.warn(sentence, RuntimeWarning, stacklevel=1)
    except RuntimeWarning:  # The job turns warnings into errors.
        print(sentence, file=sys.stderr)


def _apply(patch: Callable[[ModuleType], None], module: ModuleType) -> None:
    try:
        patch(module)
    except Exception as error:
        warn(f"feedline cannot watch {module.__name__}: {error!r}")


class _Finder:
    """Lets the other finders find a module, and patches it when its own loader has run it."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[ModuleType], None]]] = {}
        self._seeking: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.waiting or name in self._seeking:
            return None
        self._seeking.add(name)  # Another library's hook may ask all finders in turn, too.
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self._seeking.discard(name)
        loader: Any = spec and spec.loader
        if hasattr(loader, "exec_module") and hasattr(loader, "__dict__"):
            loader.exec_module = functools.partial(self._run, loader.exec_module)
        return spec

    def _run(self, run: Callable[[ModuleType], None], module: ModuleType) -> None:
        run(module)
        for patch in self.waiting.pop(module.__name__, ()):
            _apply(patch, sys.modules.get(module.__name__, module))


_finder = _Finder()
