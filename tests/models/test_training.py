"""The loop over rounds: logs, early stopping, resuming and folds."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import refimpl
from conformance.probes.training import scripted
from refimpl import DMatrix, InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3)).astype(np.float32)
Y = X[:, 0] + RNG.normal(size=30)
POISSON, COUNTS = {"objective": "count:poisson"}, DMatrix(X, np.abs(Y))
SAMPLED = {"subsample": 0.5, "colsample_bynode": 0.7, "max_depth": 2, "seed": 4}


def train(params, rounds, **options):
    return refimpl.train(params, DMatrix(X, Y), rounds, verbose_eval=False, **options)


def rmse(booster, x, y):
    return np.sqrt(np.mean((booster.inplace_predict(x) - y) ** 2))


@pytest.mark.parametrize("params", [{}, {"rate_drop": 0.5}, {"booster": "gblinear"}])
def test_the_log_follows_the_model(params):
    log = {}
    train(params, 3, evals=[(DMatrix(-X, Y), "test")], evals_result=log)
    assert_allclose(log["test"]["rmse"], [rmse(train(params, rounds), -X, Y) for rounds in (1, 2, 3)], 1e-6)


@pytest.mark.parametrize(
    ("name", "options", "rounds", "best"),
    [("loss", {}, 4, 1), ("auc", {}, 3, 0), ("auc", {"maximize": False}, 4, 1)],
)
def test_early_stopping(name, options, rounds, best):
    scores = [3, 2, 2, 2.5, 1, 0]
    watch = {"evals": [(DMatrix(X, Y), "test")], "custom_metric": scripted(scores, name)}
    booster = train({}, 6, early_stopping_rounds=2, **watch, **options)
    assert (booster.num_boosted_rounds(), booster.best_iteration, booster.best_score) == (
        rounds,
        best,
        scores[best],
    )
    assert refimpl.load_model(booster.save_raw()).best_iteration == best
    assert not hasattr(booster[:1], "best_iteration")


def test_a_custom_objective_is_boost():
    data, params = DMatrix(X, Y), {"base_score": 0}
    by_hand = refimpl.Booster(params, [data])
    for iteration in range(2):
        by_hand.boost(data, iteration, grad=by_hand.predict(data) - data.get_label(), hess=np.ones(30))
    custom = train(params, 2, obj=lambda margin, data: (margin - data.get_label(), np.ones(30)))
    assert by_hand.get_dump() == custom.get_dump() == train(params, 2).get_dump()


@pytest.mark.parametrize(("release", "same"), [("3.4.1", True), ("3.2.0", False)])
def test_resuming_from_a_booster(release, same):
    half = train(SAMPLED, 2, release=release)
    resumed = train({}, 2, xgb_model=half)
    assert (resumed.save_raw() == train(SAMPLED, 4, release=release).save_raw()) == same
    assert (half.num_boosted_rounds(), resumed.release) == (2, half.release)


def test_a_file_holds_no_training_parameters(tmp_path):
    train({"eta": 0.9}, 1).save_model(tmp_path / "half.ubj")
    assert (
        train({"eta": 0.9}, 1, xgb_model=tmp_path / "half.ubj").save_raw()
        == train({"eta": 0.9}, 2).save_raw()
    )
    assert train({}, 1, xgb_model=tmp_path / "half.ubj").save_raw() != train({"eta": 0.9}, 2).save_raw()


@pytest.mark.parametrize(("release", "same"), [("3.4.1", True), ("3.2.0", False)])
def test_another_booster_between_rounds(release, same):
    data, booster = DMatrix(X, Y), refimpl.Booster(SAMPLED, release=release)
    for iteration in range(3):
        booster.update(data, iteration)
        train({"subsample": 0.5}, 1, release=release)
    assert (booster.save_raw() == train(SAMPLED, 3, release=release).save_raw()) == same


@pytest.mark.parametrize("release", ["3.4.1", "3.2.0"])
def test_a_pickle_is_a_copy_without_the_data(release):
    def resumed(journey):
        return train({}, 2, xgb_model=journey(train(SAMPLED, 2, release=release))).save_raw()

    assert resumed(lambda booster: pickle.loads(pickle.dumps(booster))) == resumed(refimpl.Booster.copy)
    booster = refimpl.Booster(release=release)
    booster.update(DMatrix(X, Y), 0)
    assert X.tobytes() not in pickle.dumps(booster)


def test_set_param_between_rounds():
    data, booster = DMatrix(X, Y), train({"eval_metric": "mae"}, 1)
    before = booster.predict(data)
    booster.set_param({"learning_rate": 0, "eval_metric": "rmse"})
    booster.update(data, 1)
    assert_array_equal(booster.predict(data), before)
    assert [field.partition(":")[0] for field in booster.eval(data).split()] == [
        "[0]",
        "eval-mae",
        "eval-rmse",
    ]


def test_cross_validation():
    folds = np.split(np.random.RandomState(5).permutation(30), 3)
    errors = []
    for held_out in folds:
        kept = np.setdiff1d(np.arange(30), held_out)
        errors.append(rmse(refimpl.train({}, DMatrix(X[kept], Y[kept]), 2), X[held_out], Y[held_out]))
    last = refimpl.cv({}, DMatrix(X, Y), 2, seed=5).iloc[-1]
    assert_allclose(last[["test-rmse-mean", "test-rmse-std"]], [np.mean(errors), np.std(errors)], 1e-5)


def test_folds_keep_queries_whole():
    sizes = []
    data = DMatrix(X, Y > 0, group=[4, 6, 20], weight=[4, 6, 20])

    def note(prediction, part):
        assert_array_equal(part.get_group(), part.get_weight())
        sizes.append(part.get_group().tolist())
        return "none", 0

    refimpl.cv({"objective": "rank:pairwise"}, data, 1, shuffle=False, custom_metric=note)
    assert sizes == [[6, 20], [4], [4, 20], [6], [4, 6], [20]]


@pytest.mark.parametrize(
    ("field", "call"),
    [
        ("dtrain", lambda: refimpl.train({}, X)),
        ("evals", lambda: train({}, 1, early_stopping_rounds=1)),
        ("evals", lambda: train({}, 1, evals=[(DMatrix(X, Y), "held-out")])),
        ("grad", lambda: train({}, 1, obj=lambda margin, data: (margin[1:], margin))),
        ("weight", lambda: refimpl.train({}, DMatrix(X, Y, weight=[1, 2]))),
        ("max_dept", lambda: train({"max_dept": 3}, 1)),
        (
            "objective",
            lambda: refimpl.train({}, COUNTS, xgb_model=refimpl.train(POISSON, COUNTS, 1).save_raw()),
        ),
        ("nfold", lambda: refimpl.cv({}, DMatrix(X, Y), nfold=31)),
        ("release", lambda: train({}, 1, release="2.1.4")),
    ],
)
def test_bad_calls(field, call):
    with pytest.raises(InputError, match=f"^{field}"):
        call()


def test_one_matrix_serves_releases_that_cut_it_differently():
    x = np.random.default_rng(0).normal(size=(300, 1))
    shared, cuts = refimpl.DMatrix(x, x), []
    for release in ("3.2.0", "3.4.1"):
        for data in (shared, refimpl.DMatrix(x, x)):
            refimpl.train({"max_bin": 8}, data, 1, release=release)
            cuts.append(data.get_quantile_cut()[1].tolist())
    assert cuts[0] == cuts[1] != cuts[2] == cuts[3]


def test_an_old_release_keeps_its_kind_of_booster():
    data = refimpl.DMatrix(np.eye(2), [0, 1])
    plain = refimpl.train({}, data, 1, release="3.2.0")
    with pytest.raises(refimpl.InputError, match="cannot go on as dart"):
        refimpl.train({"booster": "dart"}, data, 1, xgb_model=plain)


@pytest.mark.parametrize(("metric", "label"), [("aucpr", 1.5), ("poisson-nloglik", -1)])
def test_a_label_outside_a_metrics_domain(metric, label):
    data = refimpl.DMatrix(np.eye(2), [0, label])
    with pytest.raises(refimpl.InputError, match=r"^label: must be "):
        refimpl.train({"eval_metric": metric}, data, 1).eval(data)
