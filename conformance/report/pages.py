"""The HTML report and the Markdown summary, filled in from `templates/`."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from conformance.report import wording
from conformance.results import Results


def html_page(results: Results) -> str:
    return _environment(autoescape=True).get_template("page.html").render(results=results)


def markdown_summary(results: Results) -> str:
    environment = _environment(autoescape=False)
    environment.finalize = _markdown_text
    return environment.get_template("summary.md").render(results=results)


def _environment(autoescape: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("conformance.report"),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["wording"] = wording
    return environment


def _markdown_text(value: object) -> str:
    """One line in which nothing is markup, a mention or a bare link."""
    line = " ".join(wording.printable(str(value)).split())
    return re.sub(r"[\\`*_\[\]<>|&~#@$!]|:(?=//)|(?<=www)\.", r"\\\g<0>", line)
