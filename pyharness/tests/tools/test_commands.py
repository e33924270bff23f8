"""What all commands have in common: help, refusals and progress."""

import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer
from PIL import Image

from feedline._tools.cli import app, main
from feedline._tools.common import targets
from feedline._tools.common.errors import CommandError

FEEDLINE = [sys.executable, "-m", "feedline"]
#: Markup to Rich, an escape to a terminal, and two words to a shell.
ODD = "[red]mý \x1b[2J"
SHOWN = "[red]mý \\x1b[2J"


def commands(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        else:
            yield " ".join([*words, name]), command


COMMANDS = dict(commands(typer.main.get_command(app)))


@pytest.fixture
def feedline(tmp_path, monkeypatch, capsys):
    """Runs in this process, so only for what ends before any of the user's code is imported."""
    (tmp_path / "mine.py").write_text("def make(): return [[1, 2]]")
    (tmp_path / "train/class").mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(tmp_path / "train/class/a.jpg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["feedline", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(feedline, name):
    status, output, errors = feedline(f"{name} --help")
    assert (status, errors, "\x1b" in output, "\b" in output) == (0, "", False, False)
    examples = [line for line in output.splitlines() if line.startswith(f"    feedline {name}")]
    assert examples
    for example in examples:
        COMMANDS[name].make_context(name, shlex.split(example)[1 + len(name.split()) :])


@pytest.mark.parametrize("group", ["", "bench"])
def test_no_summary_is_cut_off(feedline, group):
    assert "..." not in feedline(f"{group} --help")[1].partition("Commands:")[2]


MISSING = {
    "check": ["'{}.py:A'", "--expect '{}'", "--json '{}/a'", "--histories 'mine.py/{}'"],
    "run": ["'{}.py'"],
    "audit": ["'{}.py:f'", "mine.py:make --html '{}/a'", "mine.py:make --histories 'mine.py/{}'"],
    "watch": ["'{}.py'", "--json '{}/a' mine.py", "--weights '{}' mine.py"],
    "verify": ["'{}'", "train --junit '{}/a'"],
    "preview": ["mine.py:make -o '{}/a'"],
    "scan": ["'{}'", "train --json '{}/a'", "train --clean-list '{}/a'"],
    "models": ["resnet18 --data '{}'", "resnet18 --markdown '{}/a'"],
    "bench rn50": ["'{}'", "--json '{}/a'", "--python '{}'"],
    "bench ssd": ["'{}'", "--json '{}/a'"],
    "bench transport": ["--json '{}/a'"],
    "bench gate": ["'{}.py:f'", "mine.py:make --record --baseline '{}/a'"],
}


# A command with no row there gets the path as its only argument.
@pytest.mark.parametrize(
    "line", [f"{name} {rest}" for name in COMMANDS for rest in MISSING.get(name, ["'{}'"])]
)
def test_a_bad_path_is_named_in_one_line_before_any_work(feedline, line):
    status, output, errors = feedline(line.format(ODD))
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert SHOWN in errors


@pytest.mark.parametrize("line", ["verify", "scan", "models resnet18 --data", "bench rn50"])
def test_an_empty_folder_is_named_in_one_line_before_any_work(feedline, line):
    os.mkdir(ODD)
    status, output, errors = feedline(f"{line} '{ODD}'")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert SHOWN in errors


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def maker(): pass", "has no function 'make'; did you mean maker?"),
        ("from os import getcwd\ndef train(): pass", "has no function 'make'; it has train"),
        ("make = 1", "is of type int; name a function"),
        ("x = [", "was never closed (faulty.py, line 1)"),
        ("import json\ndef make():\n  json.loads('')", "(char 0) (faulty.py, line 3)"),
        ("import nowhere", f"(faulty.py, line 1); install it for {sys.executable}"),
        ("raise SystemExit", "exits when it is imported; put"),
    ],
)
def test_a_fault_in_the_users_code_is_one_sentence(tmp_path, monkeypatch, source, words):
    (tmp_path / "faulty.py").write_text(source)
    for name in ("path", "argv"):
        monkeypatch.setattr(sys, name, list(getattr(sys, name)))
    monkeypatch.setitem(sys.modules, "faulty", None)
    with pytest.raises((CommandError, SyntaxError, ValueError, ImportError)) as caught:
        targets.Target.parse(f"{tmp_path}/faulty.py:make").load()()
    assert words in targets.explain("it", caught.value)


@pytest.mark.parametrize("line", ["preview", "audit --ranks 1", "bench gate --record --only time"])
def test_an_exception_shows_the_users_line_and_none_of_ours(tmp_path, line):
    (tmp_path / "mine.py").write_text("def make():\n  raise KeyError('root')")
    command = [*FEEDLINE, *line.split(), "mine.py:make"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "raised KeyError: 'root' (mine.py, line 2)" in done.stdout + done.stderr
    assert str(Path(targets.__file__).parents[2]) not in done.stdout + done.stderr


def test_an_audit_counts_its_steps_on_a_terminal(tmp_path):
    (tmp_path / "mine.py").write_text("loader = [[1], [2], [3]]")
    screen, terminal = pty.openpty()
    command = [*FEEDLINE, "audit", "mine.py:loader", "--ranks=1"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # How a terminal ends.
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert b"6/6" in shown
