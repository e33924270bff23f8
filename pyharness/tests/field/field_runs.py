"""Runs a command of the tables as a user would, and compares what it names with what it should."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

SETUPS = Path(__file__).parent / "setups"


def assert_names(kinds, command, output, folder=None, environment=None):
    """Runs in `folder`, where the data is. The report and the histories go in `output`."""
    verb, *words = shlex.split(command)
    words = [str(SETUPS / word) if ".py" in word else word for word in words]
    words = [sys.executable if word == "python" else word for word in words]
    report = output / "report.json"
    keep = ["--json", report, "--histories", output / "histories"]
    done = subprocess.run(
        [sys.executable, "-m", "feedline", verb, *keep, *words],
        cwd=folder or output,
        env=environment,
        capture_output=True,
        text=True,
    )
    said = done.stdout + done.stderr
    print(said)
    assert done.returncode == (1 if kinds else 0)
    anomalies = json.loads(report.read_text())["anomalies"]
    assert {anomaly["kind"] for anomaly in anomalies} == set(kinds.split())
    assert all(anomaly["witness"] for anomaly in anomalies)
