"""Each script in the manual's page on the peers prints what the page says."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PEERS = ROOT / ".peers/bin/python"
PAGE = (ROOT / "docs" / "loaders.md").read_text()
SCRIPTS = re.findall(r"^### (.*?)\n.*?```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.S | re.M)


def test_every_script_has_its_output():
    assert len(SCRIPTS) == PAGE.count("```python") > 0


@pytest.mark.skipif(not PEERS.exists(), reason="ci/peers installs the peers")
@pytest.mark.parametrize(("script", "output"), [pytest.param(*s[1:], id=s[0]) for s in SCRIPTS])
def test_script_prints_what_the_page_says(script, output, tmp_path):
    done = subprocess.run([PEERS, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, output), done.stderr
