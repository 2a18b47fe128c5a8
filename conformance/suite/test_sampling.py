"""Row and column sampling: draw for draw, and what must hold on any C++ standard library."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.probes import sampling, trees
from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.strategies import BINNED, METHODS, cases, generators, with_gradients

SEEDS = {"seed": (1, 77, 2**31 + 5, -3)}
SHALLOW = {"max_depth": (1, 2, 3)}
ROWS = {"subsample": (0.1, 0.5, 0.8)}
COLUMNS = {"colsample_bytree": (0.3, 0.6, 0.9), "colsample_bylevel": (0.5, 0.75)}
BY_NODE = {"colsample_bynode": (0.1, 0.5, 0.7), "grow_policy": ("lossguide",)}
WIDE = {"width": (4, 7), "rows": 20, "rounds": (1, 2)}
# A fair count strays further than this many standard deviations less than once in 10^8.
DEVIATIONS = 6


@rule("sample.rows")
@given(case=cases(SEEDS | SHALLOW), subsample=st.sampled_from(ROWS["subsample"]))
def test_rows(judge, case, subsample):
    replay(judge, case | {"params": case["params"] | {"subsample": subsample}})


@rule("sample.gradient-based")
@effort(0.75)
@given(
    case=with_gradients(cases(SEEDS | SHALLOW | ROWS, BINNED, (1, 2), {"sampling_method": "gradient_based"}))
)
def test_rows_by_gradient(judge, case):
    replay(judge, case, may_refuse=True)


@rule("sample.rows")
@pytest.mark.parametrize("method", ["uniform", "gradient_based"])
@pytest.mark.parametrize("rate", [0.1, 0.3, 0.7])
def test_a_gradient_that_overflows(judge, method, rate):
    """It spoils the tree only if its row is drawn."""
    rows = np.arange(8)
    for spoiled in rows:
        info = {"label": rows, "base_margin": 95 * (rows == spoiled)}
        params = {"objective": "count:poisson", "subsample": rate, "sampling_method": method}
        replay(judge, {"x": rows[:, None], "info": info, "params": params}, may_refuse=True, audit=False)


@rule("sample.columns")
@given(
    case=cases(SEEDS | SHALLOW | COLUMNS | BY_NODE, BINNED, **WIDE)
    | cases(SEEDS | COLUMNS, ["exact"], **WIDE)
)
def test_columns(judge, case):
    replay(judge, case)


@rule("sample.feature-weights")
@effort(0.5)
@given(case=cases(SEEDS | SHALLOW | COLUMNS | BY_NODE, BINNED, **WIDE), rng=generators)
def test_weighted_columns(judge, case, rng):
    case["info"]["feature_weights"] = rng.choice([0, 0.1, 1, 1, 5], case["x"].shape[1]).astype(np.float32)
    case["info"]["feature_weights"][0] = 1
    replay(judge, case)


@rule("sample.forest", "leaf.value")
@effort(0.5)
@given(case=cases(SEEDS | ROWS | COLUMNS, fixed={"num_parallel_tree": 3, "max_depth": 2}, **WIDE))
def test_forests(judge, case):
    replay(judge, case)


@rule("sample.forest")
@effort(0.25)
@given(case=cases(fixed={"num_parallel_tree": 2, "max_depth": 2}), size=st.sampled_from([1, 3]))
def test_a_forest_keeps_its_size(judge, case, size):
    replay(judge, case | {"then": {"params": {"num_parallel_tree": size}, "rounds": 1}})


@rule("sample.seed")
@effort(0.5)
@given(
    case=cases(SEEDS | {"seed_per_iteration": (True,)}, BINNED, (2, 3), {"subsample": 0.5, "max_depth": 1})
)
def test_seeds(judge, case):
    replay(judge, case)


def _is_fair(count, trials, chance):
    return np.all(np.abs(count - trials * chance) <= DEVIATIONS * np.sqrt(trials * chance * (1 - chance)))


@rule("sample.counts")
@pytest.mark.parametrize("method", METHODS)
def test_share_of_rows(judge, method):
    rows, rounds = 500, 20
    params = {"tree_method": method, "subsample": 0.3}
    inputs = {"x": np.zeros((rows, 1)), "info": {"label": np.zeros(rows)}, "params": params, "rounds": rounds}
    model = json.loads(judge.observe(trees.train, inputs)["model"])
    kept = np.array(
        [tree["sum_hessian"][0] for tree in model["learner"]["gradient_booster"]["model"]["trees"]]
    )
    fair = _is_fair(kept, rows, 0.3) and _is_fair(kept.sum(), rows * rounds, 0.3) and kept.std() > 0
    judge.holds(fair, f"at a rate of 0.3, the trees keep {kept} of {rows} rows", trees.train, inputs)


@rule("sample.counts")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("rate", "count"), [(0.05, 1), (0.45, 3), (0.5, 4), (0.99, 7)])
def test_columns_of_a_tree(judge, method, rate, count):
    """Deep trees use each column that they may, since every one of the 8 matters in every node."""
    inputs = {"params": {"tree_method": method, "colsample_bytree": rate}, "rounds": 100}
    used = judge.observe(sampling.columns_by_level, inputs)["used"].any(axis=1)
    sizes = np.unique(used.sum(axis=1))
    judge.holds(list(sizes) == [count], f"trees use {sizes} of 8 columns at a rate of {rate}", None, inputs)
    fair = _is_fair(used.sum(axis=0), len(used), count / 8)
    judge.holds(fair, f"100 trees use the columns {used.sum(axis=0)} times", None, inputs)


@rule("sample.counts")
@pytest.mark.parametrize("method", BINNED)
def test_columns_nest(judge, method):
    rates = {"colsample_bytree": 0.75, "colsample_bylevel": 0.5, "colsample_bynode": 0.4}
    inputs = {"params": {"tree_method": method} | rates, "rounds": 100}
    used = judge.observe(sampling.columns_by_level, inputs)["used"]
    most = int(used.any(axis=1).sum(axis=1).max()), int(used.sum(axis=2).max())
    judge.holds(most == (6, 3), f"a tree and a level use up to {most} columns, not (6, 3)", None, inputs)
