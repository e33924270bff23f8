"""Writes the stubs of `fn` and `ops`, and docs/operators.md, from the installed package's schemas.

With --check, only compares.
"""

import enum
import functools
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from feedline import _core, fn, ops, types
from feedline._engine import operators, signatures

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ROOT / "pyharness"
DALI_OPERATORS = ROOT / "ci/dali_operators.txt"
COMMAND = ".venv/bin/python ci/operator_reference.py"
SCHEMAS = {schema.name: schema for schema in operators.public_schemas()}
CURRENT_NAMES = {alias: name for name, schema in SCHEMAS.items() for alias in schema.aliases}
IMPORTS = {
    "collections.abc": ["Callable", "Sequence"],
    "typing": ["Any", "Literal", "overload"],
    "feedline._engine": ["operators"],
    "feedline._core": ["DALIDataType", "DALIImageType", "DALIInterpType"],
    "feedline._engine.graph": ["DataNode"],
    "feedline._engine.order": ["Order"],
    "feedline._engine.typing": [
        "ArrowTable",
        "Features",
        "FilePath",
        "Floats",
        "Input",
        "Ints",
        "Nodes",
        "Numbers",
        "Readers",
        "Strings",
    ],
}
PAGE = """\
# Operators

<!-- Written by ci/operator_reference.py. Edit the schemas in core/ instead. -->

Each operator is a function in `fn` and a class in `ops`: `fn.readers.file` is `ops.readers.File`.
`help()` shows the same text as this page, as does an editor for `fn`. An argument that may be a
node takes one value per sample from it, and one number will do for a list. None means the default.
Every operator also takes:

{common}

DALI's tuning hints are accepted and ignored; `help()` lists each operator's.
[The last section](#what-dali-has-beyond-these) lists what is missing.
"""


def count_outputs(schema: _core.Schema, **arguments: object) -> int:
    """Asks the engine, which looks no further than the types until a pipeline is built."""
    placeholders: dict[str, object] = {"str": b"", "list of str": b""}
    for value in (types.FLOAT, types.RGB, types.INTERP_LINEAR):
        placeholders[type(value).__name__] = value
    required = {a.name: placeholders.get(a.type, 1) for a in schema.arguments if a.required}
    inputs = [types.Constant(0)._node] * schema.min_inputs
    return len(_core.call_each(schema.name, [inputs], required | arguments)[0])


def result_of(name: str) -> tuple[str, dict[str, str]]:
    """What a function returns, as long as these arguments have these narrower types."""
    if name == "external_source":
        return "DataNode", {"num_outputs": "None"}
    if name in operators.DICT_READERS:
        return "dict[str, DataNode]", {}
    # A node, or a list if the arguments ask for several.
    if name in ("python_function", "readers.webdataset", "segmentation.random_object_bbox"):
        return "Any", {}
    schema = SCHEMAS[name]
    if schema.takes_readers or count_outputs(schema) > 1:
        return "list[DataNode]", {}
    flags = [argument.name for argument in schema.arguments if argument.type == "bool"]
    more = [flag for flag in flags if count_outputs(schema, **{flag: True}) > 1]
    return "Nodes" if schema.min_inputs else "DataNode", dict.fromkeys(
        more, "Literal[False] | None"
    )


class Code(str):
    """Stands in a signature as it is, without quotes."""

    __repr__ = str.__str__


def spelt(annotation: object) -> str:
    return re.sub(r"\b(collections\.abc|typing)\.", "", inspect.formatannotation(annotation))


def declaration(name: str, function: Any, result: str, narrowed: dict[str, str]) -> str:
    parameters = []
    for each in inspect.signature(function).parameters.values():
        if each.annotation is not each.empty:
            text = each.annotation
            annotation = narrowed.get(each.name, text if isinstance(text, str) else spelt(text))
            if result != "Nodes":
                annotation = annotation.replace("Nodes", "Input")
            each = each.replace(annotation=Code(annotation))
        if isinstance(each.default, enum.Enum):
            each = each.replace(default=Code(f"{type(each.default).__name__}.{each.default.name}"))
        parameters.append(each)
    line = f"def {name}{inspect.Signature(parameters)} -> {result}:"
    # Lines break only after commas.
    line = re.sub(r"(?<!,) ", "\0", line)
    return textwrap.fill(line, 96, subsequent_indent=" " * 8).replace("\0", " ")


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def docstring(operator: object, twin: str = "") -> str:
    """A class whose `twin` in `fn` explains the same arguments only points there."""
    text = (inspect.getdoc(operator) or "").replace("\\", "\\\\")
    if twin:
        text = text.partition("\n\nArgs:")[0] + f"\n\n`fn.{twin}` explains the arguments."
    return indented(f'"""{text}\n"""')


def function_stub(dotted: str, function: Any) -> str:
    name, (result, narrowed) = function.__name__, result_of(dotted)
    usual = f"{declaration(name, function, result, narrowed)}\n{docstring(function)}"
    if not narrowed:
        return usual
    return f"@overload\n{usual}\n@overload\n{declaration(name, function, 'Any', {})} ..."


