"""The catalogue of rules: one TOML file for each area."""

import difflib
import tomllib
from functools import cache
from pathlib import Path

from conformance.results import Rule
from refimpl.errors import InputError

# These two are about a run, not about xgboost, so no check of the suite cites them.
COMPLETE = Rule(
    "audit.complete",
    "The audit",
    "Every part of the model was verified",
    "If some part of a model cannot be checked, the audit says why, and its verdict is undecided.",
)
SPEED = Rule(
    "speed.ratio",
    "Speed",
    "No slower than the baseline",
    "No ratio of times rises above its baseline by more than the noise between two runs.",
)


@cache
def catalogue() -> dict[str, Rule]:
    """Every rule by its id, in the order of the areas."""
    areas = [tomllib.loads(path.read_text("utf-8")) for path in sorted(Path(__file__).parent.glob("*.toml"))]
    rules: dict[str, Rule] = {}
    for area in sorted(areas, key=lambda area: area["order"]):
        for rule in area["rule"]:
            assert rule["id"] not in rules, f"{rule['id']} is defined twice"
            rule["statement"] = " ".join(rule["statement"].split())
            rules[rule["id"]] = Rule(area=area["area"], **rule)
    return rules


def rule_named(name: str) -> Rule:
    if name not in catalogue():
        similar = difflib.get_close_matches(name, catalogue(), n=3, cutoff=0.5)
        hint = f"did you mean {' or '.join(similar)}?" if similar else "`xgbconform explain` lists them"
        raise InputError(f"there is no rule called {name!r}; {hint}")
    return catalogue()[name]
