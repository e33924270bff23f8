"""Times `import feedline` beyond NumPy, in fresh processes.

.venv/bin/python perf/import_time.py [RUNS]
"""

import statistics
import subprocess
import sys

PROBE = """
import time, numpy
wall, cpu = time.perf_counter(), time.thread_time()
import feedline
print(time.perf_counter() - wall, time.thread_time() - cpu)
"""


def measure() -> list[float]:
    # Isolated, so that no variable keeps Python from caching bytecode as an install does.
    output = subprocess.check_output([sys.executable, "-I", "-c", PROBE])
    return [float(word) for word in output.split()]


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 21
    measure()  # Fills the caches.
    samples = zip(*(measure() for _ in range(runs)), strict=True)
    for clock, seconds in zip(("wall", "CPU"), samples, strict=True):
        print(
            f"{clock}: median {statistics.median(seconds):.3f} s of {runs} runs, "
            f"from {min(seconds):.3f} to {max(seconds):.3f}"
        )


if __name__ == "__main__":
    main()
