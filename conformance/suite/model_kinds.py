"""Every kind of model, for the checks that must hold of all of them, and the two ways those checks judge."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conformance.ledger import ledger
from conformance.probes import trees
from conformance.probes.models import unlabelled
from conformance.suite import effort
from conformance.suite.strategies import (
    CATEGORICAL,
    NUMERIC,
    features,
    generators,
    kept_rows,
    signal,
    some_of,
)
from refimpl.arrays import f32

DART = {"booster": "dart", "rate_drop": 0.5, "one_drop": True}
VECTOR = {"multi_strategy": "multi_output_tree"}
CLASSES = {"num_class": 3, "min_child_weight": 0.1}
KINDS: dict[str, dict] = {
    "regression": {},
    "with margin": {},
    "categories": {"max_cat_to_onehot": 4},
    "pruned": {"tree_method": "exact", "gamma": 3},
    "approx": {"tree_method": "approx", "objective": "reg:pseudohubererror", "huber_slope": 4},
    "lossguide": {"grow_policy": "lossguide", "max_leaves": 7},
    "forest": {"num_parallel_tree": 2, "subsample": 0.8, "colsample_bytree": 0.7},
    "logistic": {"objective": "binary:logistic", "min_child_weight": 0.1},
    "logitraw": {"objective": "binary:logitraw", "min_child_weight": 0.1},
    "softprob": {"objective": "multi:softprob"} | CLASSES,
    "softmax forest": {"objective": "multi:softmax", "num_parallel_tree": 2} | CLASSES,
    "poisson": {"objective": "count:poisson"},
    "quantiles": {"objective": "reg:quantileerror", "quantile_alpha": [0.25, 0.75]},
    "sampled median": {"objective": "reg:absoluteerror", "subsample": 0.6},
    "cox": {"objective": "survival:cox", "min_child_weight": 0.1},
    "ranking": {"objective": "rank:ndcg", "lambdarank_pair_method": "mean", "min_child_weight": 0},
    "dart": DART,
    "dart with margin": DART,
    "two targets": {},
    "two targets with margin": {},
    "vector leaves": VECTOR,
    "linear": {"booster": "gblinear", "eta": 0.3},
    "linear, two targets": {"booster": "gblinear"},
}
TREES = [kind for kind in KINDS if "linear" not in kind]
HIST = [kind for kind in TREES if "tree_method" not in KINDS[kind]]
LABELS = {
    "binary": lambda rank, y: rank % 2 if len(y) < 4 else rank >= len(y) / 2,
    "multi": lambda rank, y: rank * 3 // len(y),
    "count": lambda rank, y: np.abs(y) + 1,
    "survival": lambda rank, y: (rank + 1) * np.where(rank % 4 == 3, -1, 1),
    "rank": lambda rank, y: rank * 4 // len(y),
}
ROWS = 24
COLUMNS = ["continuous and missing", "few values", "present or missing", "continuous"]
SHAPES = {"max_depth": (1, 2, 4), "max_bin": (4, 16), "eta": (1, 0.1), "lambda": (0.37,), "seed": (1, 2)}


def case_of(kind, rng, columns=COLUMNS, kept=None, shape=None, rounds=3):
    """x, info, params and rounds, with as many new `rows`: inside the training range, and far outside it."""
    params = {"max_depth": 3} | (shape or {}) | KINDS[kind]
    if is_linear({"params": params}):
        params = {name: value for name, value in params.items() if not name.startswith("max_")}
        columns = [column if column != "wide" else "continuous" for column in columns]
    x, types = features(rng, ["many categories", *columns] if kind == "categories" else columns, ROWS)
    targets = 2 if "two targets" in kind or kind == "vector leaves" else 1
    y = signal(rng, x, targets) + np.arange(targets) * 10
    x, y = (x, y) if kept is None else (x[kept], y[kept])
    info = {"label": y if targets > 1 else y[:, 0]}
    if label := LABELS.get(params.get("objective", "").partition(":")[0]):
        info["label"] = label(np.argsort(np.argsort(y[:, 0], kind="stable")), y[:, 0])
    if kind == "ranking":
        info["qid"] = np.arange(len(x)) // 8
    if "with margin" in kind:
        info["base_margin"] = rng.integers(-8, 9, info["label"].shape) / 4
    info = {name: np.asarray(values, int if name == "qid" else f32) for name, values in info.items()}
    info |= {"feature_types": types} if "c" in types else {}
    return {"x": x, "info": info, "params": params, "rounds": rounds, "rows": _new_rows(rng, x, types)}


def _new_rows(rng, x, types):
    known, shifted = rng.permuted(x, axis=0), rng.normal(size=x.shape) * 1e6
    numbers = [known, known, np.nextafter(known, f32(-np.inf)), shifted, np.nan]
    codes = [known, known, known, rng.integers(0, 50, x.shape), np.nan]
    choice = rng.integers(0, len(numbers), x.shape)
    return np.where(np.array(types) == "c", np.choose(choice, codes), np.choose(choice, numbers)).astype(f32)


@st.composite
def models(draw, kinds):
    kind = draw(st.sampled_from(kinds))
    columns = draw(
        st.lists(st.sampled_from(CATEGORICAL if kind == "categories" else NUMERIC), min_size=1, max_size=4)
    )
    kept = np.union1d(draw(kept_rows(ROWS)), [0, 1, 2])  # a row for each class
    return case_of(kind, draw(generators), columns, kept, draw(some_of(SHAPES)), draw(st.integers(2, 4)))


def for_every_model(kinds=tuple(KINDS), share=0.5):
    """Runs a check on one fixed `case` of each kind, and then on drawn ones.

    The quick profile fixes a third of the kinds in a long list, and each check gets another third.
    """

    def decorate(check):
        check = given(case=models(list(kinds)))(check)
        stride = 3 if settings().max_examples < len(kinds) else 1
        for seed, kind in list(enumerate(kinds))[len(check.__name__) % stride :: stride]:
            check = example(case=case_of(kind, np.random.default_rng(seed)))(check)
        return effort(share)(check)

    return decorate


def is_linear(case):
    return case["params"].get("booster") == "gblinear"


def is_dart(case):
    return case["params"].get("booster") == "dart"


def is_random(case):
    return bool(case["params"].keys() & {"subsample", "rate_drop", "lambdarank_pair_method"})


def is_vector(case):
    return "multi_strategy" in case["params"]


def inside(case):
    """The case with its new rows moved into the range of each training column."""
    low, high = np.fmin.reduce(case["x"]), np.fmax.reduce(case["x"])
    return case | {"rows": np.clip(case["rows"], low, high)}


def margin_of(judge, case, model):
    """The reference's margins of the new rows, under the subject's `model`."""
    inputs = {"model": model, "x": case["rows"], "info": unlabelled(case["info"])}
    return judge.reference(trees.score, inputs)["margin"]


def model_of(judge, case):
    """The subject's own model, so that what follows does not depend on the two training alike."""
    return judge.observe(trees.train, case | {"rows": None})["model"]


