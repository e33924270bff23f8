"""Has the checker judge the ranks' histories, and says what they could not show."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from feedline._engine import native
from feedline._tools.common.errors import CommandError
from feedline._tools.reports import Audit

_LONGEST_HEADER = 1 << 16


class _Intent(msgspec.Struct):
    replacement: bool = False
    mixture: bool = False


class _Workload(msgspec.Struct):
    identity: str
    size: int
    ranks: int
    intent: _Intent = msgspec.field(default_factory=_Intent)


class _Header(msgspec.Struct):
    trial_of: str = ""


class _Judgement(msgspec.Struct):
    """`conformance/history/report.h` describes the fields."""

    epochs: int
    stopped: bool
    complete: bool
    reason: str = ""
    anomalies: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    unjudged: list[str] = []
    gaps: list[str] = []
    workloads: list[_Workload] = []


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
    anomalies, notes, problems, epochs = [], [], [], 0
    names_by_gap = defaultdict(list)
    trials: dict[str, list[Path]] = defaultdict(list)
    for paths in loaders:
        trials[_trial_of(paths[0])] += paths
    loaders = [paths for paths in loaders if paths[0] in trials[""]]
    if not loaders:
        raise CommandError("these are only an audit's trials; add its audit.rankN.jsonl")
    for paths in loaders:
        name = paths[0].name.rpartition(".rank")[0]
        prefix = f"{name}: " if len(loaders) > 1 else ""
        found = _run_checker([*paths, *trials[name]])
        # Without some ranks' files, their samples would look lost.
        ranks = max((each.ranks for each in found.workloads), default=0)
        odd = ranks not in (len(paths), len(found.workloads))
        if found.reason:
            problems.append(found.reason)
        if found.complete and odd:
            problems.append(
                f"{name} has histories of {len(found.workloads)} of its {ranks} ranks; gather "
                "those of one run, from every node, in one folder"
            )
        elif found.epochs == 0 and not found.reason:
            problems.append(f"{name} gave no batch, so there is nothing to judge")
        if not odd:
            anomalies += _prefixed(prefix, found.anomalies)
            notes += _prefixed(prefix, found.notes)
            problems += [prefix + why for why in found.unjudged]
        if found.workloads:
            for gap in (*found.gaps, *_gaps(found)):
                names_by_gap[gap].append(name)
        epochs = max(epochs, found.epochs)
    unjudged = [
        gap if len(names) == len(loaders) else f"{', '.join(names)}: {gap}"
        for gap, names in names_by_gap.items()
    ]
    extent = {"ranks": max(map(len, loaders)), "epochs": epochs}
    return Audit(subject, command, anomalies, unjudged, "\n".join(problems), extent, notes=notes)


def _trial_of(path: Path) -> str:
    """Empty for a header that is damaged, which the checker reports."""
    with path.open("rb") as file, suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        header = file.readline(_LONGEST_HEADER).decode("utf-8-sig")
        return msgspec.json.decode(header, type=_Header).trial_of
    return ""


def _prefixed(prefix: str, findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each | {"sentence": prefix + each["sentence"]} for each in findings]


def _run_checker(paths: Sequence[Path]) -> _Judgement:
    checker = native.path("bin/feedline-conformance")
    run = subprocess.run([checker, "judge", *map(Path.absolute, paths)], capture_output=True)
    if not run.stdout:
        why = run.stderr.decode(errors="replace").strip() or f"status {run.returncode}"
        raise CommandError(f"the checker failed on {paths[0].parent} ({why})")
    return msgspec.json.decode(run.stdout, type=_Judgement)


def _gaps(found: _Judgement) -> list[str]:
    workload = found.workloads[0]
    intent = workload.intent
    needs_size = not (workload.size or intent.replacement or intent.mixture)
    # An inconclusive verdict has already asked for ids.
    needs_ids = workload.identity == "content" and not found.unjudged
    gaps = {
        "Without ids (--id, or id= in Python), stray repeats and a poor shuffle may not show.": (
            needs_ids
        ),
        "Without a size (--size, or size= in Python), a loss in every epoch does not show.": (
            needs_size
        ),
        "One epoch cannot show a frozen shuffle or a stale iterator.": found.epochs == 1,
        "No epoch ran to its stop, so lost samples and uneven ranks may not show.": (
            not found.stopped
        ),
    }
    return [gap for gap, applies in gaps.items() if applies]
