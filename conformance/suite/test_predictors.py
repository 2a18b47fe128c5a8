"""Load this model, score these rows. These are the only checks of a subject that cannot train.

Each kind of model gets ordinary rows, and only plain models get rows at the edges, so that one fault fails
one rule.
"""

import json

import numpy as np
import pytest

from conformance.implementations import aimed_rows as aims
from conformance.implementations.scores import check_scores, trained
from conformance.profiles import PROFILES
from conformance.suite import rule
from conformance.suite.labels import ALPHAS, OBJECTIVES, SOFTMAX, labelled
from conformance.suite.strategies import features, signal
from refimpl.arrays import f32
from refimpl.model_file import read_model

ROWS = 96
NUMBERS = ["continuous", "continuous and missing", "ties and missing"]
DART = {"booster": "dart", "rate_drop": 0.5, "one_drop": True}
PLAIN = {
    "hist": {},
    "exact": {"tree_method": "exact"},
    "pruned": {"tree_method": "exact", "gamma": 25},
    "lossguide": {"grow_policy": "lossguide", "max_leaves": 9, "max_depth": 0},
    "forest": {"num_parallel_tree": 3, "subsample": 0.7},
    "single-leaves": {"min_child_weight": 1e6, "base_score": 3},
}
SEVERAL = {
    "two-targets": {"targets": 2},
    "vector-leaves": {"targets": 2, "multi_strategy": "multi_output_tree"},
    "vector-classes": {"objective": "multi:softprob", "multi_strategy": "multi_output_tree"},
    "forest-of-classes": {"objective": "multi:softprob", "num_parallel_tree": 2},
    "quantiles": {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.5, 0.8]},
    "crossing-quantiles": {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55], "eta": 1},
}
CATEGORIES = {
    "one-hot": {"categories": "three categories"},
    "partition": {"categories": "many categories"},
    "sparse-codes": {"categories": "absent categories"},
}
# The aim of the rows, and how a finding names them.
ORDINARY = None, ""
THRESHOLDS = aims.around_threshold, ", with values on each threshold and one float32 step either side"
MISSING = aims.missing, ", with a missing value at each split"
UNSEEN = aims.any_category, ", with seen and unseen codes at each split"


def case_of(rng, targets=1, categories=None, named=False, **params):
    x, types = features(
        rng, [categories, "categories and missing", *NUMBERS] if categories else NUMBERS, ROWS
    )
    name = params.get("objective", "reg:squarederror")
    y = signal(rng, x, targets) + 5 * np.arange(targets)
    info = labelled(name, y - np.quantile(y[:, 0], 0.3, method="lower"), rng)  # skewed, to give an intercept
    info |= {"qid": np.arange(ROWS) // 12} if name.startswith("rank:") else {}
    info |= {"feature_types": types} if categories else {}
    needed = {"num_class": 3} if name in SOFTMAX else {ALPHAS[name]: 0.3} if name in ALPHAS else {}
    needed |= {} if params.get("booster") == "gblinear" else {"max_depth": 3, "min_child_weight": 0.1}
    return {"x": x, "info": info, "params": needed | params, "rounds": 4, "named": named}


def ordinary_rows(rng, case):
    """Complete, with known categories, and off every threshold."""
    columns = [rng.choice(column[~np.isnan(column)], ROWS) for column in case["x"].T]
    is_number = np.array(case["info"].get("feature_types", "q")) != "c"
    return f32(np.stack(columns, axis=1) + is_number * rng.uniform(0.01, 0.4, case["x"].shape))


def check_kind(judge, kind, settings, rows, rng):
    case, (aim, words) = case_of(rng, **settings), rows
    model, chosen = trained(judge, case), ordinary_rows(rng, case)
    if aim:
        chosen = aims.aimed_rows(read_model(json.loads(model))[0], np.vstack([chosen, case["x"]]), aim)
    check_scores(judge, f"the model `{kind}`{words}", case, model, chosen)


@pytest.fixture
def check(judge, pytestconfig):
    """One model for every ten examples of the profile. xgboost's other checks make one enough for it."""
    count = (
        PROFILES[pytestconfig.getoption("profile")].examples // 10 if hasattr(judge.subject, "source") else 1
    )
    seed = abs(int(pytestconfig.getoption("hypothesis_seed", None) or 0))

    def run(kind, settings, rows=ORDINARY):
        for rng in np.random.default_rng(seed).spawn(count):
            check_kind(judge, kind, settings, rows, rng)

    return run


@rule("predictor.sum")
@pytest.mark.parametrize("kind", PLAIN)
def test_trees(judge, check, kind):
    check(kind, PLAIN[kind])


@rule("predictor.link")
@pytest.mark.parametrize("name", [name for name in OBJECTIVES if name != "reg:squarederror"])
def test_objective(judge, check, name):
    check(name, {"objective": name})


@rule("predictor.outputs")
@pytest.mark.parametrize("kind", SEVERAL)
def test_outputs(judge, check, kind):
    check(kind, SEVERAL[kind])


@rule("predictor.dart")
def test_dart(judge, check):
    check("dart", DART)


@rule("predictor.linear")
def test_linear(judge, check):
    check("gblinear", {"booster": "gblinear"})


@rule("predictor.threshold")
@pytest.mark.parametrize("kind", ["hist", "exact"])
def test_thresholds(judge, check, kind):
    check(kind, PLAIN[kind], THRESHOLDS)


@rule("predictor.missing")
@pytest.mark.parametrize("kind", ["hist", "exact"])
def test_missing(judge, check, kind):
    check(kind, PLAIN[kind], MISSING)


@rule("predictor.categories")
@pytest.mark.parametrize("kind", CATEGORIES)
def test_categories(judge, check, kind):
    for rows in (ORDINARY, MISSING, UNSEEN):
        check(kind, CATEGORIES[kind], rows)


@rule("predictor.categories")
def test_named_categories(judge, check):
    check("categories from a data frame", CATEGORIES["partition"] | {"named": True})