def class_stub(dotted: str, cls: Any) -> str:
    base = "Operator" if issubclass(cls, operators.Operator) else cls.__name__
    twin = next((name for name in SCHEMAS if in_ops(name) == dotted), "")
    init = indented(declaration("__init__", cls.__init__, "None", {}))
    return f"class {cls.__name__}(operators.{base}):\n{docstring(cls, twin)}\n{init} ..."


def in_ops(dotted: str) -> str:
    return re.sub(r"\w+$", lambda name: operators.class_name(name[0]), dotted)


def stubs(module: ModuleType, prefix: str = "") -> Iterator[tuple[Path, str]]:
    """For `fn` or `ops`, and then its submodules, whose operators' names start with `prefix`."""
    older = CURRENT_NAMES | {in_ops(old): in_ops(new) for old, new in CURRENT_NAMES.items()}
    imports, definitions = [], []
    aliases: list[str] = []
    for name in module.__all__:
        member = getattr(module, name)
        if isinstance(member, ModuleType):
            imports.append(f"from {module.__name__} import {name} as {name}")
            yield from stubs(member, f"{prefix}{name}.")
        elif prefix + name in older:
            root = module.__name__.split(".")[1]
            if prefix and (line := f"from feedline import {root} as _root") not in aliases:
                aliases.insert(0, line)
            aliases.append(f"{name} = {'_root.' * bool(prefix)}{older[prefix + name]}")
        elif member is operators.Compose:
            aliases.append("Compose = operators.Compose")
        elif isinstance(member, type):
            definitions.append(class_stub(prefix + name, member))
        else:
            definitions.append(function_stub(prefix + name, member))
    body = "\n\n".join([*definitions, "\n".join(aliases)]).rstrip()
    head = [f"# Written by `{COMMAND}`.", "# fmt: off", "# ruff: noqa"]
    for source, names in IMPORTS.items():
        if used := [name for name in names if re.search(rf"\b{name}\b", body)]:
            head.append(f"from {source} import {', '.join(used)}")
    path = PACKAGES / module.__name__.replace(".", "/")
    file = path.with_suffix(".pyi") if prefix and not imports else path / "__init__.pyi"
    yield file, "\n".join([*head, *imports, "", body]).rstrip() + "\n"


def bullet(name: str, rest: str) -> str:
    return f"- `{name}`{rest}"


def section(name: str) -> str:
    function: Any = fn
    for part in name.split("."):
        function = getattr(function, part)
    summary, _, rest = (inspect.getdoc(function) or "").partition("\n\nArgs:\n")
    entries = re.findall(r"^    (\w+)(.*)", re.sub(r"\n {8}", " ", rest), re.MULTILINE)
    schema = SCHEMAS.get(name)
    if schema and schema.aliases:
        summary += f"\nOlder names: {', '.join(f'`{alias}`' for alias in schema.aliases)}."
    own = [bullet(*entry) for entry in entries if not (schema and entry[0] in signatures.COMMON)]
    return "\n\n".join([f"## {name}", summary, "\n".join(own)]).rstrip() + "\n"


def lacking() -> str:
    """ci/dali_operators.txt has a line for each of DALI's operators: its name and its keywords."""
    absent, partial = [], []
    for name, *keywords in map(str.split, DALI_OPERATORS.read_text().splitlines()):
        try:
            own = inspect.signature(functools.reduce(getattr, name.split("."), fn)).parameters  # type: ignore[arg-type]
        except AttributeError:
            absent.append(f"`{name}`")
            continue
        if missing := [f"`{each}`" for each in keywords if each not in own]:
            partial.append(f"| `{name}` | {', '.join(missing)} |")
    head = "## What DALI has beyond these\n\nThese operators of DALI 2.4 are refused by name:"
    table = ["| Operator | Arguments that are refused |", "|---|---|", *partial]
    return "\n\n".join([head, textwrap.fill(", ".join(absent) + ".", 120), "\n".join(table)]) + "\n"


def page() -> str:
    common = [
        bullet(name, f" ({kind}): {text}") for name, (kind, text) in signatures.COMMON.items()
    ]
    names = sorted([*SCHEMAS, "external_source", "python_function"])
    index = ",\n".join(f"[{name}](#{name.replace('.', '')})" for name in names)
    return "\n".join(
        [PAGE.format(common="\n".join(common)), f"{index}.\n", *map(section, names), lacking()]
    )


def main() -> None:
    wanted = dict([*stubs(fn), *stubs(ops), (ROOT / "docs/operators.md", page())])
    found = {path for name in ("fn", "ops") for path in PACKAGES.glob(f"feedline/{name}/**/*.pyi")}
    stale = [
        path
        for path in sorted(found | wanted.keys())
        if not path.exists() or path.read_text("utf-8") != wanted.get(path)
    ]
    if "--check" in sys.argv and stale:
        names = ", ".join(str(path.relative_to(ROOT)) for path in stale)
        sys.exit(f"out of date: {names}; run {COMMAND}")
    for path in stale:
        if path in wanted:
            path.parent.mkdir(exist_ok=True)
            path.write_text(wanted[path], "utf-8")
        else:
            path.unlink()


if __name__ == "__main__":
    main()
