"""The data sets of one scan, and all that was found in and between them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from feedline._core import Problem, Scan
from feedline._tools.common.errors import CommandError

LEAK, RESAVED_LEAK = "leak", "resaved-leak"
PROBLEMS = {problem.name.lower().replace("_", "-"): problem for problem in Problem}
WARNINGS = ("duplicate", "wrong-suffix", "empty-class", "left-out")


class Finding(NamedTuple):
    name: str
    detail: str
    #: For a copy, the file that it equals. For a leak, also that file's split.
    same_as: str = ""
    same_as_split: str = ""


@dataclass
class Split:
    #: The path that the user gave.
    name: str
    scan: Scan
    #: Its images that a later split has too, by problem. Empty if it is scanned alone.
    leaks: dict[str, list[Finding]] = field(default_factory=dict)

    def add_leaks(self, later: "Split", found: Sequence[tuple[str, str, bool]]) -> None:
        for split in (self, later):  # So that all the splits of a scan count the same problems.
            split.leaks = split.leaks or {LEAK: [], RESAVED_LEAK: []}
        for name, other, has_same_bytes in found:
            problem, what = (LEAK, "bytes") if has_same_bytes else (RESAVED_LEAK, "picture")
            detail = f"the same {what} as {other} in {later.name}"
            self.leaks[problem].append(Finding(name, detail, other, later.name))

    def counts(self) -> dict[str, int]:
        own = {name: self.scan.count(problem) for name, problem in PROBLEMS.items()}
        return {name: len(findings) for name, findings in self.leaks.items()} | own

    def findings(self, problem: str) -> Iterator[Finding]:
        """One at a time, since there may be millions."""
        if problem in self.leaks:
            yield from self.leaks[problem]
            return
        for index in range(self.scan.count(PROBLEMS[problem])):
            yield Finding(*self.scan.finding(PROBLEMS[problem], index))


def is_url(data: str) -> bool:
    return re.match(r"[\w+.-]+://", data) is not None


def tidied(data: str) -> str:
    return data if is_url(data) else str(Path(data))


def name_of(data: str) -> str:
    """As the names of files are shown: a URL loses its password and its query."""
    if data.lower().startswith(("http://", "https://")):
        data = re.sub(r"(?<=://)[^/]*@", "", data.partition("?")[0], count=1)
    return os.fsencode(data).decode(errors="backslashreplace")


def require_apart(paths: Sequence[Path]) -> None:
    """Otherwise every image of one would be reported as a leak."""
    for one, other in combinations(filter(os.path.exists, paths), 2):
        if one.samefile(other):
            kind = "folder" if one.is_dir() else "file"
            raise CommandError(f"{one} and {other} are the same {kind}; give each split once")
        for inner, outer in ((one, other), (other, one)):
            # By both spellings, since a reader follows a link that leads out of its folder.
            above = (*inner.resolve().parents, *Path(os.path.abspath(inner)).parents)
            if inner.is_dir() and any(each.exists() and outer.samefile(each) for each in above):
                raise CommandError(
                    f"{inner} is inside {outer}, which would count its images too; give folders "
                    "that lie apart, or a file list for each split"
                )


def roots_of(paths: Sequence[str], roots: Sequence[str]) -> list[str | None]:
    """One root serves every list and COCO file. Several go to them in order."""
    files = [path for path in paths if not os.path.isdir(path)]
    if roots and not files:
        raise CommandError(f"{paths[0]} is a folder, and so its own root; leave out --root")
    if len(roots) not in (0, 1, len(files)):
        raise CommandError(
            f"--root is given {len(roots)} times; give it once, or once for each list or COCO "
            f"file ({', '.join(map(name_of, files))})"
        )
    by_file = dict(zip(files, [*roots] * len(files), strict=False))
    return [by_file.get(path) for path in paths]
