"""Fills `fn` and `ops` from the engine's schemas."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from inspect import Parameter
from types import ModuleType
from typing import Any, ClassVar, NoReturn

from feedline import _core
from feedline._engine import features, graph, signatures, tables
from feedline._engine.functions import python_function as python_function
from feedline._engine.sources import external_source as external_source

_SPELLINGS = {
    "coco": "COCO",
    "nvjpeg": "nvJPEG",
    "bbox": "BBox",
    "rms": "RMS",
    "roi": "ROI",
    "ssd": "SSD",
    "mxnet": "MXNet",
    "tfrecord": "TFRecord",
}
#: The readers whose outputs have names, and the calls that give those as a dict.
DICT_READERS: dict[str, Callable[..., Any]] = {
    "readers.table": tables.call,
    "readers.tfrecord": features.call,
}


def _signed(function: Any, parameters: Iterable[Parameter]) -> Any:
    """The signature is only shown: the schema checks a call, and has the better messages."""
    function.__signature__ = inspect.Signature(list(parameters))
    return function


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if value is not None}


def _call(schema: _core.Schema, inputs: Sequence[Any], arguments: dict[str, Any]) -> Any:
    usual: Callable[..., Any] = graph.call_on_readers if schema.takes_readers else graph.call
    return DICT_READERS.get(schema.name, usual)(schema.name, inputs, arguments)


class Operator:
    """An operator with some of its arguments fixed. Each call adds it to the graph again."""

    _schema: ClassVar[_core.Schema]

    def __init__(self, **arguments: Any) -> None:
        self.__arguments = arguments

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        return _call(self._schema, inputs, self.__arguments | _given(arguments))


class ExternalSource:
    __doc__ = (
        f"{inspect.getdoc(external_source)}\n\n"
        "Here `batch` defaults to `not parallel`, unless there is an `order`."
    )

    def __init__(
        self, source: Any = None, num_outputs: int | None = None, **arguments: Any
    ) -> None:
        self.__arguments = {"source": source, "num_outputs": num_outputs, **arguments}

    def __call__(self, **arguments: Any) -> Any:
        merged = self.__arguments | _given(arguments)
        if merged.get("batch") is None and merged.get("order") is None:
            merged["batch"] = not merged.get("parallel")
        return external_source(**merged)


class PythonFunction:
    __doc__ = inspect.getdoc(python_function)

    def __init__(self, function: Any, num_outputs: int = 1, **arguments: Any) -> None:
        self.__arguments = {"function": function, "num_outputs": num_outputs, **arguments}

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        return python_function(*inputs, **self.__arguments | _given(arguments))


_SELF = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)
_signed(ExternalSource.__init__, [_SELF, *inspect.signature(external_source).parameters.values()])
_, _FUNCTION, _OUTPUTS, *_OTHERS = inspect.signature(python_function).parameters.values()
_LEADING = [each.replace(kind=Parameter.POSITIONAL_OR_KEYWORD) for each in (_FUNCTION, _OUTPUTS)]
_signed(PythonFunction.__init__, [_SELF, *_LEADING, *_OTHERS])


class Compose:
    """Chains callables: each gets the outputs of the one before, and the first gets the inputs."""

    def __init__(self, op_list: Iterable[Callable[..., Any]]) -> None:
        self.__steps = list(op_list)

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        for step in self.__steps:
            outputs = graph.rewritten(step)(*inputs, **arguments)
            inputs = tuple(outputs) if isinstance(outputs, (list, tuple)) else (outputs,)
            arguments = {}
        return inputs[0] if len(inputs) == 1 else inputs


@functools.cache
def public_schemas() -> list[_core.Schema]:
    return [schema for schema in _core.schemas() if not schema.name.startswith("_")]


# Each name of an operator, in both modules, shares them.
_help_of = functools.cache(signatures.describe)
_keywords_of = functools.cache(signatures.keywords_of)


def function_for(schema: _core.Schema, name: str) -> Any:
    def operator(*inputs: Any, **arguments: Any) -> Any:
        return _call(schema, inputs, arguments)

    operator.__name__ = operator.__qualname__ = name
    operator.__doc__ = _help_of(schema)
    return _signed(operator, signatures.inputs_of(schema) + _keywords_of(schema))


def class_for(schema: _core.Schema, name: str) -> Any:
    def __init__(self: Operator, **arguments: Any) -> None:
        Operator.__init__(self, **arguments)

    members = {
        "_schema": schema,
        "__doc__": _help_of(schema),
        "__init__": _signed(__init__, [_SELF, *map(signatures.optional, _keywords_of(schema))]),
    }
    return type(class_name(name), (Operator,), members)


def class_name(name: str) -> str:
    return "".join(_SPELLINGS.get(word, word.capitalize()) for word in name.split("_"))


def populate(root: str, create: Callable[[_core.Schema, str], Any], others: Iterable[Any]) -> None:
    """Adds `others`, and every operator under each of its names, to `root` and its submodules."""
    top = _namespace(sys.modules[root])
    for other in others:
        _export(top, other.__name__, other)
    for schema in public_schemas():
        for dotted in (schema.name, *schema.aliases):
            *path, name = dotted.split(".")
            module = functools.reduce(_submodule, path, top)
            operator = create(schema, name)
            operator.__module__ = module.__name__
            _export(module, operator.__name__, operator)


def _namespace(module: ModuleType) -> ModuleType:
    def refuse(name: str) -> NoReturn:
        # Given `name` and `obj`, Python adds the nearest name that the module does have.
        path = f"{module.__name__.removeprefix('feedline.')}.{name}"
        raise AttributeError(f"feedline has no operator `{path}`", name=name, obj=module)

    vars(module).update(__all__=[], __getattr__=refuse)
    return module


def _export(module: ModuleType, name: str, value: object) -> None:
    setattr(module, name, value)
    module.__all__.append(name)


def _submodule(parent: ModuleType, name: str) -> ModuleType:
    if name not in parent.__all__:
        module = _namespace(ModuleType(f"{parent.__name__}.{name}"))
        sys.modules[module.__name__] = module
        _export(parent, name, module)
    return sys.modules[f"{parent.__name__}.{name}"]
