"""Whole trees, against trying every split of every node in exact arithmetic."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import refimpl
from refimpl.trees import search


def grown(X, g, h, params, **info):
    data = refimpl.DMatrix(X, **info)
    return refimpl.train({"eta": 1, **params}, data, 1, obj=lambda *_: (g, h)).model.trees[0]


def score(rows, g, h, params):
    G, H = (sum(map(Fraction, each[rows].tolist()), Fraction()) for each in (g, h))
    return max(abs(G) - Fraction(params["alpha"]), 0) ** 2 / (H + Fraction(params["lambda"]))


def left_sides(column, categorical):
    missing, values = np.isnan(column), np.unique(column[~np.isnan(column)])
    if categorical:
        subsets = [chosen for size in range(len(values) + 1) for chosen in combinations(values, size)]
    else:
        subsets = [values[:size] for size in range(len(values) + 1)]
    return [
        np.isin(column, chosen) | (missing & with_missing)
        for chosen in subsets
        for with_missing in (False, True)
    ]


def best_gain(X, rows, g, h, params, categorical):
    gains = [0]
    for column in X[rows].T:
        for left in left_sides(column, categorical):
            sides = rows[left], rows[~left]
            if all(len(side) and h[side].sum() >= params["min_child_weight"] for side in sides):
                gains.append(sum(score(side, g, h, params) for side in sides) - score(rows, g, h, params))
    return float(max(gains))


def check_every_node(tree, X, g, h, params, categorical=False):
    pending = [(0, np.arange(len(X)), 0)]
    while pending:
        node, rows, depth = pending.pop()
        assert tree.cover[node] == h[rows].sum()
        best = best_gain(X, rows, g, h, params, categorical) if depth < params["max_depth"] else 0
        assert tree.gain[node] == pytest.approx(best, abs=1e-4)
        if tree.left[node] >= 0:
            x = X[rows, tree.feature[node]]
            left = ~np.isin(x, tree.categories[node]) if categorical else x < tree.threshold[node]
            left = np.where(np.isnan(x), tree.default_left[node], left)
            pending += [(tree.left[node], rows[left], depth + 1), (tree.right[node], rows[~left], depth + 1)]


def problem(seed, levels, missing):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((40, 3)) < missing, np.nan, rng.integers(0, levels, (40, 3)))
    return X, rng.integers(-16, 17, 40) / 8, rng.integers(1, 9, 40) / 4


@pytest.mark.parametrize("method", ["exact", "hist", "approx"])
@pytest.mark.parametrize("seed", range(6))
def test_numeric_splits_are_the_best_there_are(method, seed):
    X, g, h = problem(seed, levels=9, missing=0.2 * (seed % 2))
    params = {"lambda": seed % 3, "alpha": seed // 4, "min_child_weight": seed, "max_depth": 3}
    tree = grown(X, g, h, params | {"tree_method": method})
    assert len(tree.left) >= 5
    check_every_node(tree, X, g, h, params)


@pytest.mark.parametrize("seed", range(4))
def test_without_penalties_ordering_categories_finds_the_best_subset(seed):
    X, g, h = problem(seed, levels=5, missing=0)
    params = {"lambda": 0, "alpha": 0, "min_child_weight": 0, "max_depth": 2}
    tree = grown(X, g, h, params, feature_types=["c"] * 3)
    assert tree.categories
    check_every_node(tree, X, g, h, params, categorical=True)


@pytest.mark.parametrize("release", ["3.2.0", "3.4.1"])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"tree_method": "exact"},
        {"alpha": 2, "max_delta_step": 0.2, "min_child_weight": 9},
        {"monotone_constraints": (1, -1), "lambda": 0, "min_child_weight": 0},
        {"multi_strategy": "multi_output_tree", "max_delta_step": 0.5},
    ],
)
def test_ruling_out_candidates_by_their_ceiling_changes_nothing(monkeypatch, release, params):
    rng = np.random.default_rng(0)
    X, y = np.where(rng.random((400, 5)) < 0.1, np.nan, rng.normal(size=(400, 5))), rng.normal(size=(400, 2))
    models = []
    for few in 0, np.inf:
        monkeypatch.setattr(search, "FEW_CANDIDATES", few)
        models.append(refimpl.train(params, refimpl.DMatrix(X, label=y), 2, release=release).save_raw("json"))
    assert models[0] == models[1]
