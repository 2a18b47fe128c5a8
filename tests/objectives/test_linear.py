"""gblinear against scikit-learn's elastic net, whose optimum it must reach by any route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import ElasticNet

from refimpl.errors import InputError
from refimpl.linear import SELECTORS, LinearUpdater, linear_margin
from refimpl.random import Engine
from refimpl.releases import Quirk

ROUTES = [(updater, selector) for updater, selectors in SELECTORS.items() for selector in selectors]


def trained(given, rounds):
    updater, engine, start = LinearUpdater(given.params, given.release), Engine(0), 0 * given.data.label
    weights = np.zeros((given.data.num_col() + 1, start.shape[1]), np.float32)
    for _ in range(rounds):
        updater.update(
            weights, given.data, *given.gradient(linear_margin(weights, given.data.features, start)), engine
        )
    return weights


@pytest.fixture
def table(rng):
    x = rng.normal(size=(50, 4)) * (rng.random((50, 4)) < 0.7)
    return x, x @ [[2, 0], [0, 1], [-1, 0.02], [0.05, 3]] + 1, rng.uniform(0.5, 3, 50)


@pytest.mark.parametrize(("updater", "selector"), ROUTES)
def test_reaches_the_elastic_net(problem, table, updater, selector):
    x, y, w = table
    params = {"updater": updater, "feature_selector": selector, "alpha": 0.1, "lambda": 0.3, "eta": 1}
    weights = trained(problem({"booster": "gblinear"} | params, y, x=x, weight=w), 40)
    expected = ElasticNet(alpha=0.4, l1_ratio=0.25, tol=1e-10).fit(x, y, sample_weight=w)
    assert (expected.coef_ == 0).any()
    assert_allclose(weights, [*expected.coef_.T, expected.intercept_], atol=1e-5)


def test_absent_missing_and_zero_are_alike(problem, table):
    x, y, _ = table
    dense, *others = (
        trained(problem({"booster": "gblinear"}, y, x=form), 3)
        for form in (x, sparse.csr_matrix(x), np.where(x == 0, np.nan, x))
    )
    assert_array_equal(others, [dense, dense])


@pytest.mark.parametrize(
    ("top_k", "quirks", "moved"), [(0, [], 4), (2, [], 2), (0, [Quirk.GREEDY_SKIPS_A_FEATURE], 3)]
)
def test_thrifty_moves_the_largest_steps(problem, table, top_k, quirks, moved):
    x, y, _ = table
    params = {
        "booster": "gblinear",
        "updater": "coord_descent",
        "feature_selector": "thrifty",
        "top_k": top_k,
    }
    weights = trained(problem(params, y[:, 0], quirks, x=x), 1)[:-1, 0]
    assert np.count_nonzero(weights) == moved
    assert weights[[0, 2]].all()


def test_tolerance_ends_training(problem, table):
    given = problem({"booster": "gblinear", "tolerance": 0.1}, table[1], x=table[0])
    assert_array_equal(trained(given, 10), trained(given, 30))
    assert (trained(given, 2) != trained(given, 10)).any()


@pytest.mark.parametrize(
    ("params", "info", "field"),
    [
        ({"feature_selector": "greedy"}, {}, "feature_selector"),
        ({"updater": "prune"}, {}, "updater"),
        ({}, {"feature_types": ["c"], "enable_categorical": True}, "feature_types"),
    ],
)
def test_bad_input_is_named(problem, params, info, field):
    with pytest.raises(InputError, match=f"^{field}: "):
        trained(problem({"booster": "gblinear"} | params, [0, 1], **info), 1)


@pytest.mark.parametrize(("copies", "arbitrary"), [(16, False), (17, True)])
def test_thrifty_ties_are_arbitrary_only_among_many_features(problem, copies, arbitrary):
    params = {"booster": "gblinear", "updater": "coord_descent", "feature_selector": "thrifty"}
    given = problem(params, [0, 1], x=np.tile([[0], [1]], copies))
    updater = LinearUpdater(given.params, given.release)
    updater.update(np.zeros((copies + 1, 1), np.float32), given.data, *given.gradient([0, 0]), Engine(0))
    assert updater.order_is_arbitrary == arbitrary
