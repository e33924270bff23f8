"""Each script in the manual's page on the peers prints what the page says."""

import re
import subprocess
from pathlib import Path

import pytest
from dali_oracle import PEERS

PAGE = (Path(__file__).parents[3] / "docs/reproductions.md").read_text()
SCRIPTS = re.findall(r"^## (.*?)\n.*?```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.S | re.M)


def test_every_script_has_its_output():
    assert len(SCRIPTS) == PAGE.count("```python") > 0


@pytest.mark.peers
@pytest.mark.parametrize(
    ("script", "output"),
    [
        pytest.param(*case, id=title, marks=[pytest.mark.full] if place % 3 else [])
        for place, (title, *case) in enumerate(SCRIPTS)
    ],
)
def test_script_prints_what_the_page_says(script, output, tmp_path):
    done = subprocess.run([PEERS, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, output), done.stderr
