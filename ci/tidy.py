"""Runs clang-tidy on every core, over all that build/dev compiles or over the files named.

A pass is remembered under a hash of all that could change it: the tool, its configuration, the
compiler's flags, and the text of the file and of everything it includes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/dev"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "feedline/clang-tidy"
TIDY = [
    "clang-tidy",
    "--quiet",
    f"--config-file={ROOT}/.clang-tidy",
    '--line-filter=[{"name": ".cc"}, {"name": ".h"}]',  # Not the lists that CMake generates.
    "--extra-arg=-w",  # Warnings are the compiler's affair, and clang does not know all of GCC's.
]
USING_DECLARATION = re.compile(rb"^using [\w:]+;", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    file: Path
    compiler: str
    flags: tuple[str, ...]
    options: tuple[str, ...] = ()

    def is_generated(self) -> bool:
        """A folder that is compiled as one unit is a generated list of its files."""
        return self.file.is_relative_to(BUILD)

    def sources(self) -> list[Path]:
        if not self.is_generated():
            return [self.file]
        names = re.findall(r'^#include "(.*)"$', self.file.read_text(), re.MULTILINE)
        return [Path(name).resolve() for name in names]

    def command(self) -> list[str]:
        return [*TIDY, *self.options, str(self.file), "--", *self.flags]


def compiled_units() -> list[Unit]:
    units = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if entry["file"].endswith((".cc", ".cxx")):
            compiler, *flags = shlex.split(entry["command"])
            units.append(
                Unit(Path(entry["file"]).resolve(), compiler, (*flags[: flags.index("-o")],))
            )
    return units


def whole_tree(units: list[Unit]) -> list[Unit]:
    """Largest first, so that the cores finish together."""
    # This check looks only at the file that it is run on.
    unused_using = "misc-unused-using-decls"
    return [
        replace(unit, options=(f"--checks=-{unused_using}",)) if unit.is_generated() else unit
        for unit in sorted(units, key=lambda unit: -len(unit.sources()))
    ] + [
        replace(unit, file=source, options=(f"--checks=-*,{unused_using}",))
        for unit in units
        for source in unit.sources()
        if source != unit.file and USING_DECLARATION.search(source.read_bytes())
    ]


def named_files(units: list[Unit], files: list[Path]) -> list[Unit]:
    unit_of = {source: unit for unit in units for source in unit.sources()}
    if unknown := set(files).difference(unit_of):
        sys.exit(f"{min(unknown)} is not compiled in {BUILD}; name a source file")
    return [replace(unit_of[file], file=file) for file in files]


def fingerprint(unit: Unit) -> str:
    listing = [unit.compiler, *unit.flags, "-M", str(unit.file)]
    rule = subprocess.check_output(listing, cwd=BUILD, text=True)
    inputs = shlex.split(rule.replace("\\\n", " "))[1:]

    parts = [
        repr([unit.command(), inputs]).encode(),
        subprocess.check_output([*TIDY, "--version"]),
        subprocess.check_output([*TIDY, "--dump-config"]),
        *((BUILD / path).read_bytes() for path in inputs),
    ]
    digest = hashlib.sha256()
    for part in parts:
        # Without the checkout's own path, so that a fresh clone finds the passes too.
        digest.update(hashlib.sha256(part.replace(bytes(ROOT), b"")).digest())
    return digest.hexdigest()


def passes(unit: Unit) -> bool:
    record = PASSES / fingerprint(unit)
    if record.exists():
        return True
    print(os.path.relpath(os.path.commonpath(unit.sources())), flush=True)
    done = subprocess.run(unit.command(), cwd=BUILD, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    if record.name == fingerprint(unit):  # Not edited meanwhile.
        record.touch()
    return True


def main() -> int:
    files = [Path(name).resolve() for name in sys.argv[1:]]
    units = named_files(compiled_units(), files) if files else whole_tree(compiled_units())
    if not units:
        sys.exit("ci/tidy.py: there is nothing to check; name C++ files that ci/setup compiles")
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, units)).count(False)
    print(f"{len(units) - failures} of {len(units)} units pass clang-tidy")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
