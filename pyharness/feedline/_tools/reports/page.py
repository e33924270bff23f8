"""A report as one HTML page that needs nothing else: no script, no font, no network."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from feedline._tools.reports import pictures
from feedline._tools.reports.advice import ADVICE, NOTE_ADVICE, View
from feedline._tools.reports.findings import Check, Report, Verdict
from feedline._tools.reports.text import counted, printable


def as_html(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, with_code=_with_code)
    environment.globals.update(ADVICE=ADVICE, NOTE_ADVICE=NOTE_ADVICE)
    environment.globals.update(Verdict=Verdict, View=View, pictures=pictures)
    template = environment.get_template("check.html" if isinstance(report, Check) else "audit.html")
    return printable(template.render(report=report, version=version("feedline"))) + "\n"


def _with_code(text: str) -> Markup:
    """Sets what stands between backquotes as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part
        for index, part in enumerate(text.split("`"))
    )
