"""The audit catches what is wrong, at the right node, and says what it cannot decide."""

import copy
from functools import cache

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

LOGISTIC = {"objective": "binary:logistic", "max_depth": 4}
REGULARISED = {"lambda": 2, "alpha": 1, "eta": 0.3, "max_delta_step": 1, "min_child_weight": 60, "gamma": 6}
SET_UPS = [
    {"max_depth": 3},
    LOGISTIC | {"subsample": 0.8, "colsample_bynode": 0.8},
    {"tree_method": "exact", "max_depth": 3, "gamma": 5},
    {"tree_method": "approx", "max_depth": 3, "booster": "dart", "rate_drop": 0.5},
    {"grow_policy": "lossguide", "max_leaves": 7, "monotone_constraints": "(0,0,0,1)"},
    {"objective": "multi:softprob", "num_class": 2, "multi_strategy": "multi_output_tree", "max_depth": 3},
]


@cache
def trained(bench, index):
    X, signal = bench.table(400, index)
    y = signal > 0 if "objective" in SET_UPS[index] else signal
    return bench.train(X, y, SET_UPS[index], 3), X, y


def first(audit):
    return audit.findings[0].rule, audit.findings[0].tree, audit.findings[0].node


@settings(max_examples=150)
@given(st.data())
def test_any_material_edit_is_caught_at_its_node(bench, data):
    index = data.draw(st.integers(0, len(SET_UPS) - 1))
    honest, X, y = trained(bench, index)
    model, number = copy.deepcopy(honest), data.draw(st.integers(0, 2))
    tree = model.trees[number]
    node = data.draw(st.sampled_from(np.flatnonzero(~tree.deleted).tolist()))
    own = ["value"] if tree.left[node] < 0 else ["gain", "feature", "threshold", "default_left"]
    field = data.draw(st.sampled_from(["cover", "weight", *own]))
    values = getattr(tree, field)
    if field == "default_left":
        values[node] = not values[node]
    elif field == "feature":
        values[node] = (values[node] + data.draw(st.integers(1, 5))) % 6
    elif field == "threshold":
        values[node] += data.draw(st.sampled_from([-1, -1e-3, 1e-3, 1]))
    else:
        assume(np.abs(values[node]).max() > 0.01)  # a tenth of a percent of nearly nothing is not material
        values[node] *= data.draw(st.sampled_from([0.999, 1.001, -1, 2, np.nan]))
    assert first(bench.audit(model, X, y, SET_UPS[index]))[1:] == (number, node)


@pytest.mark.parametrize("index", range(len(SET_UPS)))
def test_the_unedited_models_pass(bench, index):
    assert bench.audit(*trained(bench, index), SET_UPS[index]).ok


def test_one_leaf_off_by_a_tenth_of_a_percent_late_in_a_long_run(bench):
    X, signal = bench.table(5000)
    model = bench.train(X, signal > 0, LOGISTIC, 100)
    leaf = np.flatnonzero(model.trees[95].is_leaf)[3]
    model.trees[95].value[leaf] *= 1.001
    audit = bench.audit(model, X, signal > 0, LOGISTIC)
    assert first(audit) == ("leaf.value", 95, leaf)
    assert "only this leaf" in audit.findings[0].cause


def test_one_flipped_label_in_5000(bench):
    X, signal = bench.table(5000)
    y, params = signal > 0, LOGISTIC | {"base_score": 0.5}
    model = bench.train(X, y, params)
    y[1234] = not y[1234]
    audit = bench.audit(model, X, y, params)
    assert first(audit) == ("node.weight", 0, 0)
    assert f"sum of g differs by {1 if y[1234] else -1};" in audit.findings[0].cause


@pytest.mark.parametrize("params", [{}, LOGISTIC])
def test_ten_dropped_rows_in_5000(bench, params):
    X, signal = bench.table(5000)
    audit = bench.audit(bench.train(X[10:], signal[10:] > 0, params), X, signal > 0, params)
    assert audit.findings[0].cause == "the root covers 10 rows fewer than the data"


def test_a_feature_hidden_during_training(bench):
    X, y = bench.table(5000)
    audit = bench.audit(bench.train(np.where(np.arange(6) == 2, np.nan, X), y, {}), X, y, {})
    assert audit.findings[0].rule == "split.best"
    assert "feature 2 is better but never used" in audit.findings[0].cause


