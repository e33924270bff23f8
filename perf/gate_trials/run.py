"""How often the gate catches a planted slowdown, and how often it cries wolf.

Usage: python perf/gate_trials/run.py [RUNS]

It records a baseline of planted.py, then gates it RUNS times (20) in each of three ways, in turn.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median

from feedline._tools.bench import photographs

TARGET = f"{Path(__file__).with_name('planted.py')}:rn50"
VERDICTS = ("pass", "fail", "inconclusive")  # By exit status.


@contextmanager
def a_busy_core():
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin]) as process:
        try:
            yield
        finally:
            process.kill()


def gate(arguments, plant=""):
    command = [sys.executable, "-m", "feedline", "bench", "gate", TARGET, *arguments]
    done = subprocess.run(
        command, env={**os.environ, "PLANT": plant}, capture_output=True, text=True
    )
    if done.stderr:
        sys.exit(done.stderr)
    return VERDICTS[done.returncode], done.stdout


def main(runs):
    trials = {"work": nullcontext, "waiting": nullcontext, "nothing": a_busy_core}
    verdicts = {plant: Counter() for plant in trials}
    seconds, loads = [], []
    with photographs.generated(count=40) as folder, tempfile.TemporaryDirectory() as scratch:
        arguments = [f"folder={folder}", "--baseline", f"{scratch}/baseline.json"]
        gate([*arguments, "--record"])
        for run in range(runs):
            for plant, conditions in trials.items():
                start = time.monotonic()
                with conditions():
                    verdict, table = gate(arguments, plant)
                seconds.append(time.monotonic() - start)
                loads.append(os.getloadavg()[0])
                verdicts[plant][verdict] += 1
                print(f"Run {run + 1}, {plant} planted, load {loads[-1]:.1f}\n{table}", flush=True)

    for plant, counts in verdicts.items():
        print(f"{plant} planted:", ", ".join(f"{counts[each]} {each}" for each in VERDICTS))
    print(f"A run took {median(seconds):.0f} s. The load on {os.cpu_count()} cores was", end=" ")
    print(f"{median(loads):.1f}, from {min(loads):.1f} to {max(loads):.1f}.")
    caught = min(verdicts["work"]["fail"], verdicts["waiting"]["fail"])
    unchanged = verdicts["nothing"]
    met = caught >= 0.95 * runs and not unchanged["fail"] and unchanged["inconclusive"] <= runs / 10
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 20))
