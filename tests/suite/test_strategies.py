"""In as many examples as five properties get in ci, the strategies reach each edge and grow real trees."""

import importlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.probes import trees
from conformance.profiles import PROFILES
from conformance.subjects.reference import run_reference
from conformance.suite import strategies
from conformance.suite.labels import OBJECTIVES
from conformance.sweep import configuration
from refimpl.model_file import read_model
from refimpl.params import parse_params
from refimpl.releases import release_of


def examples(strategy, count=5 * PROFILES["ci"].examples):
    found = []
    settings(max_examples=count)(given(strategy)(lambda example: found.append(example)))()
    return found


def model_text(case):
    return run_reference(release_of(), trees.train, case)["model"]


def first_tree(case):
    return read_model(json.loads(model_text(case)))[0].trees[0]


@pytest.fixture(scope="module")
def grown():
    choices = {"min_child_weight": (2, 3), "max_depth": (3,)}
    return [(case, first_tree(case)) for case in examples(strategies.cases(choices, rounds=(1, 1)))]


def has_tied_features(case, tree):
    column = case["x"][:, tree.feature[0]]
    return tree.left[0] > 0 and sum(np.array_equal(column, each, equal_nan=True) for each in case["x"].T) > 1


EDGES = {
    "one row": lambda case, tree: len(case["x"]) == 1,
    "duplicate rows": lambda case, tree: len(np.unique(case["x"], axis=0)) < len(case["x"]),
    "a constant column": lambda case, tree: len(case["x"]) > 5 and (np.ptp(case["x"], axis=0) == 0).any(),
    "a column all missing": lambda case, tree: len(case["x"]) > 5 and np.isnan(case["x"]).all(axis=0).any(),
    "a zero weight": lambda case, tree: 0 in case["info"].get("weight", ()),
    "tied features": has_tied_features,
    "a child at min_child_weight": lambda case, tree: (
        case["params"].get("min_child_weight") in tree.cover[1:]
    ),
    "missing values sent left": lambda case, tree: (
        case["params"]["tree_method"] != "exact" and tree.default_left.any()
    ),
}


@pytest.mark.parametrize("edge", EDGES)
def test_an_edge_is_reached(grown, edge):
    assert any(EDGES[edge](case, tree) for case, tree in grown)


def test_most_trees_are_real(grown):
    assert np.mean([len(tree.left) >= 5 for _, tree in grown]) > 0.5


def test_examples_do_not_depend_on_the_modules_that_are_loaded(tmp_path, monkeypatch):
    before = examples(st.integers())
    (tmp_path / "literals.py").write_text(f"NUMBERS = {list(range(5000, 5300))}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("hypothesis.internal.conjecture.providers.is_local_module_file", lambda path: True)
    importlib.import_module("literals")
    assert examples(st.integers()) == before


def test_margins_are_extreme_at_times():
    assert (
        max(abs(table["info"]["base_margin"]).max() for table in examples(strategies.tables(margins=True)))
        > 50
    )


def test_gamma_lands_on_a_gain(grown):
    gains = [(case, tree.gain[0]) for case, tree in grown if tree.left[0] > 0]
    gammas = [
        parse_params(strategies.at_a_gain(case, model_text(case), 0, 0)["params"]).gamma for case, _ in gains
    ]
    assert np.mean([gamma == gain for gamma, (_, gain) in zip(gammas, gains, strict=True)]) > 0.9


def test_the_mix_holds_every_objective_and_feature():
    mixed = list(map(configuration, range(200)))
    assert {case["params"].get("objective") for case in mixed} == {None, *OBJECTIVES}
    used = {name for case in mixed for name in [*case, *case["params"], *case["info"]]}
    assert used >= {
        *(
            "gradients",
            "then",
            "feature_types",
            "feature_weights",
            "base_margin",
            "weight",
            "feature_selector",
        ),
        *(
            "monotone_constraints",
            "interaction_constraints",
            "multi_strategy",
            "rate_drop",
            "sampling_method",
        ),
        *("colsample_bynode", "num_parallel_tree", "grow_policy", "seed_per_iteration", "sparse", "missing"),
    }
