"""What the checks of objectives, ranking and metrics share."""

import numpy as np
from hypothesis import strategies as st

from conformance.bounds import LIBRARY_ROUNDINGS
from conformance.judge import NotApplicable
from conformance.probes import objectives
from conformance.suite.labels import ALPHAS, LOGISTIC, RANKERS, SOFTMAX, of_objectives
from conformance.suite.strategies import generators, tables
from refimpl.arrays import f32
from refimpl.objectives import make_objective
from refimpl.params import parse_params
from refimpl.releases import Quirk

LIBM_STEPS = LIBRARY_ROUNDINGS // 2  # a float32 step is at most two roundings
AFTER_ROUNDS = 4 * LIBM_STEPS  # each round passes its error on to the next one's margins

# Each gives the margins from standard normal ones, and the labels.
MARGINS = {
    "ordinary": lambda m, y: m,
    "extreme": lambda m, y: np.clip(m * 20, -25, 25),
    "tied": lambda m, y: np.round(m),
    "equal": lambda m, y: 0 * m,
    "often on the label": lambda m, y: np.where(m > 0, y, m),
}
COUNTS = ["poisson-nloglik", "gamma-deviance", "gamma-nloglik", "tweedie-nloglik@1.30", "rmsle", "mape"]
BY_QUERY = ["map", "map@3", "map@2-", "pre", "pre@2", "pre@40", "ndcg-", "ndcg@3-"]
# A rule, objectives whose predictions suit its metrics, those metrics, and the number of label columns.
METRIC_GROUPS = {
    "real": ("metric.regression", ["reg:pseudohubererror"], ["rmse", "mae", "mphe"], 2),
    "counts": ("metric.regression", ["reg:gamma"], COUNTS, 2),
    "quantiles": ("metric.regression", ["reg:quantileerror"], ["quantile"], 1),
    "two classes": ("metric.classes", LOGISTIC, ["logloss", "error", "error@0.7", "error@.25"], 2),
    "many classes": ("metric.classes", SOFTMAX, ["mlogloss", "merror"], 1),
    "areas": ("metric.auc", (*LOGISTIC, *SOFTMAX), ["auc", "aucpr"], 1),
    "areas of queries": ("metric.auc", ["rank:map"], ["auc", "aucpr"], 1),
    "graded pairs": ("metric.auc", ["rank:pairwise"], ["auc"], 1),
    "relevance": ("metric.ranking", ["rank:map"], BY_QUERY, 1),
    "grades": ("metric.ranking", ["rank:ndcg"], ["ndcg", "ndcg@2", "ndcg@40"], 1),
    "cox": ("metric.survival", ["survival:cox"], ["cox-nloglik"], 1),
    "aft": ("metric.survival", ["survival:aft"], ["aft-nloglik", "interval-regression-accuracy"], 1),
    "best threshold": ("metric.ams", ["binary:logistic"], ["ams@0", "ams@1"], 1),
}


@st.composite
def at_margins(draw, names, fixed=None, margins=tuple(MARGINS), **table):
    """{"info", "params"} for one of the objectives in `names`, with `margins` of one kind or mixed by row."""
    base = tables(("continuous",), width=(1, 1), margins=True, **table).map(
        lambda each: each | {"params": {}}
    )
    case, rng = draw(of_objectives(names, base, fixed)), draw(generators)
    info, shape = case["info"], case["info"]["base_margin"].shape
    label = info.get("label", np.zeros(len(case["x"]))).reshape(len(case["x"]), -1)
    kinds, normal = draw(st.sampled_from([margins, *zip(margins)])), rng.normal(size=shape)
    choices = [MARGINS[kind](normal, label) for kind in kinds]
    info["base_margin"] = f32(np.choose(rng.integers(0, len(kinds), (shape[0], 1)), choices))
    return {"info": info, "params": case["params"]}


def require_objective(judge, name):
    if name == "reg:expectileerror" and Quirk.NO_EXPECTILE in judge.release:
        raise NotApplicable(f"xgboost {judge.release} has no {name}")


def check_gradients(judge, inputs):
    expected = judge.reference(objectives.gradients, inputs)
    exact = make_objective(parse_params(inputs["params"]), judge.release).exact_arithmetic
    bound = None if exact else LIBM_STEPS * np.spacing(f32(_term_sizes(expected, **inputs)))
    judge.expect(objectives.gradients, inputs, expected, bound)


def _term_sizes(expected, info, params):
    """g and h are differences, such as p − y and 1 − p, so their error is at the size of those terms."""
    largest = np.fmax(abs(expected["g"]), abs(expected["h"]))
    weight = info.get("weight", np.ones(1))[:, None] * max(1, params.get("scale_pos_weight", 1))
    if params["objective"] in RANKERS:  # sums over pairs
        return max(1, np.nanmax(largest, initial=0)) * len(largest)
    terms = np.maximum(1, abs(info.get("label", np.ones(len(largest)))).reshape(len(largest), -1))
    if params["objective"] in ALPHAS:  # sums over outputs, or a scale taken from all rows
        terms = (terms.max() + abs(info["base_margin"]).max()) * largest.shape[1]
    return np.fmax(largest, weight * terms)
