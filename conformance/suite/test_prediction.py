"""What predict returns, and what else is read off a model, against the reference on the same model."""

import json

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from conformance import bounds
from conformance.compare import steps
from conformance.probes import models
from conformance.suite import effort, rule
from conformance.suite.model_kinds import (
    TREES,
    agree,
    as_the_reference,
    first_that_applies,
    for_every_model,
    is_dart,
    is_linear,
    is_vector,
)
from refimpl.importance import TYPES
from refimpl.model_file import read_model
from refimpl.releases import Quirk

SCALAR_TREES = [kind for kind in TREES if kind != "vector leaves"]
STRICT = {"strict_shape": True}
LINK_STEPS = steps(bounds.LIBRARY_ROUNDINGS)  # a link may call exp
EXACT_PATH = 16  # features on one path, up to which every release's Shapley values are within the bound


def explanation_bound(case):
    """Some roundings for each level of each tree, at the size of the largest sum that the leaves can make."""

    def bound(text):
        model, _ = read_model(json.loads(text))
        size = np.abs([*model.base_score, 1, *np.ravel(case.get("info", {}).get("base_margin", ()))]).max()
        if model.linear is not None:
            return steps(bounds.FORMULA_ROUNDINGS, size)
        size += sum(np.abs(tree.value).max() for tree in model.trees)
        return steps(bounds.FORMULA_ROUNDINGS * max(len(tree.levels()) for tree in model.trees), size)

    return bound


@rule("predict.margin", "predict.link")
@for_every_model(share=1)
def test_margins_and_predictions(judge, case):
    margins = {"margin": {"output_margin": True}, "strict margin": {"output_margin": True} | STRICT}
    linked = {"prediction": {}, "strict prediction": STRICT}
    within = dict.fromkeys(linked, LINK_STEPS)
    as_the_reference(judge, models.predictions, case, margins | linked, within)


@rule("predict.leaf")
@for_every_model(TREES, share=0.25)
def test_leaf_indices(judge, case):
    leaf = {"pred_leaf": True}
    routes = {"leaves": leaf, "first round": leaf | {"iteration_range": (0, 1)}}
    as_the_reference(
        judge, models.predictions, case, routes | ({} if is_vector(case) else {"strict": leaf | STRICT})
    )


@rule("predict.range")
@for_every_model(TREES, share=0.25)
def test_iteration_ranges(judge, case):
    last = case["rounds"]
    spans = [(0, 1), (1, 2), (1, last), (1, 0), (0, last)]
    routes = {str(span): {"iteration_range": span, "output_margin": True} for span in spans}
    as_the_reference(judge, models.predictions, case, routes)


@rule("predict.slice")
@for_every_model(TREES, share=0.25)
def test_slices(judge, case):
    last = case["rounds"]
    routes = {
        "head": {"stop": 1},
        "tail": {"start": 1, "stop": last},
        "open": {"start": 1},
        "stride": {"stop": last, "step": 2},
    }
    known = {
        "open": [is_dart(case) and "dart-slice-needs-an-end"],
        "stride": [last % 2 and "uneven-slice-refused"],
    }
    as_the_reference(judge, models.slices, case, routes, known=known)


def _explained(judge, case, routes):
    if is_vector(case) and first_that_applies(judge, ["vector-no-shap"]):
        return  # the ledger entry shows the refusal
    several = np.ndim(case["info"]["label"]) > 1 or case["params"].keys() & {"num_class", "quantile_alpha"}
    cause = several and not is_linear(case) and "base_margin" not in case["info"]
    known = {route: [cause and "shap-first-intercept"] for route in routes}
    as_the_reference(judge, models.predictions, case, routes, explanation_bound(case), known)


@rule("explain.contributions")
@for_every_model()
def test_contributions(judge, case):
    part = {"pred_contribs": True, "iteration_range": (0, 0 if is_linear(case) else 1)} | STRICT
    _explained(judge, case, {"contributions": {"pred_contribs": True}, "first round": part})


@rule("explain.approximate")
@for_every_model(SCALAR_TREES, share=0.25)
def test_approximate_contributions(judge, case):
    _explained(judge, case, {"approximate": {"pred_contribs": True, "approx_contribs": True}})


@rule("explain.interactions")
@for_every_model(TREES, share=0.25)
def test_interactions(judge, case):
    _explained(judge, case, {"interactions": {"pred_interactions": True}})


@rule("explain.contributions")
@effort(0.25)
@example(length=EXACT_PATH, seed=0)
@example(length=40, seed=0)
@given(length=st.integers(1, 48), seed=st.integers(0, 99))
def test_long_paths(judge, length, seed):
    case = {"length": length, "seed": seed}
    model = judge.observe(models.chain, case | {"routes": ["model"]})["model"]
    seen = judge.reference(models.chain, case | {"routes": ["contributions"], "model": model})
    known = {"contributions": ["shap-loses-precision", "shap-eight-points"] if length > EXACT_PATH else []}
    agree(judge, models.chain, case, ["contributions"], lambda _: seen, explanation_bound(case)(model), known)


def _lacks_statistics(judge, case):
    """Whether there is nothing to ask: the subject's vector trees hold no gain or cover."""
    return is_vector(case) and Quirk.VECTOR_LEAVES_IN_BASE_WEIGHTS in judge.release


@rule("explain.importance")
@for_every_model(share=0.25)
def test_importance(judge, case):
    counts_only = is_linear(case) or _lacks_statistics(judge, case)
    as_the_reference(judge, models.importances, case, TYPES[:1] if counts_only else TYPES)


@rule("explain.dump")
@for_every_model(share=0.25)
def test_dumps(judge, case):
    if is_vector(case) and first_that_applies(judge, ["vector-no-dump"]):
        return  # the ledger entry shows the refusal
    routes = {
        f"{kind}{' with statistics' * stats}": {"dump_format": kind, "with_stats": stats}
        for kind in ("text", "json")
        for stats in (False, True)
    }
    known = {
        name: [is_vector(case) and how["with_stats"] and "vector-no-dump-statistics"]
        for name, how in routes.items()
    }
    as_the_reference(judge, models.dumps, _with_types(case, ["int", "float", "i"]), routes, known=known)


@rule("explain.node-table")
@for_every_model(["categories", "pruned", "softprob", "dart", "vector leaves"], share=0.1)
def test_node_table(judge, case):
    if not _lacks_statistics(judge, case):
        known = {"table": [is_vector(case) and "vector-no-dump-statistics"]}
        as_the_reference(judge, models.node_table, _with_types(case, ["float", "q"]), ["table"], known=known)


def _with_types(case, printed):
    """Names, and the types that change how a split is printed."""
    given = case["info"].get("feature_types", ["q"] * case["x"].shape[1])
    types = [kind if kind == "c" else printed[index % len(printed)] for index, kind in enumerate(given)]
    names = [f"größe {index}" for index in range(len(types))]
    return case | {"info": case["info"] | {"feature_types": types, "feature_names": names}}
