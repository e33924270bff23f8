"""The scenarios against the Python interface, and the command that shows them."""

import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from feedline import conformance
from feedline.cli import app

CASE = "cycle-modes/raise/source=iterable,N=9,B=4,D=1,Q=2"

# Declares all that feedline does, and answers every request with its first argument.
PARROT = """
import json, sys
from feedline.testees.dali_api import Feedline
with open(3, "w", buffering=1) as replies:
    hello = {"protocol": 1, "name": "parrot", "version": "1", "features": Feedline().features}
    print(json.dumps(hello), file=replies)
    for _ in open(3, closefd=False):
        print(sys.argv[1], file=replies)
"""


def feedline_check(*arguments, **options):
    command = [sys.executable, "-m", "feedline", "check", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def check_parrot(monkeypatch, reply):
    parrot = [sys.executable, "-c", PARROT, reply]
    monkeypatch.setattr(conformance, "testee_command", lambda adapter: parrot)
    return CliRunner().invoke(app, ["check", "--only", CASE])


@pytest.mark.parametrize("scenario", conformance.scenario_names())
def test_python_interface_passes(scenario):
    run = conformance.run(conformance.testee_command("feedline"), only=[scenario])
    [result] = run.report["scenarios"]
    assert [case for case in result["cases"] if case["verdict"] != "pass"] == []


def test_check_prints_only_the_report_when_piped(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    done = feedline_check("--only", "*/repeated-tail", env={**os.environ, "TMPDIR": str(scratch)})
    assert (done.returncode, done.stderr) == (0, "")
    assert "last-batch-padding/repeated-tail" in done.stdout
    assert "Cases: 3 pass" in done.stdout
    assert "Checking" not in done.stdout
    assert "\x1b" not in done.stdout
    assert list(scratch.iterdir()) == []


def test_full_runs_the_whole_grid():
    assert "Cases: 18 pass" in feedline_check("--full", "--only", "*/stop").stdout


def test_histories_are_kept_under_their_cases_names(tmp_path):
    assert feedline_check("--only", CASE, "--histories", tmp_path).returncode == 0
    header, *events = map(json.loads, (tmp_path / f"{CASE}.jsonl").read_text().splitlines())
    assert header["name"] == CASE
    ids = [batch["ids"] for event in events for batch in event.get("batches", [])]
    assert ids == 3 * [[0, 1, 2, 3], [4, 5, 6], [7, 8]]


def test_a_glob_that_matches_nothing_is_refused():
    done = feedline_check("--only", "$(no such)")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no scenario matches '$(no such)'" in done.stderr


def test_an_anomaly_exits_with_1_and_keeps_the_loaders_words_as_text(monkeypatch):
    error = {"outcome": "error", "type": "OSError", "message": "[/bold] \x1b[2J"}
    result = check_parrot(monkeypatch, json.dumps(error))
    assert result.exit_code == 1
    assert "unexpected-error: In epoch 0, step 0, loader 0 raised OSError" in result.output
    assert r"[/bold] \x1b[2J" in result.output
    assert f"feedline check --only {CASE}" in result.output


def test_rubbish_exits_with_2(monkeypatch):
    result = check_parrot(monkeypatch, "rubbish")
    assert result.exit_code == 2
    assert "1 inconclusive" in result.output


def test_a_testee_that_cannot_start_is_quoted():
    with pytest.raises(conformance.CouldNotRun, match="No module named 'no_such_loader'"):
        conformance.run([sys.executable, "-c", "import no_such_loader"], only=[CASE])


def test_the_dali_adapter_imports_nothing_of_the_engine(tmp_path):
    (tmp_path / "nvidia").mkdir()
    (tmp_path / "nvidia" / "__init__.py").touch()
    (tmp_path / "nvidia" / "dali.py").write_text(
        "import sys\n__version__ = str([name for name in sys.modules if name == 'feedline'])"
    )
    testee = ["env", f"PYTHONPATH={tmp_path}", *conformance.testee_command("dali")]
    report = conformance.run(testee, only=["*/pad-count"]).report
    assert (report["testee"], report["version"]) == ("dali", "[]")
    assert report["scenarios"][0]["verdict"] == "unsupported"
