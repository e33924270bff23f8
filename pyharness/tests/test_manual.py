"""The manual's examples run, its commands exist and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from feedline._engine import native
from feedline._tools.cli import app

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
CONTRIBUTING = ROOT / "docs/contributing.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)

# The conformance tests run these pages' scripts.
RUN_ELSEWHERE = {"checking.md", "reproductions.md"}
# What a page's fragments take for granted.
CONTEXT = {"auditing.md": "import feedline; from loader import *\n"}


def name_of(page):
    return page.name


def blocks(page, *languages):
    return [block for block in BLOCK.findall(page.read_text()) if block[0] in languages]


def example(name):
    """The contributing page's block that starts with this file name in a comment."""
    split = (text.split("\n", 1) for _, text in blocks(CONTRIBUTING, "cpp", "python"))
    [source] = [source for heading, source in split if heading.endswith(f" {name}")]
    return source


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "1000", "GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def assert_shows(output, shown):
    """Each line shown was printed, in that order. Three dots stand for anything."""
    printed = iter(output.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert any(re.fullmatch(pattern, each) for each in printed), f"no {line!r} in:\n{output}"


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if blocks(page, "python", "console") and page.name not in RUN_ELSEWHERE
    ],
    ids=name_of,
)
def test_examples_run(page, tmp_path):
    """A block headed `# name.py` is a file for those after it. Any other is run."""
    photographs = native.path("bin/feedline-photographs")
    subprocess.run([photographs, tmp_path / "train", "--count", "41"], check=True)
    subprocess.run([photographs, tmp_path / "coco", "--count", "8", "--coco"], check=True)
    for language, text in blocks(page, "python", "console"):
        if language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                done = run(shlex.split(command), tmp_path)
                assert_shows(done.stdout + done.stderr, shown)
                assert done.returncode == (1 if ": fail" in shown else 0), done.stderr
        elif named := re.match(r"# (\w+\.py)\n", text):
            (tmp_path / named[1]).write_text(text)
        else:
            (tmp_path / "example.py").write_text(CONTEXT.get(page.name, "") + text)
            done = run([sys.executable, "example.py"], tmp_path)
            assert done.returncode == 0, done.stderr
            for printed in re.findall(r"# Prints: (.*)", text):
                assert_shows(done.stdout, printed)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_and_their_options_exist(page):
    scripts = "".join(text for _, text in blocks(page, "sh", "console"))
    lines = re.findall(r"^(?:\$ )?feedline (.*)", scripts, re.M)
    for line in lines + re.findall(r"`feedline ([^`]*)`", prose(page)):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in each.opts + each.secondary_opts}
        given = {word.split("=")[0] for word in words if word.startswith("-")} - {"--help"}
        assert command.name in ("run", "watch") or given <= known, line  # Theirs are a job's.


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_opens_with_two_commands_that_set_themselves_up():
    first_block = BLOCK.findall(README.read_text())[0][1]
    commands = [shlex.split(line, comments=True) for line in first_block.splitlines()]
    assert commands == [["ci/demo"], ["ci/test"]]
    for (script,) in commands:
        assert os.access(ROOT / script, os.X_OK)
        assert re.search(r"^\S*ci/setup\b", (ROOT / script).read_text(), re.M)


def test_the_readme_lists_every_page():
    table = README.read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in table] == []


def test_quoted_sources_are_the_real_ones():
    for name in ("core/operators/cast.cc", "conformance/scenarios/permutation_coverage.cc"):
        assert (ROOT / name).read_text() == example(name), f"copy {name} into {CONTRIBUTING} again"


def test_the_example_reader_compiles():
    command = ["c++", "-std=c++20", "-fsyntax-only", "-Icore", "-Icore/include", "-xc++", "-"]
    source = example("core/readers/bytes_reader.cc")
    subprocess.run(command, cwd=ROOT, input=source, text=True, check=True)


def test_the_example_command_works(tmp_path, capsys):
    module = {}
    exec(example("pyharness/feedline/_tools/cli/commands/classes.py"), module)
    command = typer.Typer()
    command.command()(module["classes"])
    (tmp_path / "cat").mkdir()
    command([str(tmp_path)], standalone_mode=False)
    assert capsys.readouterr().out == "cat\n"
