"""Every parameter is accounted for."""

import tomllib

import numpy as np
from hypothesis import given

from conformance.locations import SUITE
from conformance.probes import parameters, trees
from conformance.results import Parameter
from conformance.rules import rule_named
from conformance.suite import effort, rule
from conformance.suite.strategies import METHODS, cases, features, signal
from refimpl.objectives import OBJECTIVES
from refimpl.params import ALIASES, READERS

PLACES = tomllib.loads((SUITE / "parameters.toml").read_text("utf-8"))
OLD_OBJECTIVE_NAMES = {"reg:linear": "reg:squarederror"}
VALUES = {"eta": 0.7, "gamma": 9, "reg_lambda": 4, "reg_alpha": 2, "seed": 5, "nthread": 1}


def placed():
    for cited, names in PLACES["modelled"].items():
        yield from (Parameter(name, "modelled", rule_named(cited).id) for name in names)
    yield from (Parameter(name, "no effect", "parameters.no-effect") for name in PLACES["no_effect"])
    for reason, names in PLACES["out_of_scope"].items():
        yield from (Parameter(name, "out of scope", reason) for name in names)


@rule("parameters.placed")
def test_every_name_has_a_place(judge):
    seen, places = judge.observe(parameters.names, {}), {each.name: each for each in placed()}
    new = f"{judge.subject.name} has it, and the suite does not know it"
    judge.parameters += [places.get(name, Parameter(name, "unplaced", new)) for name in seen["parameters"]]
    unplaced = {*seen["parameters"]} - {*places} | {*seen["objectives"]} - {*OBJECTIVES, *OLD_OBJECTIVE_NAMES}
    judge.holds(not unplaced, f"not accounted for: {', '.join(sorted(unplaced))}")
    # If the listing itself broke, nothing would be unplaced.
    lost = {*READERS} - {*seen["parameters"]} - {"expectile_alpha"}
    judge.holds(not lost, f"the library no longer lists {', '.join(sorted(lost))}")


@rule("parameters.no-effect")
@effort(0.25)
@given(case=cases({"booster": ("gblinear",)}, METHODS, (1, 1), {"base_score": 0}, weights=("none",)))
def test_idle_settings(judge, case):
    """With whole labels every sum is exact, so it does not matter which histograms are subtracted."""
    case["info"]["label"] = np.round(case["info"]["label"])
    changes = {"plain": {}} | {name: {name: value} for name, value in PLACES["no_effect"].items()}
    judge.routes(parameters.in_own_config, case | {"changes": changes})


def _table():
    rng = np.random.default_rng(0)
    x, _ = features(rng, ["continuous", "few values"], 24)
    return {"x": x, "info": {"label": np.abs(signal(rng, x)[:, 0])}}


@rule("parameters.aliases")
def test_other_names_of_parameters(judge):
    pairs = [
        ({name: VALUES[name]}, {alias: VALUES[name]}) for alias, name in ALIASES.items() if name in VALUES
    ]
    pairs += [({"objective": name}, {"objective": alias}) for alias, name in OLD_OBJECTIVE_NAMES.items()]
    for usual, other in pairs:
        changes = {str(usual): usual, str(other): other}
        judge.routes(trees.variants, _table() | {"params": {"subsample": 0.7}, "changes": changes})


@rule("parameters.aliases")
def test_other_names_of_a_matrix_s_fields(judge):
    fields = {"sizes": [10, 6, 8], "weight": [1, 5, 0.5], "margin": np.cos(np.arange(24))}
    judge.routes(parameters.ranking_scores, {"x": _table()["x"], "y": _table()["info"]["label"]} | fields)
