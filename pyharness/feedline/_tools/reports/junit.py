"""A report as JUnit XML, which CI services display."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from feedline._tools.reports.findings import Audit, Case, Loader, Report, Verdict
from feedline._tools.reports.terminal import explain, spell_note
from feedline._tools.reports.text import printable

_TAGS = {
    Verdict.UNSUPPORTED: "skipped",
    Verdict.DOCUMENTED: "skipped",
    Verdict.EXPECTED: "skipped",
    Verdict.INCONCLUSIVE: "error",
    Verdict.UNEXPECTED_PASS: "failure",
    Verdict.FAIL: "failure",
}


def as_junit(report: Report) -> str:
    root = Element("testsuites", name="feedline")
    if isinstance(report, Audit):
        root.append(_audit_suite(report))
    else:
        for loader in report.loaders:
            root.extend(_loader_suites(loader))
        if report.problem:
            root.append(_suite("check", [Case("run", report.verdict, [], report.problem, "", "")]))
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _audit_suite(audit: Audit) -> Element:
    unjudged = [Case(why, Verdict.UNSUPPORTED, [], why, "", "") for why in audit.unjudged]
    suite = _suite("audit", [audit.as_case(), *unjudged])
    if audit.notes:
        SubElement(suite[0], "system-out").text = "\n".join(map(spell_note, audit.notes))
    return suite


def _loader_suites(loader: Loader) -> list[Element]:
    if loader.problem:
        return [_suite(loader.name, [Case("start", loader.verdict, [], loader.problem, "", "")])]
    return [_suite(f"{loader.name}.{s.name}", s.cases, s.seconds) for s in loader.scenarios]


def _suite(name: str, cases: Sequence[Case], seconds: float = 0) -> Element:
    suite = Element("testsuite", name=printable(name), time=f"{seconds:.3f}")
    for case in cases:
        test = SubElement(suite, "testcase", classname=printable(name), name=printable(case.name))
        if tag := _TAGS.get(case.verdict):
            message = case.reason or ", ".join(anomaly["kind"] for anomaly in case.anomalies)
            outcome = SubElement(test, tag, type=case.verdict.value, message=printable(message))
            outcome.text = explain(case)
    _count(suite)
    return suite


def _count(parent: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        parent.set(attribute, str(len(list(parent.iter(tag)))))
