"""Inputs on which one parameter is so close to an edge that an error of 1%, or of one, changes the result.

Random inputs seldom get there. `nox -s mutants -- parameters` shows whether one is missing.
"""

import numpy as np
import pytest

from conformance.judge import REFUSAL
from conformance.probes import objectives, training, trees
from conformance.replay import replay
from conformance.suite import rule
from refimpl.arrays import f32

X = f32(np.random.default_rng(0).normal(size=(8, 4)))
TABLE = {"x": X, "info": {"label": f32(X @ [4, 3, 2, 1])}}
STEP = {"x": f32([[0], [1]]), "info": {"label": f32([0, 8])}}


def case(table, rounds=1, **params):
    return table | {"params": params, "rounds": rounds}


@rule("split.allowed")
@pytest.mark.parametrize("least", [0.995, 1.005])
def test_children_at_the_least_weight(judge, least):
    replay(judge, case(STEP, min_child_weight=least))


@rule("split.default-direction")
@pytest.mark.parametrize("density", [0.745, 0.755])
def test_column_at_the_density_limit(judge, density):
    """Three values in four are present, and the missing one belongs on the right."""
    table = {"x": f32([[0], [1], [2], [np.nan]]), "info": {"label": f32([0, 0, 8, 8])}}
    replay(judge, case(table, tree_method="exact", opt_dense_col=density))


@rule("dart.drop.uniform")
@pytest.mark.parametrize(
    "params", [{"rate_drop": 0.9, "seed": 11}, {"skip_drop": 0.9, "seed": 13}], ids=["rate", "skip"]
)
def test_draw_just_below_a_dropout_rate(judge, params):
    """With these seeds, one draw of the newest release falls within 1% below the rate."""
    replay(judge, case(STEP, 6, **{"booster": "dart", "rate_drop": 0.9} | params))


@rule("linear.selectors")
@pytest.mark.parametrize("selector", ["greedy", "thrifty"])
def test_fewer_features_than_there_are(judge, selector):
    replay(
        judge, case(TABLE, booster="gblinear", updater="coord_descent", feature_selector=selector, top_k=2)
    )


@rule("linear.tolerance")
@pytest.mark.parametrize("tolerance", [0.995, 1.005])
def test_step_at_the_tolerance(judge, tolerance):
    """The bias moves by 2, 1, ½, ..."""
    table = STEP | {"x": f32([[0], [0]])}
    replay(judge, case(table, 5, booster="gblinear", base_score=0, tolerance=tolerance))


@rule("rank.normalization")
@pytest.mark.parametrize("switch", ["lambdarank_normalization", "lambdarank_score_normalization"])
def test_each_normalization_off(judge, switch):
    table = {"x": X, "info": {"label": f32(np.arange(8) % 3), "qid": np.arange(8) // 4}}
    replay(judge, case(table, 2, objective="rank:ndcg", min_child_weight=0, **{switch: False}))


@rule("metric.default")
def test_default_metric_off(judge):
    only_custom = {"train-mean": 4, "test-mean": 4}
    judge.expect(
        training.logged, case(STEP, eta=0, disable_default_eval_metric=True), {"logged": only_custom}
    )


@rule("intercept.value")
def test_estimate_asked_for_beside_a_given_intercept(judge):
    inputs = {"info": STEP["info"], "params": {"base_score": 3, "boost_from_average": 1}}
    judge.expect(objectives.intercept, inputs, {"base_score": f32([4])})


@rule("update.refresh")
def test_an_update_grows_nothing(judge):
    """No updater serves both values of `process_type`, so only here is losing it silent."""
    inputs = case(STEP, process_type="update", updater="grow_colmaker")
    judge.expect(trees.train, inputs, {REFUSAL: "an update cannot grow trees"})