def agree(judge, probe, case, routes, expected, within=None, known=None):
    """Each of `routes` gives `expected(route)`, a dictionary of observations.

    `known` maps a route to the ledger entries whose cause it meets. Such a route is taken on its own, so that
    its known discrepancy hides nothing about the others.
    """
    excuses = {
        route: first_that_applies(judge, names) for route, names in (known or {}).items() if route in routes
    }
    groups = [[route for route in routes if not excuses.get(route)], *([r] for r in excuses if excuses[r])]
    for group in filter(None, groups):
        chosen = {route: routes[route] for route in group} if isinstance(routes, dict) else group
        wanted = {name: value for route in group for name, value in expected(route).items()}
        judge.expect(probe, case | {"routes": chosen}, wanted, within, excuses.get(group[0]))


def as_the_reference(judge, probe, case, routes, within=None, known=None):
    """Each route gives what it gives when the reference is handed the subject's model."""
    model = model_of(judge, case)
    seen = judge.reference(probe, case | {"routes": routes, "model": model})
    bound = within(model) if callable(within) else within
    agree(judge, probe, case, routes, lambda route: {route: seen[route]}, bound, known)


def first_that_applies(judge, names):
    """The first of the ledger entries `names` that lists the subject's release. False stands for none."""
    return next((name for name in filter(None, names) if ledger()[name].applies_to(judge.release)), None)
