"""Golden cases for objectives, intercepts, ranking, gblinear and metrics."""

from collections.abc import Iterator

import numpy as np

from conformance.cases import Case
from conformance.probes import objectives, trees
from conformance.results import Json
from conformance.suite.labels import ALPHAS, OBJECTIVES, RANKERS, RULE_OF, SOFTMAX, labelled, outputs_of
from conformance.suite.losses import AFTER_ROUNDS, LIBM_STEPS, METRIC_GROUPS
from conformance.suite.strategies import features, signal
from refimpl.arrays import f32
from refimpl.linear import SELECTORS

ROWS = 24
VARIANTS: dict[str, tuple[str, str, Json]] = {
    "positive-weight": ("objective.positive-weight", "binary:logistic", {"scale_pos_weight": 2.7}),
    "aft-logistic": ("objective.aft", "survival:aft", {"aft_loss_distribution": "logistic"}),
    "aft-extreme": ("objective.aft", "survival:aft", {"aft_loss_distribution": "extreme"}),
    "top-two": ("rank.top-pairs", "rank:ndcg", {"lambdarank_num_pair_per_sample": 2, "ndcg_exp_gain": False}),
    "sampled": ("rank.sampled-pairs", "rank:map", {"lambdarank_pair_method": "mean", "seed": 3}),
    "unnormalised": ("rank.normalization", "rank:ndcg", {"lambdarank_normalization": False}),
}


def _table(name: str, params: Json, margins: bool = False) -> Json:
    rng = np.random.default_rng(1)
    x, _ = features(rng, ["few values", "continuous", "continuous and missing"], ROWS)
    info = labelled(name, signal(rng, x)[:, 0] + rng.integers(0, 2, ROWS) * rng.random(ROWS), rng)
    info["weight"] = f32(rng.uniform(0.5, 3, 3 if name in RANKERS else ROWS))
    info |= {"qid": np.arange(ROWS) // 8} if name in RANKERS else {}
    needed = {ALPHAS[name]: [0.2, 0.7]} if name in ALPHAS else {"num_class": 3} if name in SOFTMAX else {}
    case = {"x": x, "info": info, "params": {"objective": name} | needed | params}
    if margins:
        info["base_margin"] = f32(rng.normal(size=(ROWS, outputs_of(case))))
        del case["x"]
    return case


def cases() -> Iterator[Case]:
    stumps = {"max_depth": 1, "min_child_weight": 0}
    for name in OBJECTIVES:
        id, rule = name.replace(":", "-"), RULE_OF.get(name, "rank.gradient")
        yield Case(f"{id}-gradients", rule, objectives.gradients, _table(name, {}, True), LIBM_STEPS)
        trained = _table(name, stumps) | {"rounds": 2}
        yield Case(f"{id}-model", "objective.training", trees.train, trained, AFTER_ROUNDS)
    for id, (rule, name, params) in VARIANTS.items():
        yield Case(id, rule, objectives.gradients, _table(name, params, True), LIBM_STEPS)
    unbiased = _table("rank:ndcg", stumps | {"lambdarank_unbiased": True}) | {"rounds": [2]}
    yield Case("unbiased", "rank.unbiased", objectives.position_bias, unbiased, AFTER_ROUNDS)
    for selector in SELECTORS["coord_descent"]:
        params = {"booster": "gblinear", "updater": "coord_descent", "feature_selector": selector}
        linear = _table("reg:squarederror", params | {"alpha": 0.05, "lambda": 0.1}) | {"rounds": 3}
        yield Case(f"linear-{selector}", "linear.selectors", trees.train, linear)
    for id, (rule, names, metrics, _) in METRIC_GROUPS.items():
        scored = _table(names[0], {"eval_metric": metrics}, True)
        yield Case(f"metrics-{id.replace(' ', '-')}", rule, objectives.metrics, scored, LIBM_STEPS)
