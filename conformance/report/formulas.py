"""LaTeX as MathML, which browsers typeset without scripts or fonts of ours."""

import html
import re
from functools import cache
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[{}]")
_NESTING = {"{": 1, r"\begin": 1, r"\left": 1, "}": -1, r"\end": -1, r"\right": -1}
_BREAKS = (r"\\", r"\quad", r"\qquad")


@cache
def typeset(latex: str) -> list[Markup]:
    """One element for each equation, so that a narrow screen can wrap between them."""
    return [_mathml(equation) for equation in _equations(latex) if equation.strip()]


def _equations(latex: str) -> list[str]:
    equations, start, depth = [], 0, 0
    for token in _TOKEN.finditer(latex):
        depth += _NESTING.get(token[0], 0)
        if depth == 0 and token[0] in _BREAKS:
            equations.append(latex[start : token.start()])
            start = token.end()
    return [*equations, latex[start:]]


def _mathml(latex: str) -> Markup:
    math = convert_to_element(latex, display="block")
    for element in math.iter():
        # The library leaves character references in the text. Its own serialiser would unescape markup too.
        element.text = element.text and html.unescape(element.text).replace(r"\_", "_")
        element.attrib.pop("href", None)
        if element.text == "|":  # a bar is a bracket here, but browsers space it as a relation
            element.attrib |= {"lspace": "0", "rspace": "0"}
    return Markup(tostring(math, encoding="unicode"))
