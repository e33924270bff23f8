"""Fails if memory, threads, descriptors or mappings grow over many samples or many pipelines.

Each subject works in rounds, and between them it and its workers are read from outside.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

ROUNDS = 20
#: The rounds, after the warm-up, whose highest reading the lowest of the last is compared with.
#: Pools and the allocator ebb and flow, but a leak lifts every reading.
EARLY, LATE = slice(2, 5), slice(-3, None)
#: A worker may come to need one more chunk of memory, which both sides map.
ALLOWED_GROWTH = {"KiB": 2048, "threads": 0, "descriptors": 0, "mappings": 8, "processes": 0}


def read_usage(root: psutil.Process) -> dict[str, int]:
    usage = dict.fromkeys(ALLOWED_GROWTH, 0)
    for process in [root, *root.children(recursive=True)]:
        folder = Path("/proc", str(process.pid))
        for line in (folder / "status").read_text().splitlines():
            if line.startswith(("RssAnon:", "RssShmem:")):
                usage["KiB"] += int(line.split()[1])
        usage["threads"] += process.num_threads()
        usage["descriptors"] += process.num_fds()
        usage["mappings"] += (folder / "maps").read_bytes().count(b"\n")
        usage["processes"] += 1
    return usage


def watch(command: list[str]) -> list[dict[str, int]]:
    readings = []
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=folder
        ) as subject,
    ):
        assert subject.stdin is not None
        assert subject.stdout is not None
        for _ in subject.stdout:
            readings.append(read_usage(psutil.Process(subject.pid)))
            subject.stdin.write(b"\n")
    if subject.returncode != 0 or len(readings) != ROUNDS:
        sys.exit(f"{command[0]} ended with status {subject.returncode} in round {len(readings)}")
    return readings


def stays_flat(title: str, command: list[str], total: int) -> bool:
    readings = watch([*command, str(ROUNDS), str(-(-total // ROUNDS))])
    changes, grown = [], []
    for name, allowed in ALLOWED_GROWTH.items():
        before = max(reading[name] for reading in readings[EARLY])
        after = min(reading[name] for reading in readings[LATE])
        changes.append(f"{name} {before} -> {after}")
        if after - before > allowed:
            grown.append(name)
    verdict = f"GREW in {', '.join(grown)}" if grown else "flat"
    print(f"{total} {title}: {verdict} ({', '.join(changes)})", flush=True)
    return not grown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built flatness_subjects")
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--pipelines", type=int, default=1000)
    options = parser.parse_args()
    if min(options.samples, options.pipelines) < 1:
        parser.error("--samples and --pipelines must be above 0, or nothing is measured")
    native = [str(options.program.absolute())]
    python = [sys.executable, str(Path(__file__).absolute().with_name("subjects.py"))]
    flat = [
        stays_flat("samples from a reader", [*native, "reader"], options.samples),
        stays_flat("samples from a parallel source", [*native, "source"], options.samples),
        stays_flat("samples from a Python source", [*python, "source"], options.samples),
        stays_flat("pipelines", [*native, "pipelines"], options.pipelines),
        stays_flat("pipelines in Python", [*python, "pipelines"], options.pipelines),
    ]
    return 0 if all(flat) else 1


if __name__ == "__main__":
    sys.exit(main())
