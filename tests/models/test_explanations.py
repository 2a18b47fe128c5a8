"""Shapley values against their definition; importance and dumps against the trees they describe."""

import json
from itertools import combinations
from math import factorial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from refimpl import dump, importance, shap
from refimpl.features import Dense
from refimpl.releases import release_of

FEATURES = 4
SUBSETS = [frozenset(each) for size in range(FEATURES + 1) for each in combinations(range(FEATURES), size)]


def expectation(handmade, tree, row, known, node=0):
    if tree.left[node] < 0:
        return tree.value[node].astype(float)
    if tree.feature[node] in known:
        return expectation(handmade, tree, row, known, handmade.child(tree, node, row))
    children = tree.left[node], tree.right[node]
    return sum(
        tree.cover[c] / tree.cover[node] * expectation(handmade, tree, row, known, c) for c in children
    )


def by_definition(handmade, model, row, start):
    """φ and Φ of one row, with outputs first."""
    v = {
        s: handmade.total(model, start, lambda tree, s=s: expectation(handmade, tree, row, s))
        for s in SUBSETS
    }
    phi, pairs = np.zeros((FEATURES + 1, len(start))), np.zeros((FEATURES + 1, FEATURES + 1, len(start)))
    phi[-1] = v[frozenset()]
    for s in SUBSETS:
        others = FEATURES - len(s)
        for i in set(range(FEATURES)) - s:
            phi[i] += factorial(len(s)) * factorial(others - 1) / factorial(FEATURES) * (v[s | {i}] - v[s])
            for j in set(range(FEATURES)) - s - {i}:
                share = factorial(len(s)) * factorial(others - 2) / (2 * factorial(FEATURES - 1))
                pairs[i, j] += share * (v[s | {i, j}] - v[s | {i}] - v[s | {j}] + v[s])
    pairs[np.diag_indices(FEATURES + 1)] = phi - pairs.sum(axis=1)
    return phi.T, pairs.transpose(2, 0, 1)


def explained(explain, model, x, approximate=False):
    start = np.full((len(x), model.num_outputs), 0.5, np.float32)
    return explain(model, Dense(x), start, range(len(model.trees)), approximate)


@pytest.mark.parametrize("rows", [2, 40], ids=["row by row", "tabulated"])
def test_shapley_values(handmade, kind, rows, monkeypatch):
    monkeypatch.setattr(shap, "CELLS", 256)  # so that the rows come in several chunks
    model, x = handmade.model(kind, splits=9), handmade.rows(rows)
    expected = [by_definition(handmade, model, row, np.full(model.num_outputs, 0.5)) for row in x]
    assert_allclose(explained(shap.contributions, model, x), [each[0] for each in expected], atol=1e-6)
    assert_allclose(explained(shap.interactions, model, x), [each[1] for each in expected], atol=1e-6)


def test_a_child_with_no_cover(handmade):
    model, x = handmade.model(rounds=1, splits=1), handmade.rows(10)
    model.trees[0].cover[:] = 4, 0, 4
    expected = [by_definition(handmade, model, row, np.full(1, 0.5))[0] for row in x]
    assert_allclose(explained(shap.contributions, model, x), expected, atol=1e-6)


def test_long_paths_add_up(handmade):
    model, x = handmade.model(features=60, rounds=2, splits=1500), handmade.rows(3, 60)
    margins = [handmade.total(model, np.full(1, 0.5), lambda t, r=r: t.value[handmade.leaf(t, r)]) for r in x]
    assert max(len(tree.levels()) for tree in model.trees) > 16
    assert_allclose(explained(shap.contributions, model, x).sum(axis=2), margins, atol=1e-5)


def test_approximate_contributions(handmade):
    model, x = handmade.model(), handmade.rows(10)
    expected = np.zeros((10, FEATURES + 1))
    expected[:, -1] = 0.5 + sum(expectation(handmade, tree, None, ())[0] for tree in model.trees)
    for credit, row in zip(expected, x, strict=True):
        for tree in model.trees:
            node = 0
            while tree.left[node] >= 0:
                child = handmade.child(tree, node, row)
                before, after = (expectation(handmade, tree, row, (), each)[0] for each in (node, child))
                credit[tree.feature[node]] += after - before
                node = child
    assert_allclose(explained(shap.contributions, model, x, approximate=True)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("field", ["gain", "cover"])
def test_importance(handmade, field):
    model, values = handmade.model(features=9), {}
    for tree in model.trees:
        for node in np.flatnonzero(tree.left >= 0):
            values.setdefault(f"f{tree.feature[node]}", []).append(getattr(tree, field)[node])
    assert 0 < len(values) < 9
    for name, summary in [("weight", len), (field, np.mean), (f"total_{field}", np.sum)]:
        assert importance.scores(model, name) == pytest.approx(
            {key: summary(each) for key, each in values.items()}
        )


def test_the_json_dump_can_be_walked(handmade, kind):
    model = handmade.model(kind)
    for tree, text in zip(model.trees, dump.dump(model, release_of(), True, "json"), strict=True):
        for row in handmade.rows(10):
            node = json.loads(text)
            while "children" in node:
                x, condition = row[int(node["split"][1:])], node["split_condition"]
                holds = x >= 0 and int(x) in condition if isinstance(condition, list) else x < condition
                way = node["missing" if np.isnan(x) else "yes" if holds else "no"]
                node = next(child for child in node["children"] if child["nodeid"] == way)
            leaf = handmade.leaf(tree, row)
            assert np.all(np.float32(node["leaf"]) == tree.value[leaf])
            assert np.float32(node["cover"]) == tree.cover[leaf]


def test_text_dump_and_table_of_a_stump(handmade):
    model = handmade.model(rounds=1, splits=1)
    tree = model.trees[0]
    tree.feature[0], tree.threshold[0], tree.default_left[0], tree.gain[0] = 2, 1.5, True, 7
    tree.value[1:, 0], tree.cover[:] = (-1, 0.1), (3, 1, 2)
    assert dump.dump(model, release_of(), True, "text") == [
        "0:[f2<1.5] yes=1,no=2,missing=1,gain=7,cover=3\n\t1:leaf=-1,cover=1\n\t2:leaf=0.100000001,cover=2\n"
    ]
    rows = [
        (row["ID"], row["Feature"], row["Missing"], row["Cover"])
        for row in dump.node_rows(model, release_of())
    ]
    assert rows == [("0-0", "f2", "0-1", 3), ("0-1", "Leaf", None, 1), ("0-2", "Leaf", None, 2)]
