"""The tables of real set-ups, on the releases that `ci/field` installs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from field_cases import BUGS, CORRECT, TRAINPARITY, WATCHED, Run
from field_runs import SETUPS, assert_names

from feedline._engine import native

pytestmark = pytest.mark.skipif(os.environ.get("FIELD") != "1", reason="ci/field runs it")

RELEASES = Path(__file__).parents[3] / ".field/site-packages"
#: These set-ups read files, which they write when they are run as scripts.
WRITERS = ("with_text_files.py", "with_litdata.py", "with_streaming.py", "with_webdataset.py")


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Gives the folder and the environment for a run. Each release reads what it wrote itself."""
    root, written = tmp_path_factory.mktemp("data"), set()

    def place(run):
        releases = [RELEASES / name for name in (run.release, "today") if name]
        assert all(release.is_dir() for release in releases), "ci/field installs the releases"
        folder = root / releases[0].name
        folder.mkdir(exist_ok=True)
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, releases)),
            "GLOO_SOCKET_IFNAME": "lo",
            "HF_DATASETS_OFFLINE": "1",
            "HF_HUB_OFFLINE": "1",
            "HF_HOME": str(folder),
            "LITDATA_DISABLE_VERSION_CHECK": "1",
            "OMP_NUM_THREADS": "1",
        }
        for writer in WRITERS:
            if writer in run.command and (folder, writer) not in written:
                command = [sys.executable, SETUPS / writer]
                subprocess.run(command, cwd=folder, env=environment, check=True)
                written.add((folder, writer))
        return folder, environment

    return place


@pytest.mark.parametrize("report", BUGS)
def test_names_the_bug(report, place, tmp_path):
    bug = BUGS[report]
    assert_names(bug.kinds, bug.broken.command, tmp_path, *place(bug.broken))


@pytest.mark.parametrize("report", BUGS)
def test_passes_it_once_mended(report, place, tmp_path):
    bug = BUGS[report]
    assert_names("", bug.mended.command, tmp_path, *place(bug.mended))


@pytest.mark.parametrize("command", CORRECT)
def test_passes_a_correct_setup(command, place, tmp_path):
    assert_names("", command, tmp_path, *place(Run(command)))


def test_names_the_empty_epoch_after_a_resume_of_mosaicml(place, tmp_path):
    run = Run("audit with_streaming.py:shuffled --id id")
    assert_names("resume-skip", run.command, tmp_path, *place(run))


@pytest.mark.parametrize("name", WATCHED)
def test_judges_it_alike_in_a_job(name, place, tmp_path):
    kinds, run = WATCHED[name]
    ranks = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    launcher = "python" if "--ranks 1" in run.command else f"python {ranks}"
    command = run.command.replace("audit", f"watch {launcher} plain_loop.py", 1)
    assert_names(kinds, command, tmp_path, *place(run))


def test_watch_finds_nothing_in_the_guides_trainer(place, tmp_path):
    guide = (RELEASES.parents[1] / "docs/pytorch.md").read_text()
    for name, source in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", guide, re.S):
        (tmp_path / name).write_text(source)
    photographs = native.path("bin/feedline-photographs")
    subprocess.run([photographs, tmp_path / "train", "--count", "41"], check=True)
    ranks = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    command = f"watch python {ranks} {tmp_path / 'with_trainer.py'}"
    assert_names("", command, tmp_path, tmp_path, place(Run(command))[1])


@pytest.mark.parametrize("report", TRAINPARITY)
def test_what_trainparity_says(report, place):
    question, finds = TRAINPARITY[report]
    runs, said = (BUGS[report].broken, BUGS[report].mended), ""
    for release in dict.fromkeys(run.release for run in runs):
        alike = [run for run in runs if run.release == release]
        folder, environment = place(alike[0])
        questions = [json.dumps(question + run.command.split()[1:]) for run in alike]
        command = [sys.executable, SETUPS / "under_trainparity.py", *questions]
        said += subprocess.check_output(command, cwd=folder, env=environment, text=True)
    print(said)
    assert re.findall(r"trainparity (\w+):", said) == ["FAIL" if finds else "PASS", "PASS"]
