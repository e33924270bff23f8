"""The scenarios against the Python interface, and the command that shows them."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from feedline._tools.check import known_failures, runner, testee
from feedline._tools.common.errors import CommandError

ROOT = Path(__file__).parents[3]
CASE = "cycle-modes/raise/source=iterable,N=9,B=4,D=1,Q=2"
RAISES = "exception-propagation/error/source=sample,W=0,B=15"

ADAPTERS = """
import os
from feedline.testees import Adapter

class Plain(Adapter):
    def batches(self, epoch):
        size = self.workload.batch_size
        for first in range(0, len(self.workload) - size + 1, size):
            yield list(zip(*(self.workload[i] for i in range(first, first + size))))

class Swallows(Plain):
    def batches(self, epoch):
        try:
            yield from super().batches(epoch)
        except Exception:
            pass

class Shouts(Plain):
    def batches(self, epoch):
        raise OSError("[/bold] \\x1b[2J")

class Babbles(Plain):
    def batches(self, epoch):
        os.write(3, b"rubbish\\n")
        return []

class Idle(Adapter):
    pass
"""


@pytest.fixture
def check(tmp_path):
    """Runs the command in a folder that has ADAPTERS, in a file with an awkward name."""
    (tmp_path / "mes données.py").write_text(ADAPTERS)

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "feedline", "check", *arguments]
        environment = {**os.environ, "COLUMNS": "200", **environment}
        return subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env=environment
        )

    return run


def cases_of(report):
    return [case for scenario in report["scenarios"] for case in scenario["cases"]]


def listing(kinds, case=RAISES):
    entry = '[[failure]]\nkind = "{}"\ndocumented = false\nreason = "Known."\ncases = ["{}"]\n'
    return "version = 1\n" + "".join(entry.format(kind, case) for kind in kinds)


@pytest.mark.parametrize("family", sorted({name.split("/")[0] for name in runner.scenario_names()}))
def test_python_interface_passes(family):
    cases = cases_of(runner.run(testee.command("feedline"), only=[family]))
    assert [case for case in cases if case["verdict"] != "pass"] == []


def test_check_prints_only_the_report_when_piped(check, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    done = check("--only", "*/repeated-tail", TMPDIR=str(scratch))
    assert (done.returncode, done.stderr) == (0, "")
    assert "repeated-tail" in done.stdout
    assert "3 pass" in done.stdout
    assert "Checking" not in done.stdout
    assert "\x1b" not in done.stdout
    assert list(scratch.iterdir()) == []


def test_full_runs_the_whole_grid(check):
    assert "18 pass" in check("--full", "--only", "*/stop").stdout


def test_histories_are_kept_under_their_cases_names(check, tmp_path):
    assert check("--only", CASE, "--histories", tmp_path).returncode == 0
    header, *events = map(json.loads, (tmp_path / f"{CASE}.jsonl").read_text().splitlines())
    assert header["name"] == CASE
    ids = [batch["ids"] for event in events for batch in event.get("batches", [])]
    assert ids == 3 * [[0, 1, 2, 3], [4, 5, 6], [7, 8]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only", "$(no such)"], "no scenario matches '$(no such)'"),
        (["pytorch"], "there is no loader 'pytorch'; use feedline, feedline-dataloader, dali,"),
        (["gone.py:Plain"], "there is no file gone.py"),
        (["mes données.py:Gone"], "no subclass of feedline.testees.Adapter named Gone"),
        (["mes données.py:Idle"], "needs the method batches"),
        (["dali", "--python", "no-such-python"], "--python no-such-python is not a program"),
        (["dali"], "give --python an interpreter that has it"),
        (["dali", "torch", "--expect", "x"], "--expect describes one loader"),
        (["--expect", "gone.toml"], "cannot read gone.toml"),
    ],
)
def test_what_cannot_run_exits_with_2_and_says_why(check, arguments, words):
    done = check(*arguments, "--only", CASE)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_an_anomaly_exits_with_1_and_prints_a_command_that_repeats_it(check):
    done = check("mes données.py:Shouts", "--only", "exception-propagation/error")
    assert done.returncode == 1
    assert r"[/bold] \x1b[2J" in done.stdout
    again = check(*shlex.split(re.search("feedline check (.*)", done.stdout)[1]))
    assert again.returncode == 1
    assert "1 fail" in again.stdout


def test_rubbish_exits_with_2(check):
    done = check("mes données.py:Babbles", "--only", RAISES)
    assert done.returncode == 2
    assert "1 inconclusive" in done.stdout


def test_a_loader_that_cannot_start_does_not_cost_the_others_their_reports(check, tmp_path):
    files = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html", "--histories", "kept"]
    done = check("dali", "mes données.py:Plain", "--only", RAISES, *files)
    assert done.returncode == 2
    assert "lacks the module nvidia" in done.stdout
    assert "1 pass" in done.stdout
    assert RAISES in json.dumps(json.loads((tmp_path / "r.json").read_text()))
    assert ElementTree.parse(tmp_path / "r.xml").find(".//testcase") is not None
    assert "Plain" in (tmp_path / "r.html").read_text()
    assert (tmp_path / "kept" / "mes données.py:Plain" / f"{RAISES}.jsonl").exists()


@pytest.mark.parametrize(
    ("adapter", "listed", "status", "words"),
    [
        ("Swallows", listing(["swallowed-error", "lost-in-flight"]), 0, "1 expected failure"),
        ("Swallows", listing(["early-error"]), 1, "1 fail"),
        ("Swallows", listing(["swallowed-error", "lost-in-flight"], RAISES[:-1]), 1, "1 fail"),
        ("Plain", listing(["swallowed-error"]), 1, "1 unexpected pass"),
    ],
    ids=["as listed", "in another way", "only a prefix listed", "unexpected pass"],
)
def test_a_list_excuses_just_what_it_names(check, tmp_path, adapter, listed, status, words):
    (tmp_path / "known.toml").write_text(listed, encoding="utf-8-sig", newline="\r\n")
    done = check(f"mes données.py:{adapter}", "--only", RAISES, "--expect", "known.toml")
    assert done.returncode == status
    assert words in done.stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "must start with version = 1"),
        (b"version = 2", "must start with version = 1"),
        (b"version = 1\n[[failure]\n", "line 2"),
        (b"version = 1\n[[failures]]\n", "may hold only"),
        (listing(["a"]).replace("false", '"no"').encode(), "failure 1 of"),
        (listing(["a"]).encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_malformed_list_is_refused(tmp_path, content, words):
    (tmp_path / "known.toml").write_bytes(content)
    with pytest.raises(CommandError, match=words):
        known_failures.read(tmp_path / "known.toml")


def test_a_list_of_version_1_still_opens():
    [failure] = known_failures.read(ROOT / "fixtures" / "expected-failures-v1.toml")
    assert (failure.kind, failure.documented, failure.cases) == ("early-error", False, [RAISES])


def test_the_shipped_lists_name_cases_that_run_by_default():
    hello = json.dumps({"protocol": 1, "name": "supports nothing"})
    idle = ["sh", "-c", f"echo '{hello}' >&3; cat <&3"]
    names = {case["name"] for case in cases_of(runner.run(idle))}
    for peer in testee.PEERS:
        for failure in known_failures.read(known_failures.shipped_for(peer)):
            assert set(failure.cases) - names == set(), peer


@pytest.mark.parametrize(
    ("scenario", "kind"),
    [
        ("last-batch-padding/dropped-padding", "epoch-bleed"),
        ("last-batch-padding/unpadded-size", "padding-counted"),
        ("defaults/exact", "epoch-bleed"),
        ("defaults/unsized", "endless-epoch"),
        ("defaults/source-tail", "dropped-tail"),
        ("defaults/peek", "stale-iterator"),
        ("pairs/unequal-readers", "bad-input-accepted"),
        ("batches/recycled-array", "buffer-reuse"),
        ("random-draws/source-distinct", "cloned-rng"),
        ("exception-propagation/error", "early-error"),
        ("batches/one-array", "unexpected-error"),
        ("batches/two-sources", "field-mismatch"),
        ("shuffling/with-checkpoints", "unrepeatable-run"),
    ],
)
def test_dalis_list_holds_the_suite_to_the_faults_that_it_must_find(scenario, kind):
    failures = known_failures.read(known_failures.shipped_for("dali"))
    cases = [case for failure in failures if failure.kind == kind for case in failure.cases]
    assert any(case.startswith(scenario) for case in cases)


@pytest.mark.parametrize(
    ("source", "words"),
    [("x = 1\n1 / 0\n", "ZeroDivisionError: division by zero (line 2)"), ("def (\n", "line 1")],
)
def test_an_adapter_that_cannot_be_imported_gets_no_traceback(check, tmp_path, source, words):
    (tmp_path / "broken.py").write_text(source)
    done = check("broken.py:Broken", "--only", CASE)
    shown = " ".join((done.stdout + done.stderr).split())
    assert done.returncode == 2
    assert words in shown
    assert "Traceback" not in shown


def test_adapters_import_nothing_of_the_engine(tmp_path):
    (tmp_path / "spy.py").write_text(
        "import sys\nfrom feedline.testees import Adapter\nimport feedline_testees._dali_api\n"
        "class Spy(Adapter):\n"
        "    version = [name for name in sys.modules if name.startswith('feedline._')]\n"
        "    def batches(self, epoch): ...\n"
    )
    report = runner.run(testee.command(f"{tmp_path}/spy.py:Spy"), only=[CASE])
    assert (report["testee"], report["version"]) == ("Spy", "[]")


def test_an_adapter_is_asked_about_default_arguments_only_if_it_says_so(tmp_path):
    keeps_tail = """
