import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
SOAK = ROOT / "build/dev/bin/chaos_soak"


@pytest.mark.skipif(not SOAK.exists(), reason="ci/setup builds the soak")
def test_a_few_runs_of_the_soak_through_python():
    command = [SOAK, "2", "3", "--python-every", "1", "--python", sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 testee: Python" in done.stdout


@pytest.mark.skipif(not SOAK.exists(), reason="ci/setup builds the soak")
def test_a_testee_that_talks_rubbish_fails_its_own_run_which_can_be_repeated(tmp_path):
    python = tmp_path / "it's no python"
    hello = '{"protocol": 1, "name": "babbler", "version": "1", "features": []}'
    python.write_text(
        f"#!/bin/sh\necho '{hello}' >&3; read call <&3; echo rubbish >&3; read call <&3"
    )
    python.chmod(0o700)
    command = [SOAK, "2", "7", "--python-every", "1", "--python", python]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    assert "cannot be judged" in said
    assert "2 of 2 runs failed" in said
    assert shlex.split(said.partition("Again: ")[2].splitlines()[0])[-1] == str(python)


@pytest.mark.parametrize(
    ("leak", "verdict"),
    [
        ("None", "flat"),
        ("b'x' * 400_000", "GREW in KiB"),
        ("open('/dev/null')", "GREW in descriptors"),
        ("mmap.mmap(-1, 1)", "GREW in mappings"),
        ("_thread.start_new_thread(time.sleep, (600,))", "threads"),
    ],
)
def test_the_flatness_meter_notices_each_kind_of_leak(capsys, leak, verdict):
    stays_flat = runpy.run_path(ROOT / "perf/flatness/measure.py")["stays_flat"]
    subject = f"""if True:
        import _thread, mmap, sys, time
        kept = [({leak}, input("\\n")) for _ in range(int(sys.argv[1]))]
    """
    assert stays_flat("rounds", [sys.executable, "-S", "-c", subject], 20) == (verdict == "flat")
    assert verdict in capsys.readouterr().out.partition("(")[0]
