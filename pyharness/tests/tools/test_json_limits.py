"""The limits on JSON's depth and on a history's lines, each under a cap on memory."""

import json
import os
import subprocess
import sys

import pytest

from feedline._engine import native
from feedline._tools.check import known_failures
from feedline._tools.common.errors import CommandError

DEPTH = "FEEDLINE_MAX_JSON_DEPTH"
LINE = "FEEDLINE_MAX_LINE_BYTES"
CHECKER = native.path("bin/feedline-conformance")
HEADER = b'{"history":1,"promises":["partition","coverage"]}\n'
OPEN = b'{"call":"open","loader":0,"workload":{"size":1}}\n'
REST = b'{"call":"next","loader":0,"batches":[{"ids":[0]}]}\n{"call":"end"}\n'
READ_COCO = """
import sys
from feedline import Pipeline, fn
pipe = Pipeline(batch_size=1, num_threads=1, device_id=None)
pipe.set_outputs(*fn.readers.coco(file_root=".", annotations_file=sys.argv[1], skip_empty=False))
pipe.build()
print("built")
"""


def capped(*command, megabytes=768, **variables):
    """All that the command prints."""
    # A sanitizer reserves terabytes of addresses, so no cap can be set beside it.
    cap = "unlimited" if "asan" in os.environ.get("LD_PRELOAD", "") else megabytes << 10
    done = subprocess.run(
        ["sh", "-c", f'ulimit -v {cap} && exec "$@"', "sh", *command],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "COLUMNS": "1000"} | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    return done.stdout + done.stderr


def judged(path, **variables):
    return capped(CHECKER, "judge", path, megabytes=128, **variables)


def verified(path, **variables):
    return capped(sys.executable, "-m", "feedline", "verify", path.parent, **variables)


def write_vast(path, start):
    """Goes on for 64 GiB, which take no room on the disk."""
    path.write_bytes(start)
    os.truncate(path, 64 << 30)


def nested(levels):
    return b"[" * levels + b"]" * levels


@pytest.fixture
def history(tmp_path):
    yield (path := tmp_path / "loader.rank0.jsonl")
    path.unlink()


def test_a_coco_file_may_be_as_deep_as_the_limit(tmp_path):
    path = tmp_path / "instances.json"

    def read(**variables):
        return capped(sys.executable, "-c", READ_COCO, path, **variables)

    write_vast(path, b'{"info":{"a":' + b"[" * 10**7)
    refusal = read()
    assert f"{path}, byte 8: the JSON is nested deeper than the limit of 100 levels" in refusal
    assert f"set {DEPTH} to raise it" in refusal
    path.write_bytes(b'{"images":[{"a":%b,"id":1,"file_name":"[[["}]}' % nested(5000))
    assert "limit of 5002 levels" in read(**{DEPTH: "5002"})
    assert read(**{DEPTH: "5003"}) == "built\n"
    assert f'{DEPTH} must be a positive integer, not "1k"' in read(**{DEPTH: "1k"})


def test_a_history_may_be_as_deep_as_the_limit(history):
    deep = b',"a":%b,"b":"\\"[[["}\n' % nested(300_000)
    history.write_bytes(HEADER + OPEN[:-2] + deep + REST)
    words = f"the JSON is nested deeper than the limit of 100 levels; set {DEPTH} to raise it"
    assert json.loads(judged(history))["reason"] == f"line 2 of {history.name}: {words}"
    assert f"line 2 of {history.name}: {words}" in verified(history)
    assert "limit of 300000 levels" in judged(history, **{DEPTH: "300000"})
    assert json.loads(judged(history, **{DEPTH: "300001"}))["verdict"] == "pass"


def test_a_vast_line_is_refused_without_being_stored(history):
    write_vast(history, HEADER + OPEN)
    words = f"longer than the limit of {1 << 30} bytes; set {LINE} to raise it"
    assert json.loads(judged(history))["reason"] == f"line 3 of {history.name}: it is {words}"
    assert f"line 3 of {history.name}: it is {words}" in verified(history)


@pytest.mark.parametrize("read", [judged, verified])
def test_a_line_may_be_as_long_as_the_limit(history, read):
    length = 3 << 20
    history.write_bytes(HEADER + OPEN.rjust(length + 1) + REST.replace(b"[0]", b"[0,0]"))
    assert "gave sample 0 again" in read(history, **{LINE: str(length)})
    assert f"limit of {length - 1} bytes" in read(history, **{LINE: str(length - 1)})
    assert f"{LINE} must be a positive integer" in read(history, **{LINE: "-1"})


@pytest.mark.parametrize(
    ("script", "variables", "words"),
    [
        ("cat /dev/zero", {}, f"longer than the limit of {64 << 20} bytes; set {LINE}"),
        ("echo {}{}", {LINE: "3"}, "longer than the limit of 3 bytes"),
        ("head -c 30000000 /dev/zero | tr '\\0' [; echo", {}, f"100 levels; set {DEPTH}"),
    ],
)
def test_a_testee_is_held_to_the_limits(script, variables, words):
    testee = ["sh", "-c", f"({script}) >&3"]
    assert words in capped(CHECKER, "run", "--jobs=1", "--", *testee, megabytes=384, **variables)


def test_a_deep_list_of_failures_is_refused(tmp_path):
    (path := tmp_path / "known.toml").write_bytes(b"version = " + nested(10**6))
    with pytest.raises(CommandError, match=r"known\.toml is nested far deeper"):
        known_failures.read(path)
