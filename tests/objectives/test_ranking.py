"""The vectorized rankers against a loop that swaps two rows and measures the metric again."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from refimpl.objectives import queries
from refimpl.releases import Quirk

SIZES = [7, 1, 4, 9]
QID = np.repeat(np.arange(len(SIZES)), SIZES)


def dcg(labels):
    return sum((2.0**y - 1) / np.log2(rank + 2) for rank, y in enumerate(labels))


def average_precision(labels):
    return np.mean([np.mean(labels[: rank + 1]) for rank in np.flatnonzero(labels)])


def swap_effect(name, y, i, j, k):
    swapped = y.copy()
    swapped[[i, j]] = y[[j, i]]
    if name == "rank:ndcg":
        return abs(dcg(y) - dcg(swapped)) / dcg(sorted(y, reverse=True)[:k])
    return abs(average_precision(y) - average_precision(swapped)) if name == "rank:map" else 1


def naive(name, labels, margins, k, bias):
    """g and h, and the costs by position from which the next bias is learned."""
    result, costs = np.zeros((2, len(labels))), np.zeros((2, k))
    for query in range(len(SIZES)):
        rows = np.array(sorted(np.flatnonzero(query == QID), key=lambda row: -margins[row]))
        y, m, at, pull = labels[rows], margins[rows], rows - rows.min(), 0
        for high, low in itertools.permutations(range(len(rows)), 2):
            if y[high] <= y[low] or min(high, low) >= k:
                continue
            d = m[high] - m[low]
            p, delta = 1 / (1 + np.exp(-d)), swap_effect(name, y, high, low, k) / (abs(d) + 0.01)
            if max(at[high], at[low]) < k:
                plus, minus = bias[0][at[high]], bias[1][at[low]]
                costs[[0, 1], at[[high, low]]] -= np.log(1 - p) * delta / np.array([minus, plus])
                delta /= plus * minus
            result[:, rows[[high, low]]] += delta * np.array([[p - 1, 1 - p], [2 * p * (1 - p)] * 2])
            pull += 2 * (1 - p) * delta
        result[:, rows] *= np.log2(1 + pull) / pull if pull else 1
    return result, costs


@pytest.mark.parametrize("name", ["rank:pairwise", "rank:ndcg", "rank:map"])
@pytest.mark.parametrize("k", [2, 32])
def test_top_pairs(problem, rng, monkeypatch, name, k):
    monkeypatch.setattr(queries, "PAIRS_AT_ONCE", 5)
    y, m = rng.integers(0, 2 if name == "rank:map" else 4, len(QID)), rng.integers(-4, 4, len(QID)) / 4
    weight = np.array([1, 2, 0.5, 4.5])
    given = problem({"objective": name, "lambdarank_num_pair_per_sample": k}, y, qid=QID, weight=weight)
    expected = naive(name, y, m, k, np.ones((2, k)))[0] * weight[QID] / weight.mean()
    assert_allclose(given.gradient(m)[..., 0], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("quirks", [[], [Quirk.POSITION_BIAS_RESTARTS]])
def test_position_bias_is_used_and_learned(problem, rng, quirks):
    y, m, bias = rng.integers(0, 4, len(QID)), rng.normal(size=len(QID)), rng.uniform(0.3, 1, (2, 4))
    params = {"objective": "rank:ndcg", "lambdarank_unbiased": True, "lambdarank_num_pair_per_sample": 4}
    given = problem(params | {"lambdarank_bias_norm": 3}, y, quirks, qid=QID)
    given.objective.restore({"ti+": bias[0], "tj-": bias[1]})
    expected, costs = naive("rank:ndcg", y, m, 4, np.ones((2, 4)) if quirks else bias)
    assert_allclose(given.gradient(m)[..., 0], expected, rtol=1e-5, atol=1e-6)
    saved = given.objective.saved()
    assert_allclose([saved["ti+"], saved["tj-"]], (costs / costs[:, :1]) ** 0.25, rtol=1e-5)


def minstd_below(state, bound):
    width = (2**31 - 3) // bound
    while True:
        state = state * 48271 % (2**31 - 1)
        if state - 1 < width * bound:
            return state, (state - 1) // width


def test_draws_survive_rejections():
    engines, bounds, states = np.repeat([0, 2], 40), np.full(80, 3 * 2**29), np.array([1, 7, 123456])
    expected, advanced = [], states.tolist()
    for engine in engines:
        advanced[engine], value = minstd_below(advanced[engine], 3 * 2**29)  # rejects one draw in four
        expected.append(value)
    assert_array_equal(queries._uniform_below(bounds, engines, states), expected)
    assert_array_equal(states, advanced)


def test_sampled_pairs(problem, rng, monkeypatch):
    queries._powers()  # before the batches are made small
    monkeypatch.setattr(queries, "PAIRS_AT_ONCE", 7)
    y, seed, expected = rng.integers(0, 3, len(QID)), 2**32 - 2, []
    for query in range(len(SIZES)):
        rows = sorted(np.flatnonzero(query == QID), key=lambda row: -y[row])
        state = (seed + query) % 2**32 % (2**31 - 1) or 1
        for grade in sorted(set(y[rows]), reverse=True):
            others = [row for row in rows if y[row] != grade]
            for row in [row for row in rows if y[row] == grade and others] * 2:
                state, pick = minstd_below(state, len(others))
                expected.append((row, others[pick]))
    pairs = queries.Queries(problem({}, y, qid=QID).data).sampled_pairs(y, 2, seed)
    assert_array_equal(np.hstack(list(pairs)).T, expected)
