"""Hands the ranks' histories to the checker as one, and says what they could not show."""

import codecs
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from feedline._engine import native
from feedline._history.writer import END, VERSION
from feedline._tools.audit.lines import lines_of
from feedline._tools.common.errors import CommandError
from feedline._tools.reports import Audit


def histories_in(folder: Path) -> list[list[Path]]:
    """By loader, then by rank."""
    found: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        # Not the "._" twins that macOS leaves.
        if named := re.fullmatch(r"(?!\._)(.+)\.rank(\d+)\.jsonl", path.name):
            found[named[1]][int(named[2])] = path
    if not found:
        raise CommandError(
            f"{folder} has no NAME.rankN.jsonl; name the folder that feedline.record wrote to"
        )
    return [[paths[rank] for rank in sorted(paths)] for paths in found.values()]


def judge(subject: str, command: Sequence[str], loaders: Sequence[Sequence[Path]]) -> Audit:
    jobs = [_Job(paths) for paths in loaders]
    anomalies = []
    for job in jobs:
        for anomaly in job.judge():
            if len(jobs) > 1:
                anomaly["sentence"] = f"{job.name}: {anomaly['sentence']}"
            anomalies.append(anomaly)
    unjudged = [
        f"{job.name}: {gap}" if len(jobs) > 1 else gap for job in jobs for gap in job.gaps()
    ]
    return Audit(
        subject,
        command,
        anomalies,
        unjudged,
        "\n".join(problem for job in jobs for problem in job.problems),
        {"ranks": max(map(len, loaders)), "epochs": max(job.epochs for job in jobs)},
    )


def _is_header(line: bytes) -> bool:
    try:
        return bool(json.loads(line)["history"] == VERSION)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


@dataclass
class _Job:
    """The histories of one loader."""

    paths: Sequence[Path]
    problems: list[str] = field(default_factory=list)
    #: Of the rank with the most, counting those with a batch.
    epochs: int = 0
    _workload: dict[str, Any] = field(default_factory=dict)
    _stopped: bool = False
    #: For each file, the lines of the joined history that come before its first.
    _offsets: list[tuple[int, Path]] = field(default_factory=list)
    _lines: int = 0

    @property
    def name(self) -> str:
        return self.paths[0].name.rpartition(".rank")[0]

    def judge(self) -> list[dict[str, Any]]:
        with tempfile.NamedTemporaryFile(prefix="feedline-") as joined:
            for path in self.paths:
                self._append(path, joined)
            if self._lines == 0:
                return []
            joined.write(END)
            joined.flush()
            checker = native.path("bin/feedline-conformance")
            run = subprocess.run([checker, "judge", joined.name], capture_output=True)
        if not run.stdout:
            why = run.stderr.decode(errors="replace").strip() or f"status {run.returncode}"
            raise CommandError(f"the checker failed on {self.paths[0].parent} ({why})")
        result = json.loads(run.stdout)
        if "reason" in result:
            self.problems.append(self._relocated(result["reason"]))
        elif self._workload and (ranks := self._workload.get("ranks", 1)) != len(self.paths):
            self.problems.append(
                f"{self.name} has histories of {len(self.paths)} of its {ranks} ranks; gather "
                "those of one run, from every node, in one folder"
            )
            return []
        elif self.epochs == 0 and not self.problems:
            self.problems.append(f"{self.name} gave no batch, so there is nothing to judge")
        anomalies: list[dict[str, Any]] = result.get("anomalies", [])
        for anomaly in anomalies:
            witness = anomaly["witness"]
            witness["file"], witness["line"] = self._locate(witness["line"])
            if anomaly["kind"] == "buffer-reuse":
                anomaly["sentence"] = self._relocated(anomaly["sentence"])
        return anomalies

    def gaps(self) -> list[str]:
        if not self._workload:
            return []
        by_content = self._workload.get("identity") == "content"
        gaps = {
            "Without ids, rows are known by their content. An augmentation hides their repeats, "
            "and stray ones pass for duplicates in the data. Name the field that holds ids (--id, "
            "or id= in Python), or audit a DataLoader with --id @index.": by_content,
            "Without ids, a weak shuffle cannot be seen, nor a frozen one told from no shuffle "
            "unless the sampler says that it shuffles.": by_content,
            "Without the size of the data, samples that every epoch lacks go unnoticed, as in "
            "double sharding. Give the size (--size, or size= in Python).": not self._workload.get(
                "size"
            ),
            "One epoch cannot show a frozen shuffle or a stale iterator.": self.epochs == 1,
            "No epoch ran to its stop, so lost samples and uneven ranks may not show.": (
                not self._stopped
            ),
            "A recording holds no batches, so buffer reuse needs an audit.": (
                not self._workload.get("hold")
            ),
        }
        return [gap for gap, applies in gaps.items() if applies]

    def _append(self, path: Path, joined: IO[bytes]) -> None:
        """Copies whole lines, but for the end mark and any header after the first."""
        skipped = 1 if self._lines else 0
        self._offsets.append((self._lines - skipped, path))
        number, epochs, stepped = 0, 0, False
        with path.open("rb") as file:
            lines = lines_of(file)
            for line in lines:
                if line.strip() == END.strip():
                    if any(rest.strip() for rest in lines):
                        self.problems.append(
                            f"line {number + 2} of {path.name}: it follows the end"
                        )
                    break
                if not line.endswith(b"\n"):
                    continue
                number += 1
                if number == 1 and not _is_header(line):
                    self.problems.append(
                        f"line 1 of {path.name}: it is no header of a version {VERSION} history"
                    )
                    break
                if number == 2:
                    self._note_opening(line)
                if number > skipped:
                    joined.write(line.removeprefix(codecs.BOM_UTF8))
                    self._lines += 1
                if b'"batches":' in line:
                    epochs += not stepped
                    stepped = True
                else:
                    self._stopped |= b'"outcome":"stop"' in line
                    stepped = False
            else:
                self.problems.append(
                    f"line {number + 1} of {path.name}: the history is cut off, as when its job "
                    "is killed or still running; what comes before that line was judged"
                )
        self.epochs = max(self.epochs, epochs)

    def _note_opening(self, line: bytes) -> None:
        try:
            workload = dict(json.loads(line)["workload"])
        except (ValueError, LookupError, TypeError, RecursionError):
            return  # The checker says what is wrong with it.
        if workload.get("ranks", 1) != len(self.paths) or not self._workload:
            self._workload = workload

    def _locate(self, line: int) -> tuple[str, int]:
        offset, path = next(
            (part for part in reversed(self._offsets) if line > part[0] + 1), self._offsets[0]
        )
        return path.name, line - offset

    def _relocated(self, text: str) -> str:
        def place(found: re.Match[str]) -> str:
            name, line = self._locate(int(found[1]))
            return f"line {line} of {name}"

        return re.sub(r"\bline (\d+)", place, text, count=1)
