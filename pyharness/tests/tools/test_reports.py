"""Reports in the terminal, JSON, JUnit XML and HTML, and their exit status."""

import dataclasses
import io
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typer
from rich.console import Console

from feedline._tools.cli.inputs import Inputs
from feedline._tools.cli.reporting import Reporter
from feedline._tools.common.errors import CommandError
from feedline._tools.reports import Audit, Check, Expectation, Loader, as_text, terminal
from feedline._tools.reports.advice import ADVICE, NOTE_ADVICE
from feedline._tools.reports.json_file import as_json
from feedline._tools.reports.junit import as_junit
from feedline._tools.reports.page import as_html

ROOT = Path(__file__).parents[3]
HOSTILE = '</pre><script>"x" & [bold]:smile: {{ 7 }} ]]> \x1b[2J\x00\x9b\u202e \udcff é'
ANOMALY = {
    "kind": "epoch-bleed",
    "sentence": "In epoch 1, step 1, loader 0 gave sample 1 again.",
    "witness": {"line": 8, "loader": 0, "epoch": 1, "step": 1, "ids": [1]},
}
NOTE = {**ANOMALY, "kind": "padding-counted", "sentence": "The sampler added a row."}
RESULTS = {
    "pass": {},
    "unsupported": {"reason": "it does not declare workers"},
    "inconclusive": {"reason": "line 3: the history is cut off", "output": "Killed\n"},
    "fail": {"anomalies": [ANOMALY]},
}
BROKEN, CHOSEN = Expectation("It reads on."), Expectation("Its guide says so.", documented=True)


def loader(*verdicts, expected=None, name="mine", scenario="family/scenario"):
    """Its cases are named 0, 1 and so on."""
    cases = [{"name": str(n), "verdict": v, **RESULTS[v]} for n, v in enumerate(verdicts)]
    scenarios = [{"name": scenario, "summary": "All is well", "seconds": 0.5, "cases": cases}]
    return Loader.from_runner(
        {"testee": name, "version": "1.0", "scenarios": scenarios},
        command=lambda case: ["feedline", "check", name, "--only", case],
        expected=expected,
    )


CHECK = Check(
    [
        loader(
            *("pass", "unsupported", "inconclusive", "fail", "fail", "fail", "pass"),
            expected={"4": BROKEN, "5": CHOSEN, "6": BROKEN},
        ),
        Loader("absent", problem="No module named 'absent'"),
    ]
)
AUDIT = Audit(
    "my train.py:make",
    command=["feedline", "audit", "my train.py:make", "--ranks", "2"],
    anomalies=[ANOMALY],
    unjudged=["Whether samples are lost; give --size."],
    extent={"ranks": 2, "epochs": 3},
)


def hostile_reports():
    anomaly = {**ANOMALY, "sentence": HOSTILE}
    named = loader("fail", name=HOSTILE, scenario=HOSTILE, expected={"0": Expectation(HOSTILE)})
    return [
        Check([named, Loader(HOSTILE, HOSTILE, problem=HOSTILE)]),
        Audit(HOSTILE, [HOSTILE], [anomaly], [HOSTILE], HOSTILE, output=HOSTILE),
        Audit("a", notes=[anomaly]),
    ]


def on_terminal(report, width):
    console = Console(file=io.StringIO(), width=width, force_terminal=True, color_system=None)
    terminal.show(report, console)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (Check([loader("pass", "unsupported")]), 0),
        (Check([loader("fail", "fail", expected={"0": BROKEN, "1": CHOSEN})]), 0),
        (Check([loader("unsupported", "pass", expected={"0": BROKEN})]), 0),
        (Check([loader("unsupported"), loader("pass")]), 0),
        (Check([loader("unsupported"), loader("unsupported")]), 2),
        (Check([loader("fail", "fail", expected={"0": BROKEN})]), 1),
        (Check([loader("pass", expected={"0": BROKEN})]), 1),
        (Check([loader("inconclusive"), loader("fail")]), 1),
        (Check([loader("pass", "inconclusive", expected={"1": BROKEN})]), 2),
        (Check([loader("pass"), Loader("absent", problem="no module")]), 2),
        (Audit("a", notes=[NOTE]), 0),
        (Audit("a", notes=[NOTE], inconclusive="rank 1 died"), 2),
        (Audit("a", unjudged=["Order."]), 0),
        (Audit("a", anomalies=[ANOMALY], inconclusive="rank 1 died"), 1),
        (Audit("a", inconclusive="rank 1 died"), 2),
    ],
)
def test_exit_status(report, status, tmp_path):
    files = [tmp_path / name for name in ("json", "xml", "html")]
    with pytest.raises(typer.Exit) as ended:
        Reporter(*files, Inputs()).finish(report)
    assert ended.value.exit_code == status
    assert [file.read_text()[:2] for file in files] == ["{\n", "<?", "<!"]


@pytest.mark.parametrize(
    ("report", "name", "added"),
    [
        (CHECK, "check-v1", {}),
        (AUDIT, "audit-v1", {"notes": []}),
        (dataclasses.replace(AUDIT, notes=[NOTE]), "audit-v1-notes", {}),
    ],
)
def test_json_is_as_recorded(report, name, added):
    written = json.loads(as_json(report))
    sample = json.loads((ROOT / f"fixtures/reports/{name}.json").read_text())
    assert written == {**sample, **added, "feedline": written["feedline"]}


