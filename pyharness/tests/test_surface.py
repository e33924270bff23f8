"""What a user meets before running anything: the import, the names, their signatures and help."""

import inspect
import pydoc
import re
import subprocess
import sys
from types import ModuleType

import pytest

from feedline import _core, fn, math, ops, types


def operators_in(module):
    for name in module.__all__:
        member = getattr(module, name)
        yield from operators_in(member) if isinstance(member, ModuleType) else [member]


def test_the_import_loads_no_library_but_numpy():
    script = (
        "import sys, numpy; before = set(sys.modules); import feedline\n"
        "print(*{name.split('.')[0] for name in sys.modules.keys() - before})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded - sys.stdlib_module_names - {"numpy", "__mp_main__"} == {"feedline"}


def test_every_operator_and_argument_has_a_sentence_of_help():
    texts = {}
    for schema in _core.schemas():
        texts[schema.name] = schema.doc
        texts |= {f"{schema.name}: {each.name}": each.doc for each in schema.arguments}
    assert {key: text for key, text in texts.items() if not re.search(r"\S+ \S+ .*\.$", text)} == {}


def test_help_explains_each_keyword_of_the_signature():
    for operator in {*operators_in(fn), *operators_in(ops)} - {ops.Compose}:
        shown = pydoc.render_doc(operator, renderer=pydoc.plaintext)
        explained = re.findall(r"^[ |]+(\w+)(?: \([^)]*\))?:(?=[\s|]+\S)", shown, re.MULTILINE)
        ignored = re.search(r"Accepted and ignored:([^.]*)", shown)[1]
        keywords = inspect.signature(operator).parameters.keys() - {"input", "inputs", "readers"}
        assert keywords >= {"device", "name", "seed"}
        assert keywords - {*explained, *re.findall(r"\w+", ignored)} == set(), operator


def test_a_signature_has_the_schemas_types_and_defaults():
    parameters = inspect.signature(fn.crop_mirror_normalize).parameters
    assert parameters["mirror"].annotation == "int | DataNode | None"
    assert (parameters["mirror"].default, parameters["output_layout"].default) == (0, "CHW")
    assert inspect.signature(fn.decoders.image).parameters["output_type"].default is types.RGB
    assert "input" not in inspect.signature(fn.readers.file).parameters


def test_only_a_class_may_leave_a_required_argument_for_later():
    inspect.signature(ops.Rotate).bind()
    inspect.signature(ops.Rotate()).bind("images", angle=1)
    with pytest.raises(TypeError, match="angle"):
        inspect.signature(fn.rotate).bind("images")


def test_functions_go_by_their_own_names():
    assert [f.__name__ for f in (math.sqrt, math.pow, fn.file_reader)] == [
        "sqrt",
        "pow",
        "file_reader",
    ]