@pytest.mark.parametrize("method", ["hist", "exact"])
def test_a_tree_stopped_a_level_early(bench, method):
    X, y = bench.table(5000)
    model = bench.train(X, y, {"tree_method": method, "max_depth": 3})
    audit = bench.audit(model, X, y, {"tree_method": method, "max_depth": 4})
    assert first(audit) == ("leaf.stop", 0, 7)
    assert audit.findings[0].cause == "the tree fits max_depth = 3, not 4"


@pytest.mark.parametrize("factor", [0.98, 1.02])
@pytest.mark.parametrize("name", [*REGULARISED, "subsample", "rate_drop"])
def test_a_parameter_off_by_two_percent(bench, name, factor):
    X, y = bench.table(5000)
    params = REGULARISED | {"subsample": 0.9, "rate_drop": 0.5 * (name == "rate_drop"), "booster": "dart"}
    model, right = (bench.train(X, y, params | {name: params[name] * each}, 30) for each in (factor, 1))
    assert not np.array_equal(
        *(np.concatenate([tree.value for tree in each.trees]) for each in (model, right))
    )
    audit = bench.audit(model, X, y, params)
    assert audit.findings
    if name in ("lambda", "alpha", "eta", "max_delta_step"):
        assert f"fit {name} = {params[name] * factor:.4g}, not {params[name]}" in audit.findings[0].cause


@pytest.mark.parametrize(
    ("used", "claimed", "rule"),
    [
        ({}, {"monotone_constraints": "(0,0,0,-1)"}, "constraint.monotone"),
        ({}, {"interaction_constraints": "[[0],[1]]"}, "constraint.interaction"),
        ({}, {"colsample_bytree": 0.4}, "sample.columns"),
        ({}, {"max_depth": 5}, "split.allowed"),
        ({}, {"max_leaves": 9}, "split.allowed"),
        ({}, {"max_bin": 19}, "split.threshold"),
        ({"max_leaves": 9}, {"max_leaves": 9, "grow_policy": "lossguide"}, "leaf.stop"),
        ({"tree_method": "exact", "gamma": 9}, {"tree_method": "exact", "gamma": 7}, "leaf.stop"),
        ({"base_score": 1}, {}, "intercept.value"),
        ({}, {"objective": "reg:pseudohubererror"}, "model.shape"),
        ({}, {"num_parallel_tree": 2}, "model.shape"),
        ({"booster": "gblinear"}, {"booster": "gblinear", "eta": 0.51, "nthread": 1}, "linear.weights"),
    ],
)
def test_each_rule_can_fail(bench, used, claimed, rule):
    X, y = bench.table(1000)
    assert rule in {each.rule for each in bench.audit(bench.train(X, y, used, 2), X, y, claimed).findings}


def test_a_pruned_node_had_nothing_worth_gamma_below_it(bench):
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5 + [[0, 0]])
    y, params = 10.0 * (X[:, 0] != X[:, 1]), {"tree_method": "exact", "max_depth": 2}
    model = bench.train(X, y, params | {"gamma": 1000}, 1)
    assert first(bench.audit(model, X, y, params | {"gamma": 50})) == ("leaf.stop", 0, 0)


def test_an_edited_dart_weight(bench):
    model, X, y = copy.deepcopy(trained(bench, 3))
    model.tree_weights[1] *= 1.001
    assert first(bench.audit(model, X, y, SET_UPS[3])) == ("dart.weights", 1, None)


@pytest.mark.parametrize(
    ("used", "claimed", "why"),
    [
        ({}, {"process_type": "update", "updater": "refresh"}, "other data"),
        ({"booster": "gblinear"}, {"booster": "gblinear", "eta": 0.51}, "race"),
        ({"colsample_bytree": 0.4, "seed": 1}, {"colsample_bytree": 0.4}, "macOS or Windows"),
    ],
)
def test_what_cannot_be_decided_is_not_passed(bench, used, claimed, why):
    X, y = bench.table(300)
    audit = bench.audit(bench.train(X, y, used), X, y, claimed, {"users_model": True})
    assert not audit.ok
    assert not audit.findings
    assert why in audit.unchecked[0]
