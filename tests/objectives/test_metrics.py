"""Metrics against scikit-learn, SciPy and plain loops."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn import metrics

from refimpl.errors import InputError
from refimpl.metrics import evaluate, higher_is_better
from refimpl.releases import Quirk

ROWS = 60
QID = np.repeat(np.arange(4), [5, 37, 2, 16])


def value(given, name, margin):
    return pytest.approx(
        evaluate(name, given.margin(margin), given.data, given.objective, given.params)[1], 2e-6
    )


def mean(losses):
    return lambda y, p, sample_weight: np.average(losses(y, p), weights=sample_weight)


def half_tweedie_deviance(y, p, sample_weight):
    constant = np.average(y**0.5 / (-0.5 * 0.5), weights=sample_weight)
    return metrics.mean_tweedie_deviance(y, p, sample_weight=sample_weight, power=1.5) / 2 - constant


REGRESSION = {
    "rmse": metrics.root_mean_squared_error,
    "rmsle": metrics.root_mean_squared_log_error,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "gamma-deviance": metrics.mean_gamma_deviance,
    "tweedie-nloglik@1.5": half_tweedie_deviance,
    "quantile": lambda *pair, **weights: metrics.mean_pinball_loss(*pair, alpha=0.3, **weights),
    "expectile": mean(lambda y, p: abs(0.3 - (y < p)) * (y - p) ** 2),
    "mphe": mean(lambda y, p: 2 * np.hypot(2, y - p) - 4),
    "poisson-nloglik": mean(lambda y, p: -stats.poisson.logpmf(y, p)),
    "gamma-nloglik": mean(lambda y, p: -stats.expon.logpdf(y, scale=p)),
}


@pytest.mark.parametrize("name", REGRESSION)
def test_regression(problem, rng, name):
    y, p, w = rng.integers(1, 9, ROWS), rng.uniform(1, 9, ROWS), rng.random(ROWS)
    given = problem({"quantile_alpha": 0.3, "expectile_alpha": 0.3, "huber_slope": 2}, y, weight=w)
    assert REGRESSION[name](y, p, sample_weight=w) == value(given, name, p)


@pytest.mark.parametrize("objective", ["binary:logistic", "binary:logitraw"])
def test_two_classes(problem, rng, objective):
    y, m, w = rng.integers(0, 2, ROWS), rng.integers(-5, 5, ROWS) / 2, rng.random(ROWS)
    given, p = problem({"objective": objective}, y, weight=w), 1 / (1 + np.exp(-m))
    assert metrics.log_loss(y, p, sample_weight=w) == value(given, "logloss", m)
    assert metrics.zero_one_loss(y, p > 0.5, sample_weight=w) == value(given, "error", m)
    assert metrics.zero_one_loss(y, p > 0.7, sample_weight=w) == value(given, "error@0.7", m)
    assert metrics.roc_auc_score(y, p, sample_weight=w) == value(given, "auc", m)
    assert precision_recall_area(y, p, w) == value(given, "aucpr", m)


def precision_recall_area(y, p, w):
    """Integrates precision along the straight pieces of the ROC curve."""
    false, true = np.array(metrics.roc_curve(y, p, sample_weight=w)[:2]) * [[w @ (1 - y)], [w @ y]]
    pieces = zip(itertools.pairwise(true), itertools.pairwise(false), strict=True)
    areas = (integrate.quad(lambda t, a=a, b=b: t / (t + np.interp(t, a, b)), *a)[0] for a, b in pieces)
    return sum(areas) / true[-1]


def test_many_classes(problem, rng):
    y, m, w = rng.integers(0, 3, ROWS), rng.normal(size=(ROWS, 3)), rng.random(ROWS)
    given = problem({"objective": "multi:softmax", "num_class": 3}, y, weight=w)
    p = np.exp(m) / np.exp(m).sum(axis=1, keepdims=True)
    assert metrics.log_loss(y, p, sample_weight=w) == value(given, "mlogloss", m)
    assert metrics.zero_one_loss(y, p.argmax(axis=1), sample_weight=w) == value(given, "merror", m)
    auc = metrics.roc_auc_score(y, p, sample_weight=w, multi_class="ovr", average="weighted")
    assert auc == value(given, "auc", m)
    assert np.mean([precision_recall_area(1 * (y == k), p[:, k], w) for k in range(3)]) == value(
        given, "aucpr", m
    )


def test_several_labels(problem, rng):
    y, p = rng.integers(0, 2, (ROWS, 3)), rng.random((ROWS, 3))
    assert metrics.roc_auc_score(y, p) == value(problem({}, y), "auc", p)
    assert np.sqrt(metrics.mean_squared_error(y, p)) == value(problem({}, y), "rmse", p)


def test_one_class_has_no_area(problem):
    given = problem({}, [1, 1])
    for name in ("auc", "aucpr"):
        assert np.isnan(evaluate(name, given.margin([0, 1]), given.data, given.objective, given.params)[1])


def test_queries(problem, rng):
    y, p, w = rng.integers(0, 2, ROWS), rng.normal(size=ROWS), rng.random(4)
    y[[0, 5, 42, 44]] = 1
    given = problem({"objective": "rank:pairwise", "eval_metric": "ndcg"}, y, qid=QID, weight=w)
    oracles = {
        "ndcg": lambda y, p: metrics.ndcg_score([y], [p]),
        "ndcg@3": lambda y, p: metrics.ndcg_score([y], [p], k=3),
        "map": metrics.average_precision_score,
        "pre@3": lambda y, p: y[np.argsort(-p)[:3]].mean(),
    }
    for name, oracle in oracles.items():
        scores = [oracle(y[query == QID], p[query == QID]) for query in range(4)]
        assert np.average(scores, weights=w) == value(given, name, p)


@pytest.mark.parametrize(("name", "expected"), [("ndcg", 1), ("map", 1), ("ndcg-", 0.25), ("map@2-", 0.25)])
def test_a_query_with_nothing_relevant(problem, name, expected):
    given = problem({"objective": "rank:pairwise"}, [0, 0, 1, 0], qid=[0, 0, 1, 1], weight=[3, 1])
    assert expected == value(given, name, [1, 0, 1, 0])


@pytest.mark.parametrize("quirks", [[], [Quirk.RANK_AUC_COUNTS_EQUAL_LABELS]])
def test_auc_of_queries_counts_pairs(problem, rng, quirks):
    y, p, shares = rng.integers(0, 3, ROWS), rng.integers(0, 6, ROWS), []
    for query in (0, 1, 3):  # two rows are too few
        rows = sorted(np.flatnonzero(query == QID), key=lambda row: -y[row])
        pairs = [(i, j) for i, j in itertools.combinations(rows, 2) if quirks or y[i] != y[j]]
        shares.append(np.mean([(1 + np.sign(p[i] - p[j])) / 2 for i, j in pairs]))
    assert np.mean(shares) == value(problem({}, y, quirks, qid=QID), "auc", p)


def test_survival(problem, rng):
    y, m = rng.integers(1, 6, ROWS) * rng.choice([-1, 1], ROWS), rng.normal(size=ROWS)
    losses = [np.log(np.exp(m[abs(y) >= y[row]]).sum()) - m[row] for row in np.flatnonzero(y > 0)]
    assert np.mean(losses) == value(problem({"objective": "survival:cox"}, y), "cox-nloglik", m)
    params, upper = (
        {"objective": "survival:aft", "aft_loss_distribution_scale": 2},
        np.where(y > 0, y, np.inf),
    )
    given, time = (
        problem(params, label_lower_bound=abs(y), label_upper_bound=upper),
        stats.lognorm(2, 0, np.exp(m)),
    )
    assert -np.where(y > 0, time.logpdf(abs(y)), time.logsf(abs(y))).mean() == value(given, "aft-nloglik", m)
    assert np.mean((y < 0) & (np.exp(m) >= -y)) == value(given, "interval-regression-accuracy", m)


def test_median_significance(problem, rng):
    y, p, w = rng.integers(0, 2, ROWS), -np.arange(ROWS), rng.random(ROWS)
    sums = [(w[:top] @ y[:top], w[:top] @ (1 - y[:top]) + 10) for top in range(1, ROWS)]
    values = [np.sqrt(2 * ((s + b) * np.log(1 + s / b) - s)) for s, b in sums]
    assert values[14] == value(problem({}, y, weight=w), "ams@0.25", p)
    assert max(values) == value(problem({}, y, weight=w), "ams@0", p)


def test_directions(problem):
    names = ["auc", "map@3", "pre", "ams@0.1", "mape", "rmse"]
    assert [higher_is_better(name, problem({}, [0]).release) for name in names] == [True] * 4 + [False] * 2


@pytest.mark.parametrize("name", ["accuracy", "ams", "error@x", "ndcg@0", "tweedie-nloglik@2", "rmse"])
def test_bad_metrics_are_named(problem, name):
    outputs = 2 if name == "rmse" else 1
    with pytest.raises(InputError, match=r"^eval_metric: "):
        value(problem({}, [0, 1]), name, np.zeros((2, outputs)))
