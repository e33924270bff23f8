"""The rules on imports and exports that ci/lint cannot see."""

import ast
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest
from dali_oracle import PEERS

import feedline
from feedline import _core
from feedline._tools.audit.judging import histories_in, judge

PACKAGE = Path(feedline.__file__).parent

RECORD_WITHOUT_FEEDLINE = """
import importlib.util, multiprocessing, sys, numpy.random
before = set(sys.modules)
spec = importlib.util.spec_from_file_location("history", sys.argv[1])
sys.modules["history"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["history"])
from history.recording import record

for rank, ids in enumerate([[0, 1, 2, 3], [4, 5, 6, 7]]):
    loader = list(numpy.reshape(ids, (2, 2)))
    options = dict(id=".", valid=None, size=8, name=None, rank=rank, world_size=2)
    list(record(loader, sys.argv[2], **options))
print(*{name.split(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)
"""


@pytest.mark.parametrize(
    "python", [sys.executable, pytest.param(PEERS, marks=pytest.mark.peers)], ids=["own", "peers"]
)
def test_histories_are_written_with_only_numpy(python, tmp_path):
    package = PACKAGE / "_history" / "__init__.py"
    command = [python, "-I", "-c", RECORD_WITHOUT_FEEDLINE, package, tmp_path]
    assert set(subprocess.check_output(command, text=True).split()) - {"numpy"} == {"history"}
    assert judge("", [], histories_in(tmp_path)).verdict.status == 0


def test_the_tools_are_imported_only_for_the_assertion():
    script = (
        "import sys, feedline; print('feedline._tools' in sys.modules)\n"
        "from feedline import assert_audit_passes; print('feedline._tools' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"True"]
    assert not hasattr(feedline, "assert_anything_else")


def test_below_the_tools_only_modules_are_taken_from_the_top_of_the_package():
    for file in PACKAGE.rglob("*.py"):
        if file.relative_to(PACKAGE).parts[0] in ("_tools", "testees"):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                assert "feedline" not in [each.name for each in node.names], file
            elif isinstance(node, ast.ImportFrom) and node.module == "feedline":
                assert all(importlib.util.find_spec(f"feedline.{n.name}") for n in node.names), file


def test_the_library_exports_only_names_from_the_public_headers():
    (library,) = (Path(_core.__file__).parent / "lib").glob("libfeedline.so*")
    listing = subprocess.check_output(["nm", "-DCj", "--defined-only", library], text=True)
    symbols = re.findall(r"^(?:[a-z ]+ for )?([\w:~]+)", listing, re.M)
    headers = "".join(path.read_text() for path in PACKAGE.parents[1].glob("core/include/*/*.h"))
    public = set(re.findall(r"\w+", headers)) - {"Impl"}
    assert "feedline::Pipeline::run" in symbols
    assert [name for name in symbols if not public.issuperset(re.findall(r"\w+", name))] == []