def test_a_kind_that_several_loaders_have_is_explained_once():
    text = as_text(Audit("a", anomalies=[ANOMALY, {**ANOMALY, "sentence": "So did another."}]))
    advice = ADVICE[ANOMALY["kind"]]
    assert [text.count(words) for words in (advice.headline, advice.fix)] == [1, 1]
    assert text.index(ANOMALY["sentence"]) < text.index("So did another.") < text.index(advice.fix)


def test_a_note_is_in_every_format_and_fails_nothing():
    report = Audit("a", notes=[NOTE])
    line = "Note: padding-counted: The sampler added a row."
    assert as_text(report) == f"{line}\na: pass. Found 0 anomalies and 1 note.\n"
    assert json.loads(as_json(report))["notes"] == [NOTE]
    [case] = ElementTree.fromstring(as_junit(report)).iter("testcase")
    assert [(child.tag, child.text) for child in case] == [("system-out", line)]
    assert NOTE["sentence"] in as_html(report)
    assert "Notes" not in as_html(AUDIT)


def test_the_page_says_when_nothing_was_checked():
    assert "Nothing was checked" in as_html(Check([loader("unsupported")]))
    assert "Nothing was checked" not in as_html(CHECK)


def test_junit_counts_only_a_pass_as_one():
    root = ElementTree.fromstring(as_junit(CHECK))
    outcomes = [[child.tag for child in case] for case in root.iter("testcase")]
    tags = ["skipped", "error", "failure", "skipped", "skipped", "failure", "error"]
    assert outcomes == [[], *([tag] for tag in tags)]
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("8223")
    assert "feedline check mine --only 3" in root.find(".//failure").text


def test_junit_of_an_audit_skips_what_was_not_judged():
    root = ElementTree.fromstring(as_junit(AUDIT))
    assert root.find(".//failure").get("message") == "epoch-bleed"
    assert root.find(".//skipped").get("message") == AUDIT.unjudged[0]


def test_the_terminal_explains_each_sort_of_failure_once():
    text = as_text(Check([loader("fail", "fail", "fail", "pass", expected={"0": BROKEN})]))
    assert "fail 2/4" in text
    assert re.findall("Reproduce: .* --only (.)", text) == ["1", "0"]
    assert BROKEN.reason in text
    assert text.count(ADVICE["epoch-bleed"].fix) == 1


def test_a_narrow_terminal_gets_symbols_and_whole_names():
    scenario = "exception-propagation/after-good-batches"
    check = Check([loader("fail", name=f"loader{n}", scenario=scenario) for n in range(4)])
    assert re.search(f"{scenario}( +✕){{4}}", on_terminal(check, 80))
    assert re.search(f"{scenario}( +fail 1/1){{4}}", on_terminal(check, 120))


def test_the_command_survives_a_shell():
    command = re.search("Reproduce: (.*)", on_terminal(AUDIT, 30))[1]
    assert shlex.split(command) == AUDIT.command


@pytest.mark.parametrize("report", hostile_reports(), ids=["check", "audit", "note"])
def test_hostile_text_stays_text(report):
    shown = r'</pre><script>"x" & [bold]:smile: {{ 7 }} ]]> \x1b[2J\x00\x9b\u202e \udcff é'
    page, text = as_html(report), on_terminal(report, 80)
    assert shown in text
    assert shown in "".join(ElementTree.fromstring(as_junit(report).encode()).itertext())
    assert "<script" not in page
    assert "&lt;/pre&gt;&lt;script&gt;&#34;x&#34; &amp; [bold]:smile: {{ 7 }}" in page
    assert not re.search("[\x00\x1b\x9b\u202e\udcff]", page + text)
    assert json.dumps(HOSTILE.replace("\udcff", "?")) in json.dumps(
        json.loads(as_json(report).encode())
    )


def test_the_page_needs_nothing_else_and_its_links_lead_somewhere():
    page = as_html(Check([*CHECK.loaders, loader("fail", scenario="other/scenario")]))
    links = re.findall(r'(?:href="|src="|url\(|@import)([^")]*)', page)
    assert len(links) == 3
    assert set(links) <= {f"#{name}" for name in re.findall(' id="(.*?)"', page)}


def test_every_kind_that_the_checker_raises_has_advice():
    sources = "".join(file.read_text() for file in (ROOT / "conformance/checker").iterdir())
    kinds = set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', sources))
    assert kinds == {*ADVICE, *NOTE_ADVICE}


def test_the_page_gives_the_cause_and_the_fix():
    page = as_html(replace(AUDIT, anomalies=[{**ANOMALY, "kind": "frozen-shuffle"}]))
    assert "The epoch never reaches" in page
    assert "<code>sampler.set_epoch(epoch)</code>" in page


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("nowhere/a", "No such file"),
        (".", "Is a directory"),
        ("old/a", "Not a directory"),
        ("old", "two reports"),
        ("a" * 300, "too long"),
    ],
)
def test_a_file_that_cannot_be_written_is_refused_at_once(name, why, tmp_path):
    (tmp_path / "old").write_text("an earlier report")
    with pytest.raises(CommandError, match=f"cannot write .*{why}"):
        Reporter(tmp_path / "new", tmp_path / "old", tmp_path / name, Inputs())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["an earlier report"]


def test_a_full_disk_is_named():
    with pytest.raises(CommandError, match=r"/dev/full \(No space left"):
        Reporter(Path("/dev/full"), None, None, Inputs()).finish(AUDIT)