class Whole(Plain):
    features = "defaults"

    def batches(self, epoch):
        samples, size = list(self.workload), self.workload.batch_size
        return (list(zip(*samples[i : i + size])) for i in range(0, len(samples), size))

class Drops(Plain):
    features = "defaults"
"""
    (tmp_path / "mine.py").write_text(ADAPTERS + keeps_tail)
    verdicts = {}
    for name in ("Plain", "Whole", "Drops"):
        command = testee.command(f"{tmp_path}/mine.py:{name}")
        [case] = cases_of(runner.run(command, only=["defaults/source-tail/by=source,W=0"]))
        verdicts[name] = case["verdict"]
    assert verdicts == {"Plain": "unsupported", "Whole": "pass", "Drops": "fail"}


def test_the_manuals_adapter_passes_and_finds_the_fault_that_it_suggests(check, tmp_path):
    page = (ROOT / "docs" / "checking.md").read_text().partition("## Writing an adapter")[2]
    loader, adapter = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    arguments = shlex.split(re.search(r"```sh\nfeedline check (.*)", page)[1])
    assert adapter.count("\n") < 60
    (tmp_path / "tiny_adapter.py").write_text(adapter)
    (tmp_path / "tiny.py").write_text(loader)
    done = check(*arguments)
    assert done.returncode == 0, done.stdout

    (tmp_path / "tiny.py").write_text(loader.replace("[self.seed, self.epoch]", "self.seed"))
    done = check(*arguments, "--only", "shuffling")
    assert done.returncode == 1
    assert "frozen-shuffle" in done.stdout
