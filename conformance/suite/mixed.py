"""One strategy that mixes everything that training can be asked to do."""

from hypothesis import strategies as st

from conformance.suite.labels import ALPHAS, OBJECTIVES, ONE_COLUMN, RANKERS, SOFTMAX, for_objective
from conformance.suite.strategies import (
    CATEGORICAL_COLUMNS,
    DROPOUT,
    GROWTH,
    NUMERIC,
    REGULARISATION,
    cases,
    constrained,
    generators,
    some_of,
    with_gradients,
)
from refimpl.arrays import f32

SHAPES = {"grow_policy": ("lossguide",), "max_leaves": (3, 6, 10)}
CATEGORIES = {"max_cat_to_onehot": (1, 7), "max_cat_threshold": (2, 4)}
ROWS = {"subsample": (0.5, 0.8), "seed_per_iteration": (False, True)}
COLUMNS = {"colsample_bytree": (0.7,), "colsample_bylevel": (0.7,)}
LINEAR = {
    "eta": (0.2,),
    "lambda": (0.1,),
    "alpha": (0.05,),
    "feature_selector": ("shuffle", "random", "greedy", "thrifty"),
    "top_k": (2,),
}
STORAGE = [{"sparse": "csr"}, {"sparse": "csc"}, {"missing": 1.0}]
UPDATES = [{"process_type": "update", "updater": updater, "gamma": 3} for updater in ("refresh", "prune")]


def sometimes(one_in):
    return st.sampled_from([False] * (one_in - 1) + [True])


@st.composite
def _tree_case(draw, outputs, several):
    method = draw(st.sampled_from(["hist", "hist", "approx", "exact"]))
    binned = method != "exact"
    choices, fixed, columns = REGULARISATION | GROWTH | {"seed": (1, 2, 3)}, {}, NUMERIC
    if binned and draw(sometimes(3)):
        choices |= SHAPES
    if binned and draw(sometimes(3)):
        choices, columns = choices | CATEGORIES, (*NUMERIC[:4], *CATEGORICAL_COLUMNS)
    if draw(sometimes(3)):
        choices |= ROWS | ({"sampling_method": ("uniform", "gradient_based")} if binned else {})
    if draw(sometimes(3)):
        choices |= COLUMNS | ({"colsample_bynode": (0.6,)} if binned else {})
    if draw(sometimes(5)):
        fixed["num_parallel_tree"] = 2
    if draw(sometimes(5)):
        choices, fixed = choices | DROPOUT, fixed | {"booster": "dart"}
    if method == "hist" and draw(sometimes(2 if several else 20)):
        fixed["multi_strategy"] = "multi_output_tree"
    table = {"columns": columns, "width": (1, 5), "outputs": outputs, "margins": draw(sometimes(5))}
    base = cases(choices, [method], (2, 4), fixed, **table)
    for kind in ("monotone", "interaction"):
        base = constrained(base, kind) if draw(sometimes(6)) else base
    case = draw(base)
    if draw(sometimes(6)):
        case["info"]["feature_weights"] = draw(generators).uniform(0.1, 2, case["x"].shape[1]).astype(f32)
    return case


@st.composite
def _linear_case(draw, outputs, objective):
    # With query weights gblinear reads past their end, and has no one answer: see linear-reads-past-weights.
    weights = ("none",) if objective in RANKERS else ("none", "real")
    case = draw(cases(rounds=(2, 4), columns=NUMERIC[:5], outputs=outputs, weights=weights))
    return case | {"params": draw(some_of(LINEAR)) | {"booster": "gblinear", "updater": "coord_descent"}}


@st.composite
def mixed_cases(draw):
    """Inputs of the probe `trees.train`. Some combinations are ones that a release refuses."""
    objective = draw(st.sampled_from(["reg:squarederror", None, *OBJECTIVES]))
    outputs = 2 if objective not in ONE_COLUMN and draw(sometimes(3)) else 1
    several = outputs > 1 or objective in (*SOFTMAX, *ALPHAS)
    case = draw(_linear_case(outputs, objective) if draw(sometimes(10)) else _tree_case(outputs, several))
    case = draw(for_objective(objective, case) if objective else with_gradients(st.just(case)))
    if draw(sometimes(6)):
        case["info"] = case["info"] | draw(st.sampled_from(STORAGE))
    if draw(sometimes(8)):
        changes = draw(some_of({"eta": (0.5,), "lambda": (2,), "num_parallel_tree": (3,)}))
        if not {"booster", "multi_strategy"} & set(case["params"]):
            changes |= draw(st.sampled_from([{}, *UPDATES]))
        case["then"] = {"params": changes, "rounds": 2}
    return case
