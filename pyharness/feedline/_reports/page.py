"""A report as one HTML page that needs nothing else."""

import html

from feedline._reports.findings import Report
from feedline._reports.terminal import as_text


def as_html(report: Report) -> str:
    return f'<!doctype html><meta charset="utf-8"><pre>{html.escape(as_text(report))}</pre>\n'
