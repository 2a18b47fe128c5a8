"""The audit raises no false alarm."""

import numpy as np
import pytest

import refimpl
from conformance.auditing import audit_model, tree, workers
from refimpl.releases import Quirk, release_of

LOGISTIC = {"objective": "binary:logistic"}


@pytest.fixture(autouse=True)
def node_by_node(monkeypatch):
    """Growing a tree again would hide a bound that is too tight."""
    monkeypatch.setattr(tree, "_identical", lambda *_: False)


def assert_conforms(audit):
    assert (audit.findings, audit.unchecked) == ([], [])
    assert audit.nodes > 0


def test_500_deep_rounds_on_several_threads(bench):
    X, signal = bench.table(1500)
    params = LOGISTIC | {"max_depth": 12, "nthread": 4, "min_child_weight": 0.1, "max_bin": 32, "eta": 0.1}
    audit = bench.audit(bench.train(X, signal > 0, params, 500), X, signal > 0, params)
    assert_conforms(audit)
    assert audit.nodes > 20_000


@pytest.mark.parametrize("method", ["hist", "approx", "exact"])
@pytest.mark.parametrize("kind", ["large labels", "heavy ties", "spread weights"])
def test_awkward_numbers(bench, method, kind):
    X, y = bench.table(3000)
    params, info = {"tree_method": method, "nthread": 3, "gamma": 0.5}, {}
    if kind == "large labels":
        y = 400_000 + 50_000 * y
    elif kind == "heavy ties":
        X, y = np.sign(np.tile(X, 2)), np.sign(y)
    else:
        info["weight"] = np.exp(np.random.default_rng(1).normal(size=len(y)) * 3)
    assert_conforms(bench.audit(bench.train(X, y, params, 12, **info), X, y, params, **info))


@pytest.mark.parametrize(
    "params",
    [
        {"subsample": 0.6, "colsample_bylevel": 0.7, "colsample_bynode": 0.7, "max_leaves": 11, "seed": 3},
        {"grow_policy": "lossguide", "max_leaves": 14, "max_depth": 0, "colsample_bynode": 0.5},
        {"booster": "dart", "rate_drop": 0.4, "num_parallel_tree": 2},
        {"monotone_constraints": "(1,0,0,-1)", "interaction_constraints": "[[0,1],[2,3]]", "alpha": 1},
        {
            "objective": "reg:quantileerror",
            "quantile_alpha": [0.2, 0.8],
            "multi_strategy": "multi_output_tree",
        },
        {"booster": "gblinear", "updater": "coord_descent", "nthread": 2},
    ],
)
def test_kinds_of_model(bench, params):
    X, y = bench.table(800)
    lacks_categories = "updater" in params or (
        "multi_strategy" in params and Quirk.VECTOR_NO_CATEGORIES in release_of(bench.xgboost.__version__)
    )
    info = {} if lacks_categories else {"feature_types": list("qqqqcq"), "enable_categorical": True}
    assert_conforms(bench.audit(bench.train(X, y, params, **info), X, y, params, **info))


@pytest.mark.parametrize("objective", ["binary:logistic", "count:poisson", "multi:softprob", "rank:pairwise"])
def test_a_model_from_another_maths_library(bench, monkeypatch, objective):
    """Its exp is a step off for a quarter of all arguments, so its trees are nearly, but not quite, ours."""
    X, signal = bench.table(1500)
    y, params = signal > 0, {"objective": objective, "num_class": 2 * objective.startswith("multi")}

    def other_exp(x):
        return (np.exp(x, dtype=float) * (1 + 2.0**-25)).astype(x.dtype)

    with monkeypatch.context() as patch:
        for module in ("elementary", "objectives.classification", "objectives.regression"):
            patch.setattr(f"refimpl.{module}.exp", other_exp)
        booster = refimpl.train(params, refimpl.DMatrix(X, label=y), 30)
    audit = audit_model(booster.model, refimpl.DMatrix(X, label=y), params, booster.release)
    assert_conforms(audit)
    assert 0 < audit.error_share["leaf.value"] < 1


def test_the_thread_count_of_a_gradient_based_sample_is_found(bench):
    X, y = bench.table(500)
    params = {"subsample": 0.5, "sampling_method": "gradient_based"}
    booster = refimpl.train(params | {"nthread": 5}, refimpl.DMatrix(X, label=y), 3, release="3.2.0")
    assert_conforms(audit_model(booster.model, refimpl.DMatrix(X, label=y), params, booster.release))


def test_processes_share_the_work_and_find_the_same(bench, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SHARING", 0)
    X, y = bench.table(500)
    params = {"subsample": 0.7, "colsample_bynode": 0.7}
    model = bench.train(X, y, params, 12)
    for index in 2, 11:
        model.trees[index].cover[1] += 1
    alone, shared = (bench.audit(model, X, y, params, {"workers": count}) for count in (1, 3))
    assert [each.tree for each in shared.findings] == [2, 11]
    assert shared == alone


def test_given_cuts_stand_in_for_the_sketch(bench):
    X, y = bench.table(900)
    other = bench.xgboost.QuantileDMatrix(X[::2] * 2, max_bin=16)
    matrix = bench.xgboost.QuantileDMatrix(X, label=y, ref=other, max_bin=16)
    booster = refimpl.Booster(model_file=bench.xgboost.train({"max_bin": 16}, matrix, 3).save_raw("json"))
    arguments = booster.model, refimpl.DMatrix(X, label=y), {"max_bin": 16}, booster.release
    assert_conforms(audit_model(*arguments, foreign_cuts=matrix.get_quantile_cut()))
    assert audit_model(*arguments).findings[0].rule == "split.threshold"


def test_only_defects_that_changed_the_model_are_named(bench):
    X, y = bench.table(300)
    for params, defects in ({"alpha": 3, "max_delta_step": 100}, [Quirk.GAIN_OMITS_L1]), ({"alpha": 3}, []):
        booster = refimpl.train(params, refimpl.DMatrix(X, label=y), 2, release="3.3.0")
        audit = audit_model(
            booster.model, refimpl.DMatrix(X, label=y), params, booster.release, users_model=True
        )
        assert_conforms(audit)
        assert audit.defects == defects
