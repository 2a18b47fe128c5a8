"""The HTML report and the Markdown summary, filled in from `templates/`."""

import base64
import hashlib
import re
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from conformance.report import formulas, plots, tree_layout, wording
from conformance.report.view import View
from conformance.results import Results

LARGEST_PAGE = 5_000_000  # bytes
_MOST_CARDS = 300


def html_page(results: Results) -> str:
    """The page shows as many findings as fit, and says how many it left to `results.json`."""
    environment = _environment(autoescape=True)
    environment.filters["prose"] = _prose
    script, style = (_asset(name) for name in ("report.js", "report.css"))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = environment.get_template("page.html", globals={"results": results})
    most_cards = _MOST_CARDS
    while True:
        view = View(results, most_cards)
        page = wording.printable(
            template.render(view=view, script=script, script_hash=script_hash, style=style)
        )
        if len(page.encode()) < LARGEST_PAGE or not most_cards:
            return page
        most_cards //= 2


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
    environment.globals |= {
        "wording": wording,
        "formulas": formulas,
        "plots": plots,
        "tree_layout": tree_layout,
    }
    environment.filters |= {"shown": wording.shown, "values": wording.values}
    return environment


def _asset(name: str) -> Markup:
    return Markup(files("conformance.report").joinpath("templates", name).read_text("utf-8"))


def _prose(text: str) -> Markup:
    """Escaped text, in which `backticks` mark code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _markdown_text(value: object) -> str:
    """One line in which nothing is markup, a mention or a bare link."""
    line = " ".join(wording.printable(str(value)).split())
    return re.sub(r"[\\`*_\[\]<>|&~#@$!]|:(?=//)|(?<=www)\.", r"\\\g<0>", line)
