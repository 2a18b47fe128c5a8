"""Numbers and sentences that every view of the results words the same way."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from conformance.results import Finding, Outcome, Results

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LONGEST_LIST = 12


def printable(text: str) -> str:
    """`text` with control characters spelled out, since terminals obey them and XML forbids them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shown(value: Any) -> str:
    """A value as text. A float32 gets the fewest digits that identify it."""
    if isinstance(value, list | tuple):
        rest = [f"… {len(value) - _LONGEST_LIST} more"] if len(value) > _LONGEST_LIST else []
        return "[" + ", ".join([*map(shown, value[:_LONGEST_LIST]), *rest]) + "]"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {shown(item)}" for key, item in value.items())
    if isinstance(value, float | np.floating):
        with np.errstate(over="ignore"):
            single = np.float32(value)
        return (str(single) if float(single) == value else f"{value:.9g}").removesuffix(".0")
    return "–" if value is None else str(value)


def shortened(text: str, length: int) -> str:
    """`text` without its middle, so that a condition keeps both its name and its threshold."""
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def share(fraction: float) -> str:
    return (
        f"{100 * fraction:.2g}%" if fraction < 0.1 else f"{fraction:.0%}" if fraction < 10 else "over 1000%"
    )


def sides(results: Results) -> list[str]:
    """What a finding's expected and observed values are called. In a diff they are the old and the new."""
    names = [subject.name for subject in results.subjects]
    return names if results.command == "diff" and len(names) == 2 else ["Expected", "Observed"]


def verdict_word(results: Results) -> str:
    return (
        "Same" if (results.command, results.verdict) == ("diff", "conforms") else results.verdict.capitalize()
    )


def sentence(text: str) -> str:
    """With a capital, unless it starts with a name such as xgboost or max_depth."""
    return re.sub(r"^(the|an?|no|this|these|some) ", lambda word: word[0].capitalize(), text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def place(finding: Finding) -> str:
    """Such as "xgboost 3.2.0, tree 3, node 7"."""
    numbered = {"tree": finding.tree, "node": finding.node}
    parts = [finding.subject, *(f"{name} {at}" for name, at in numbered.items() if at is not None)]
    return ", ".join(filter(None, parts))


def values(finding: Finding) -> dict[str, str]:
    """Those of the expected value, the observed value and the bound that the finding has."""
    bound = None if finding.bound is None else f"{finding.bound:.3g}"
    named = {"expected": finding.expected, "observed": finding.observed, "bound": bound}
    return {name: shown(value) for name, value in named.items() if value is not None}


def described(finding: Finding, sides: Sequence[str] = ("Expected", "Observed")) -> list[str]:
    """The finding as lines of plain text."""
    names = {"expected": sides[0], "observed": sides[1], "bound": "Bound"}
    numbers = "; ".join(f"{names[name]}: {value}" for name, value in values(finding).items())
    where = f" ({place(finding)})" if place(finding) else ""
    cause = finding.cause and f"Likely cause: {finding.cause}"
    return [line for line in (f"{finding.rule}{where}: {finding.summary}", numbers, cause) if line]


def tallies(results: Results) -> dict[str, dict[Outcome, int]]:
    """For each subject that has checks, how many had each outcome."""
    counts = Counter((check.subject, check.outcome) for check in results.checks)
    subjects = dict.fromkeys(check.subject for check in results.checks)
    return {subject: {outcome: counts[subject, outcome] for outcome in OUTCOMES} for subject in subjects}


def unchecked(results: Results) -> dict[tuple[str, Outcome, str], list[str]]:
    """The rules that got no answer, grouped by subject, outcome and reason."""
    groups: dict[tuple[str, Outcome, str], list[str]] = {}
    for check in results.checks:
        if check.outcome in ("refused", "crashed", "not checked"):
            groups.setdefault((check.subject, check.outcome, check.detail), []).append(check.rule)
    return groups
