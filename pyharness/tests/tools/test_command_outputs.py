"""Commands lose nothing, pass only what they have judged, and print the user's words as text."""

import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from feedline._tools.cli import main
from feedline._tools.gate import baseline
from feedline._tools.gate.baseline import Method

FIXTURES = Path(__file__).parents[3] / "fixtures"
MINE = """
import feedline, os
from feedline import fn

LABELS = "labels.json"

def loader(**_):
    return [[1, 2], [3, 4]]

@feedline.pipeline_def(batch_size=1)
def pictures(folder="train"):
    return fn.decoders.image(fn.readers.file(file_root=folder)[0])

def net():
    import torch
    return torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())

def shouts():
    print(os.environ["ODD"], flush=True)
    raise ValueError(os.environ["ODD"])
"""
#: Markup to Rich, an emoji to it too, and an escape to a terminal.
ODD = "[red]:smile:\x1b[2J"
SHOWN = "[red]:smile:\\x1b[2J"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))
    for folder in "train/a", "shards":
        os.makedirs(folder)
    for name in "a.jpg", "b.png":
        Image.new("RGB", (8, 8)).save(f"train/a/{name}")
    texts = {
        "mine.py": MINE,
        "helper.py": "pass",
        "list.txt": "train/a/a.jpg 0\n",
        "labels.json": "[0]",
        "coco.json": "{}",
        "expected.toml": "version = 1",
        "weights.pt": "weights",
        "shards/0.json": "[1]",
        "empty.jpg": "",
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    shutil.copy(FIXTURES / "models-v1.json", "record.json")
    shutil.copytree(FIXTURES / "histories/v1-recorded", "kept")
    min(Path("kept").iterdir()).rename("kept/job.rank0.jsonl")


def contents():
    files = (path for path in Path().rglob("*") if "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


def feedline(line, **options):
    command = [sys.executable, "-m", "feedline", *shlex.split(line)]
    return subprocess.run(command, capture_output=True, **options)


@pytest.fixture
def refusal(monkeypatch, capsys):
    def run(line):
        before = contents()
        monkeypatch.setattr(sys, "argv", ["feedline", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        output, errors = capsys.readouterr()
        assert (ending.value.code, output, errors.count("\n")) == (2, "", 1)
        assert contents() == before
        return errors

    return run


#: By a command line that lacks only its output: the files that it may read.
INPUTS = {
    "check mine.py:Adapter --expect expected.toml --json": "mine.py expected.toml helper.py",
    "audit mine.py:loader --epoch-hook helper.py:f --html": "mine.py helper.py labels.json",
    "audit mine.py:loader root=shards lists=[\\'list.txt\\'] --json": "shards/0.json list.txt",
    "verify kept --junit": "kept/job.rank0.jsonl",
    "preview mine.py:pictures -o": "mine.py list.txt train/a/a.jpg train/a/b.png",
    "scan list.txt --json": "list.txt train/a/a.jpg empty.jpg",
    "scan list.txt --clean-list": "list.txt train/a/b.png",
    "scan coco.json --json": "coco.json",
    "models mine.py:net --weights weights.pt --data list.txt --json": "mine.py weights.pt list.txt",
    "models resnet18 --data train --gate record.json --markdown": "record.json train/a/a.jpg",
    "bench rn50 train --json": "train/a/a.jpg",
    "bench ssd train coco.json --json": "coco.json train/a/a.jpg",
    "bench gate mine.py:pictures --record --baseline": "mine.py train/a/a.jpg",
}


@pytest.mark.parametrize("spelling", ["roundabout", "link", "hard link"])
@pytest.mark.parametrize(
    ("line", "name"), [(line, name) for line, names in INPUTS.items() for name in names.split()]
)
def test_an_output_that_names_an_input_is_refused(refusal, line, name, spelling):
    output = f"train/../{name}" if spelling == "roundabout" else f"other{Path(name).suffix}"
    if spelling == "link":
        os.symlink(name, output := "other")
    elif spelling == "hard link":
        os.link(name, output)
    assert f"cannot write {output} (" in refusal(f"{line} {output}")


@pytest.mark.parametrize("name", ["list.txt", "record.json"])
def test_a_baseline_replaces_nothing_but_a_baseline(refusal, name):
    assert "not a baseline" in refusal(f"bench gate mine.py:pictures --record --baseline {name}")


@pytest.mark.parametrize(
    "line",
    [
        "check --json out --html ./out",
        "check --json out --junit link",
        "verify kept --json labels.json --junit twin",
        "scan train --json out --clean-list link",
        "models resnet18 --json out --markdown link",
        "check --histories out --json link",
        "check --histories out/in --json out",
        "audit mine.py:loader --histories kept --json kept/audit.rank0.jsonl",
        "bench transport --sample-bytes 1,2 --json out",
    ],
)
def test_two_outputs_in_one_place_are_refused(refusal, line):
    for name in "link", "out-1", "out-2":
        os.symlink("out", name)
    os.link("labels.json", "twin")
    assert "would go there" in refusal(line)


WRITERS = [
    "verify kept --json",
    "verify kept --junit",
    "verify kept --html",
    "preview mine.py:pictures -o",
    "scan train --json",
    "scan train --clean-list",
    pytest.param("models mine.py:net --no-timing --json", marks=pytest.mark.full),
]


@pytest.mark.parametrize("line", WRITERS)
def test_an_output_is_old_or_new_and_whole(line):
    os.symlink("old.png" if line.endswith("-o") else "old", "link")
    (old := Path("link").resolve()).write_bytes(b"old")
    old.chmod(0o640)
    # The disk fills as the draft is begun, and so after any scratch files.
    fills = (
        "import resource, sys; from feedline._tools.cli import main\n"
        "def hook(event, arguments):\n"
        "  if event == 'open' and str(arguments[0]).endswith('.partial') and rehearsed.pop():\n"
        f"    resource.setrlimit({resource.RLIMIT_FSIZE}, (10, 10))\n"
        "rehearsed = [True, False]; sys.addaudithook(hook); main()"
    )
    before = contents()
    done = subprocess.run([sys.executable, "-c", fills, *line.split(), "link"], capture_output=True)
    assert (done.returncode, contents()) == (2, before)
    assert b"cannot write link (File too large)" in done.stderr

    feedline(f"{line} link")
    assert Path("link").is_symlink()
    assert (old.stat().st_size > 10, old.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    "line",
    [
        "preview mine.py:pictures folder=train -o train/preview.png",
        "audit mine.py:loader root=. --ranks 1 --json a --junit b --html c --histories kept",
        "scan . --json report --clean-list clean.txt",
    ],
)
def test_a_command_may_replace_its_own_outputs_among_its_inputs(line):
    os.mkdir("BMW")  # The clean list will start as a BMP file does.
    Image.new("RGB", (9, 9)).save("BMW/a.jpg")
    assert [feedline(line).stderr for _ in range(2)] == [b"", b""]


def test_outputs_can_go_to_standard_output():
    picture = feedline("preview mine.py:pictures -o /dev/stdout").stdout
    assert (picture[:4], picture[-8:-4]) == (b"\x89PNG", b"IEND")
    printed = feedline("scan train --json /dev/stdout --clean-list /dev/stdout").stdout.decode()
    assert '"verdict": "pass"' in printed
    assert f"{Path('train/a/a.jpg').resolve()} 0\n" in printed


def test_a_clean_list_behind_a_link_reads_by_either_name():
    os.symlink("../elsewhere.txt", "train/clean.txt")
    assert feedline("scan train --clean-list train/clean.txt").returncode == 0
    for name in "train/clean.txt", "elsewhere.txt":
        assert feedline(f"scan {name}").returncode == 0


def test_histories_give_way_only_to_new_ones():
    feedline("audit mine.py:loader --ranks 2 --histories out --json out/report.json")
    assert json.loads(Path("out/report.json").read_text())["extent"]["ranks"] == 2
    before = contents()
    assert feedline("audit mine.py:absent --ranks 1 --histories out").returncode == 2
    assert contents() == before
    feedline("audit mine.py:loader --ranks 1 --histories out")
    assert sorted(os.listdir("out")) == ["audit.rank0.jsonl", "report.json"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check --only layouts --only nothing", "no scenario matches 'nothing'"),
        ("check bare.py:Bare --only layouts/ragged --junit out", "Nothing was checked"),
        ("verify blank", "Too little could be judged"),
        ("bench gate mine.py:pictures --baseline other.json", "Only the baseline or only this run"),
        ("bench gate mine.py:pictures --baseline none.json", "holds no measurement"),
    ],
)
def test_a_gate_that_compared_nothing_does_not_pass(line, words):
    os.mkdir("blank")
    Path("blank/job.rank0.jsonl").touch()
    Path("bare.py").write_text(
        "from feedline.testees import Adapter\nclass Bare(Adapter):\n  def batches(self, _): ..."
    )
    timed = baseline.read(FIXTURES / "gate-baseline-v1.json")[Method.TIME]
    baseline.write({Method.TIME: timed}, Path("other.json"))
    stored = json.loads(Path("other.json").read_text())
    stored["time"]["cases"] = {}
    Path("none.json").write_text(json.dumps(stored))
    done = feedline(line, text=True)
    assert done.returncode == 2
    assert words in done.stdout + done.stderr
    assert "--junit" not in line or 'errors="1"' in Path("out").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "audit '{}.py:loader' --ranks 1",
        "audit mine.py:shouts --ranks 1",
        "check '{}.py:Adapter' --only layouts/ragged",
        "verify '{}'",
        "preview mine.py:pictures -o '{}.png'",
        "preview mine.py:noisy",
        "scan train --clean-list '{}.txt'",
        "models '{}.py:net' --no-timing --gate record.json",
        "bench gate mine.py:shouts --record --only time",
        "scan train '{}'",
    ],
)
def test_the_users_words_reach_the_terminal_as_text(line):
    shutil.copy("mine.py", f"{ODD}.py")
    shutil.copytree("kept", ODD)
    with open("mine.py", "a") as script:
        script.write("def noisy(): raise ValueError(os.environ['ODD'])")
    done = feedline(line.format(ODD), text=True, env=os.environ | {"ODD": ODD})
    assert SHOWN in done.stdout + done.stderr
    assert "\x1b" not in done.stdout + done.stderr
