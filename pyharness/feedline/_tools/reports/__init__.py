"""Shows what a check or an audit found: in a terminal, and as JSON, JUnit XML and HTML.

A command builds a `Check` or an `Audit`, and hands it to `feedline._tools.cli.reporting`.
"""

from feedline._tools.reports.findings import Audit, Check, Expectation, Loader, Report
from feedline._tools.reports.terminal import as_text
from feedline._tools.reports.text import printable

__all__ = ["Audit", "Check", "Expectation", "Loader", "Report", "as_text", "printable"]
