"""An operator's signature and help, from its schema. The stubs and the manual copy them."""

import textwrap
from inspect import Parameter

from feedline import _core

#: By the schema's name for the type, where Python's differs. `typing.pyi` defines them.
_ANNOTATIONS = {
    "list of int": "Ints",
    "list of float": "Floats",
    "list of str": "Strings",
    "list of DALIDataType": "DALIDataType | Sequence[DALIDataType]",
    "array": "Numbers",
    "table": "ArrowTable",
}
#: The type and help of what every operator takes beside its schema's arguments.
COMMON = {
    "device": ("str", '"cpu", "gpu" or "mixed". By default, "gpu" if an input is there.'),
    "name": ("str", "Names the operator in messages, and a reader for `reader_name`."),
    "seed": ("int", "Fixes any random draws, whatever the pipeline's seed."),
}


def inputs_of(schema: _core.Schema) -> list[Parameter]:
    if schema.takes_readers:
        return [Parameter("readers", Parameter.POSITIONAL_ONLY, annotation="Readers")]
    inputs = []
    if schema.min_inputs > 0:
        inputs.append(Parameter("input", Parameter.POSITIONAL_ONLY, annotation="Nodes"))
    if schema.max_inputs > len(inputs):
        inputs.append(Parameter("inputs", Parameter.VAR_POSITIONAL, annotation="Input"))
    return inputs


def keywords_of(schema: _core.Schema) -> list[Parameter]:
    own, older = [], []
    for argument in schema.arguments:
        annotation = _ANNOTATIONS.get(argument.type, argument.type)
        if argument.locates and annotation == "str":
            annotation = "FilePath"
        if argument.name == "features":
            annotation = "Features"
        if argument.per_sample:
            annotation += " | DataNode"
        if argument.type == "table":
            own.append(Parameter("table", Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation))
        elif argument.required and not argument.alias:
            own.append(_keyword(argument.name, annotation, Parameter.empty))
        else:
            own.append(_keyword(argument.name, f"{annotation} | None", argument.default))
        if argument.alias:
            older.append(_keyword(argument.alias, f"{annotation} | None"))
    common = [_keyword(name, f"{kind} | None") for name, (kind, _) in COMMON.items()]
    return [*own, *common, *older, *(_keyword(hint, "object") for hint in schema.hints)]


def optional(keyword: Parameter) -> Parameter:
    """For a class, whose required arguments may wait for the call."""
    if keyword.default is not keyword.empty:
        return keyword
    return _keyword(keyword.name, f"{keyword.annotation} | None")


def describe(schema: _core.Schema) -> str:
    entries = [f"{each.name} ({_traits(each)}): {each.doc}" for each in schema.arguments]
    entries += [f"{name} ({kind}): {text}" for name, (kind, text) in COMMON.items()]
    entries += [f"{a.alias}: An older name of `{a.name}`." for a in schema.arguments if a.alias]
    arguments = "\n".join(_wrapped(entry, " " * 4, " " * 8) for entry in entries)
    hints = f"Accepted and ignored: {', '.join(schema.hints)}."
    return f"{_wrapped(schema.doc)}\n\nArgs:\n{arguments}\n\n{_wrapped(hints)}"


def _keyword(name: str, annotation: str, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _traits(argument: _core.ArgumentSchema) -> str:
    traits = [f"{argument.type} or a node" if argument.per_sample else argument.type]
    if argument.required:
        traits.append("required")
    elif argument.default is not None:
        traits.append(f"default {getattr(argument.default, 'name', repr(argument.default))}")
    return ", ".join(traits)


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        text, 93, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
