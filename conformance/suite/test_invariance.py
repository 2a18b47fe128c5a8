"""Things that must not matter: the order of rows, threads, repeated rows, earlier calls, other boosters."""

import numpy as np

from conformance.judge import NotChecked
from conformance.probes import journeys, wrappers
from conformance.suite import not_quick, rule
from conformance.suite.model_kinds import (
    KINDS,
    TREES,
    agree,
    case_of,
    for_every_model,
    is_dart,
    is_linear,
    is_random,
    margin_of,
    model_of,
)

UNSAMPLED = [kind for kind in TREES if kind not in ("forest", "ranking", "sampled median")]
ROW_WISE = [kind for kind in UNSAMPLED if kind not in ("cox", "quantiles")]


def summed_exactly(case, **params):
    """One round from a fixed start, with a bin for each value: its sums are exact, in any order."""
    fixed = {"base_score": 0.5, "max_bin": 256} | params
    return case | {"rounds": 1, "params": case["params"] | fixed, "rows": None}


def same_as_first(judge, case, routes, known=None):
    judge.routes(journeys.rearranged, case | {"routes": {"as given": {}} | routes}, known=known)


@rule("invariance.row-order")
@for_every_model(UNSAMPLED, share=0.25)
def test_row_order(judge, case):
    order = np.random.default_rng(0).permutation(len(case["x"]))
    routes = {"shuffled": {"rows": order}, "reversed": {"rows": np.arange(len(order))[::-1]}}
    same_as_first(judge, summed_exactly(case), routes)


@rule("invariance.row-order")
@for_every_model(["cox"], share=0.05)
def test_row_order_with_tied_times(judge, case):
    times = case["info"]["label"]
    tied = case | {"info": case["info"] | {"label": np.sign(times) * np.ceil(np.abs(times) / 4)}}
    routes = {"reversed": {"rows": np.arange(len(times))[::-1]}}
    same_as_first(judge, summed_exactly(tied), routes, "cox-ties-by-row-order")


@rule("invariance.repeated-rows")
@for_every_model(ROW_WISE, share=0.25)
def test_weights_are_repeated_rows(judge, case):
    """Powers of two, by which a gradient is multiplied without rounding."""
    weight = 2 ** np.random.default_rng(0).integers(0, 3, len(case["x"]))
    routes = {"weighted": {"weight": weight}, "repeated": {"rows": np.arange(len(weight)).repeat(weight)}}
    judge.routes(journeys.rearranged, summed_exactly(case) | {"routes": routes})


@rule("invariance.threads")
@for_every_model(TREES, share=0.05)
def test_thread_count(judge, case):
    """Enough copies of each row that the threads share the work."""
    rows = np.arange(len(case["x"])).repeat(4 if "qid" in case["info"] else 64)
    routes = {f"{count} threads": {"rows": rows, "nthread": count} for count in (1, 2)}
    judge.routes(journeys.rearranged, summed_exactly(case) | {"routes": routes})


@rule("invariance.between-rounds")
@for_every_model(share=0.1)
def test_calls_between_rounds(judge, case):
    model = model_of(judge, case)
    known = {
        "other booster": [is_random(case) and "shared-engine"],
        "set verbosity": [is_linear(case) and "set-param-resets-linear-updater"],
    }
    routes = list(journeys.DISTURBANCES)
    agree(judge, journeys.interrupted, case, routes, lambda route: {f"{route} model": model}, known=known)


@rule("invariance.earlier-call")
@for_every_model(share=0.1)
def test_earlier_calls_on_a_matrix(judge, case):
    margin = margin_of(judge, case, model_of(judge, case))
    routes = list(journeys.EARLIER_CALLS)[: 2 if is_linear(case) else None]
    routes += ["first call, new margin", "after predict, new margin"] * ("base_margin" in case["info"])
    known = {"after predict, new margin": [not is_dart(case) and "cached-margin-outlives-base-margin"]}
    agree(judge, journeys.asked_again, case, routes, lambda route: {route: margin}, known=known)


@rule("invariance.earlier-call")
@for_every_model(["regression", "pruned", "approx"], share=0.1)
def test_matrix_used_by_another_booster(judge, case):
    model = model_of(judge, case)
    routes = {
        "fewer bins": {"max_bin": 2},
        "hist": {"tree_method": "hist"},
        "exact": {"tree_method": "exact"},
        "approx": {"tree_method": "approx", "objective": "reg:squarederror"},
        "approx by hessian": {"tree_method": "approx", "objective": "reg:pseudohubererror"},
    }
    agree(judge, journeys.reused, case, routes, lambda route: {f"{route} model": model})


@rule("invariance.workers")
@not_quick
def test_two_workers(judge):
    kinds = [kind for kind in ROW_WISE if KINDS[kind].get("tree_method") != "exact"]
    cases = [summed_exactly(case_of(kind, np.random.default_rng(1))) for kind in kinds]
    try:
        judge.routes(wrappers.distributed, {"cases": cases})
    except NotChecked as reason:
        raise NotChecked(f"this needs dask and distributed beside xgboost: {reason}") from None
