"""Runs clang-tidy on every core, over all that build/dev compiles or over the files named.

A pass is remembered under a hash of all that could change it: the tool, its configuration, the
compiler's flags, and the text of the file and of everything it includes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/dev"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "feedline/clang-tidy"
# Warnings are the compiler's affair, and clang does not know all of GCC's flags.
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-w", f"-p={BUILD}"]


def fingerprint(unit: dict[str, str]) -> str:
    compiler = shlex.split(unit["command"])
    output = compiler.index("-o")
    del compiler[output : output + 2]
    rule = subprocess.check_output([*compiler, "-M"], cwd=unit["directory"], text=True)
    inputs = shlex.split(rule.replace("\\\n", " "))[1:]

    # Without the checkout's own path, so that a fresh clone finds the passes too.
    digest = hashlib.sha256(repr([TIDY, compiler, inputs]).replace(str(ROOT), "").encode())
    digest.update(subprocess.check_output([*TIDY, "--version"]))
    digest.update(subprocess.check_output([*TIDY, "--dump-config", unit["file"]]))
    for path in inputs:
        digest.update(hashlib.sha256(Path(unit["directory"], path).read_bytes()).digest())
    return digest.hexdigest()


def passes(unit: dict[str, str]) -> bool:
    record = PASSES / fingerprint(unit)
    if record.exists():
        return True
    print(os.path.relpath(unit["file"]), flush=True)
    done = subprocess.run([*TIDY, unit["file"]], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    if record.name == fingerprint(unit):  # Not edited meanwhile.
        record.touch()
    return True


def main() -> int:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    units = {Path(unit["file"]).resolve(): unit for unit in database}
    files = [Path(name).resolve() for name in sys.argv[1:]] or list(units)
    if unknown := set(files).difference(units):
        sys.exit(f"{min(unknown)} is not compiled in {BUILD}; name a source file")
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, [units[file] for file in files])).count(False)
    print(f"{len(files) - failures} of {len(files)} files pass clang-tidy")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
