"""Each vectorized kernel beside a plain loop, or beside what it promises."""

import shutil
import subprocess

import numpy as np
import pytest
import scipy.sparse

from refimpl import DMatrix
from refimpl.introsort import introsort_order
from refimpl.params import parse_params
from refimpl.random import Engine
from refimpl.releases import release_of
from refimpl.trees.bins import Bins
from refimpl.trees.cuts import sorted_cuts, streamed_cuts
from refimpl.trees.histogram import Histograms, paired
from refimpl.trees.sampling import sample_rows
from refimpl.trees.summary import merged, pruned, pruned_around_heavy, summarise

NEWEST = release_of()
RNG = np.random.default_rng


def binned(X, sparse):
    if sparse:
        cells = np.nonzero(~np.isnan(X))
        X = scipy.sparse.csr_matrix((X[cells], cells), shape=X.shape)
    data = DMatrix(X)
    return Bins(
        data.features,
        data.categorical,
        lambda _, rows, x: streamed_cuts(x, None, 20 + len(rows) % 300, NEWEST),
    )


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(("count", "share"), [(30, 1), (4500, 1), (4500, 0.3)])
def test_a_histogram_adds_each_row_to_its_bin_in_order(sparse, count, share):
    rng = RNG(count)
    X = np.column_stack([rng.normal(size=count), rng.integers(0, 3, count), rng.normal(size=count)]).astype(
        "f4"
    )
    X[rng.random(count) < 0.3, 2] = np.nan
    pairs, rows = (
        paired(*np.exp(rng.normal(size=(2, count, 2)) * 9)),
        np.flatnonzero(rng.random(count) < share),
    )
    bins = binned(X, sparse)
    expected = np.zeros((bins.num_slots, 2), complex)
    for row in rows:
        for feature in np.flatnonzero(~np.isnan(X[row])):
            below = (bins.edges[feature][1:-1] <= X[row, feature]).sum()
            expected[bins.first_slot[feature] + below] += pairs[row]
    np.testing.assert_array_equal(Histograms(bins).build([rows], pairs)[0], expected)
    for feature, edges in enumerate(bins.edges):
        x, threshold = X[rows, feature], edges[len(edges) // 2]
        np.testing.assert_array_equal(bins.goes_left(rows, feature, threshold, False, None), x < threshold)
        np.testing.assert_array_equal(bins.goes_left(rows, feature, threshold, True, None), ~(x >= threshold))


@pytest.mark.parametrize("prune", [pruned, pruned_around_heavy])
@pytest.mark.parametrize("seed", range(5))
def test_merged_and_pruned_summaries_bound_the_true_ranks(prune, seed):
    rng = RNG(seed)
    values, weights = rng.integers(0, 150, 600).astype("f4"), rng.integers(1, 4, 600).astype("f4")
    weights[:2] = 300
    halves = [prune(summarise(values[part], weights[part]), 30) for part in (slice(300), slice(300, None))]
    summary = prune(merged(*halves), 25)
    assert 10 < summary.size <= 25
    assert (summary.value[0], summary.value[-1]) == (values.min(), values.max())
    for value, low, high, weight in zip(*summary, strict=True):
        assert low <= weights[values < value].sum()
        assert weight <= weights[values == value].sum()
        assert high >= weights[values <= value].sum()


@pytest.mark.parametrize("release", ["3.2.0", "3.4.1"])
def test_streamed_cuts_are_weighted_quantiles(release):
    rng = RNG(0)
    values, weights = rng.normal(size=30_000).astype("f4"), rng.random(30_000).astype("f4")
    cuts = streamed_cuts(values, weights, 16, release_of(release))[1:-1]
    ranks = [16 * weights[values < cut].sum() / weights.sum() for cut in cuts]
    np.testing.assert_allclose(ranks, np.arange(1, 16), atol=0.5)


def test_sorted_cuts_keep_every_value_of_a_short_column():
    values = np.repeat(np.arange(9, dtype="f4"), np.arange(1, 10))
    np.testing.assert_array_equal(sorted_cuts(values, np.ones(45, "f4"), 9, NEWEST)[1:-1], np.arange(1, 9))


def test_rows_are_sampled_by_a_multiplicative_congruential_stream():
    g = np.ones((200, 1), "f4")
    state, kept = Engine(7).draw(), []
    for _ in g:
        state = state * 16807 % 2**63
        kept.append(state / 2**63 < 0.5)
    sampled, _ = sample_rows(g, g, parse_params({"subsample": 0.5}), NEWEST, Engine(7))
    np.testing.assert_array_equal(sampled[:, 0], kept)


def test_gradient_based_sampling_keeps_the_wanted_count_and_the_sum():
    g = np.exp(RNG(0).normal(size=(40_000, 1))).astype("f4")
    params = parse_params({"subsample": 0.25, "sampling_method": "gradient_based"})
    sampled, _ = sample_rows(g, g, params, NEWEST, Engine(1))
    assert np.count_nonzero(sampled) == pytest.approx(10_000, rel=0.03)
    assert sampled.sum() == pytest.approx(g.sum(), rel=0.03)


def test_the_engine_is_the_one_that_the_standard_fixes():
    assert Engine(5489).raw(10_000)[-1] == 4123659995


STANDARD_LIBRARY = """
#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#ifndef __GLIBCXX__
#error not libstdc++
#endif
int main() {
  std::vector<int> keys;
  for (int key; std::cin >> key;) keys.push_back(key);
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  for (int each : order) std::cout << each << ' ';
  std::shuffle(order.begin(), order.end(), std::mt19937(3));
  for (int each : order) std::cout << each << ' ';
}
"""


@pytest.fixture(scope="module")
def standard_library(tmp_path_factory):
    program = tmp_path_factory.mktemp("cpp") / "order"
    command = ["g++", "-x", "c++", "-", "-o", program]
    if not shutil.which("g++") or subprocess.run(command, input=STANDARD_LIBRARY.encode()).returncode:
        pytest.skip("needs g++ with libstdc++")
    return program


@pytest.mark.parametrize(
    ("count", "distinct"), [(16, 3), (17, 3), (100, 1), (999, 40), (3000, 2000), (66_000, 50)]
)
def test_sorting_and_shuffling_leave_the_order_that_libstdcxx_does(standard_library, count, distinct):
    keys = RNG(count).integers(0, distinct, count)
    printed = subprocess.run(standard_library, input=" ".join(map(str, keys)), capture_output=True, text=True)
    ordered, shuffled = np.array(printed.stdout.split(), int).reshape(2, -1)
    np.testing.assert_array_equal(introsort_order(keys), ordered)
    np.testing.assert_array_equal(Engine(3).shuffled(ordered), shuffled)


@pytest.mark.parametrize("scale", [1, 2.0**-16])
def test_heavy_neighbours_both_stay_at_any_scale(scale):
    values = np.arange(200, dtype="f4")
    weights = np.where(np.isin(values, [70, 71]), 150, 1).astype("f4") * np.float32(scale)
    kept = pruned_around_heavy(summarise(values, weights), 12).value
    assert {0, 70, 71, 199} < set(kept)
    assert 10 < len(kept) <= 12
