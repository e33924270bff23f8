"""A report as JSON. `fixtures/` has a sample of each of the two shapes."""

import json
from importlib.metadata import version
from typing import Any

from feedline._tools.reports.findings import Anomaly, Audit, Case, Check, Loader, Report, Verdict

FORMAT_VERSION = 1


def as_json(report: Report) -> str:
    head = {"version": FORMAT_VERSION, "feedline": version("feedline"), "verdict": report.verdict}
    body = _check(report) if isinstance(report, Check) else _audit(report)
    text = json.dumps(head | body, indent=2, ensure_ascii=False) + "\n"
    # Strict parsers refuse the lone surrogates that stand for a name's undecodable bytes.
    return text.encode(errors="replace").decode()


def _audit(audit: Audit) -> dict[str, Any]:
    return {
        "subject": audit.subject,
        "extent": dict(audit.extent),
        "anomalies": [_anomaly(anomaly) for anomaly in audit.anomalies],
        "notes": [_anomaly(note) for note in audit.notes],
        "unjudged": list(audit.unjudged),
        "reason": audit.inconclusive,
        "output": audit.output,
        "command": audit.as_case().command,
    }


def _check(check: Check) -> dict[str, Any]:
    return {"loaders": [_loader(loader) for loader in check.loaders]}


def _loader(loader: Loader) -> dict[str, Any]:
    return {
        "name": loader.name,
        "version": loader.version,
        "verdict": loader.verdict,
        "reason": loader.problem,
        "scenarios": [
            {
                "name": scenario.name,
                "summary": scenario.summary,
                "verdict": scenario.verdict,
                "seconds": round(scenario.seconds, 3),
                "cases": [_case(case) for case in scenario.cases],
            }
            for scenario in loader.scenarios
        ],
    }


def _case(case: Case) -> dict[str, Any]:
    record: dict[str, Any] = {"name": case.name, "verdict": case.verdict}
    if case.verdict is not Verdict.PASS:
        anomalies = [_anomaly(anomaly) for anomaly in case.anomalies]
        record.update(anomalies=anomalies, reason=case.reason, output=case.output)
        record.update(command=case.command)
    return record


def _anomaly(anomaly: Anomaly) -> dict[str, Any]:
    return {key: anomaly[key] for key in ("kind", "sentence", "witness") if key in anomaly}
