"""Inputs aimed at the edges.

Hypothesis chooses the kind of each column, the parameters, a seed for the numbers, and which rows stay. So
examples are rich from the first one on, and a failure shrinks by losing rows, columns and parameters.
"""

import json

import numpy as np
from hypothesis import strategies as st

from refimpl.arrays import f32

METHODS = ("hist", "approx", "exact")
BINNED = ("hist", "approx")


def _with_missing(rng, values, share):
    return np.where(rng.random(len(values)) < share, np.nan, values)


NUMERIC_COLUMNS = {
    "few values": lambda rng, n: rng.integers(0, 5, n),
    "continuous": lambda rng, n: rng.normal(size=n),
    "ties and missing": lambda rng, n: _with_missing(rng, rng.integers(-2, 3, n), 0.3),
    "continuous and missing": lambda rng, n: _with_missing(rng, rng.normal(size=n), 0.2),
    "present or missing": lambda rng, n: _with_missing(rng, np.ones(n), 0.5),
    "wide": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-8, 9, n),
    "adjacent floats": lambda rng, n: 1 + rng.integers(0, 6, n) * 2.0**-23,
    "constant": lambda rng, n: np.full(n, rng.integers(-1, 2)),
    "all missing": lambda rng, n: np.full(n, np.nan),
}
CATEGORICAL_COLUMNS = {
    "three categories": lambda rng, n: rng.integers(0, 3, n),
    "many categories": lambda rng, n: rng.integers(0, 9, n),
    "categories and missing": lambda rng, n: _with_missing(rng, rng.integers(0, 6, n), 0.2),
    "absent categories": lambda rng, n: rng.choice([1, 4, 5, 33, 40], n),
}
COPY = "copy of the first"  # every split on it ties with one on the first column
NUMERIC = (*NUMERIC_COLUMNS, COPY)
COMPLETE = ("few values", "continuous", "wide", "adjacent floats", COPY)
WITH_MISSING = (
    "ties and missing",
    "continuous and missing",
    "present or missing",
    "few values",
    "all missing",
)
CATEGORICAL = (*CATEGORICAL_COLUMNS, "few values", "continuous and missing")
WEIGHTS = {
    "none": None,
    "integers and zeros": lambda rng, n: rng.integers(0, 4, n),
    "real": lambda rng, n: rng.uniform(0.1, 3, n),
    "wide": lambda rng, n: 10.0 ** rng.uniform(-4, 4, n),
}
HESSIANS = [(1, 2), (0.25, 0.1, 0.7), (0, 1, 2), (1e-8, 1e-3, 1, 50)]
REGULARISATION = {
    "eta": (1, 0.1, 0.731),
    "lambda": (0, 0.37, 5),
    "alpha": (0.5, 2),
    "max_delta_step": (0.4, 2, 100),
    "min_child_weight": (0, 0.5, 2, 3),
}
GROWTH = {"max_depth": (1, 2, 3, 4), "gamma": (0.5, 2, 8), "max_bin": (2, 4, 7, 16)}
DROPOUT = {
    "rate_drop": (0.2, 0.6, 1),
    "skip_drop": (0.3,),
    "one_drop": (True,),
    "sample_type": ("weighted",),
    "normalize_type": ("forest",),
}

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
mostly_true = st.sampled_from([False] + [True] * 7)


def some_of(choices):
    """Parameters: each name in `choices` is left out, or takes one of its values."""
    drawn = {name: st.sampled_from([None, *values]) for name, values in choices.items()}
    return st.fixed_dictionaries(drawn).map(lambda given: {k: v for k, v in given.items() if v is not None})


@st.composite
def kept_rows(draw, rows):
    """Most of `rows` row numbers, and now and then very few. It shrinks towards row 0 alone."""
    rows = draw(st.sampled_from([rows] * 12 + [1, 3]))
    return np.flatnonzero([True, *(draw(mostly_true) for _ in range(rows - 1))])


def features(rng, kinds, rows):
    """The table, and its feature_types."""
    makers = NUMERIC_COLUMNS | CATEGORICAL_COLUMNS
    kinds = ["few values" if kinds[0] == COPY else kinds[0], *kinds[1:]]
    columns = []
    for kind, stream in zip(kinds, rng.spawn(len(kinds)), strict=True):
        columns.append(columns[0] if kind == COPY else makers[kind](stream, rows))
    types = ["c" if (kinds[0] if kind == COPY else kind) in CATEGORICAL_COLUMNS else "q" for kind in kinds]
    return np.stack(columns, axis=1).astype(f32), types


def signal(rng, x, outputs=1):
    """Whole numbers that depend on the columns and on what is missing, so that trees have work to do."""
    ranks = np.stack([np.unique(column, return_inverse=True)[1] for column in x.T], axis=1)
    zones = ranks * 4 // (ranks.max(axis=0) + 1)
    effects = rng.integers(-3, 4, (x.shape[1], 4, outputs))
    return effects[np.arange(x.shape[1]), zones].sum(axis=1) + rng.integers(-1, 2, (len(x), outputs))


@st.composite
def tables(draw, columns=NUMERIC, rows=32, width=(1, 4), outputs=1, weights=tuple(WEIGHTS), margins=False):
    """{"x", "info"} with real labels. `columns` and `weights` name the kinds to choose from."""
    rng, kinds = (
        draw(generators),
        draw(st.lists(st.sampled_from(columns), min_size=width[0], max_size=width[1])),
    )
    x, types = features(rng, kinds, rows)
    label = signal(rng, x, outputs) + draw(st.sampled_from([0, 0.5])) * rng.normal(size=(rows, outputs))
    info = {"label": label}
    if make_weights := WEIGHTS[draw(st.sampled_from(weights))]:
        info["weight"] = np.maximum(make_weights(rng, rows), np.arange(rows) == 0)  # never all zero
    if margins:
        info["base_margin"] = rng.normal(size=(rows, outputs)) * draw(st.sampled_from([1, 1e-3, 30]))
    kept = draw(kept_rows(rows))
    info = {name: np.asarray(v[kept, 0] if v.shape[1:] == (1,) else v[kept], f32) for name, v in info.items()}
    return {"x": x[kept], "info": info | ({"feature_types": types} if "c" in types else {})}


@st.composite
def cases(draw, choices=None, methods=METHODS, rounds=(1, 3), fixed=None, **table):
    """Inputs of the probe `trees.train`: a table, `fixed` parameters, and some of `choices`."""
    params = {"tree_method": draw(st.sampled_from(methods)), **draw(some_of(choices or {})), **(fixed or {})}
    return draw(tables(**table)) | {"params": params, "rounds": draw(st.integers(*rounds))}


@st.composite
def with_gradients(draw, base, hessians=HESSIANS):
    """A case of `base` under a custom objective, with hessians that include 0 and very small values."""
    case, rng = draw(base), draw(generators)
    g = -case["info"]["label"].reshape(len(case["x"]), -1)
    sizes = draw(st.sampled_from(hessians))
    return case | {"gradients": np.stack([g, rng.choice(sizes, g.shape)]).astype(f32)}


@st.composite
def constrained(draw, base, kind):
    """A case of `base` with "monotone" or "interaction" constraints."""
    case = draw(base)
    width = case["x"].shape[1]
    if kind == "monotone":
        signs = draw(st.lists(st.sampled_from(["1", "-1", "0"]), min_size=width, max_size=width))
        text = f"({','.join(signs)})"
    else:
        group = st.lists(st.integers(0, width - 1), min_size=1, max_size=3, unique=True)
        text = str(draw(st.lists(group, min_size=1, max_size=3)))
    return case | {"params": case["params"] | {f"{kind}_constraints": text}}


def at_a_gain(case, model, which, offset):
    """`case` with gamma equal to one of `model`'s gains, or `offset` float32 steps from it."""
    first = json.loads(model)["learner"]["gradient_booster"]["model"]["trees"][0]
    gains = np.float32(first["loss_changes"])[np.array(first["left_children"]) >= 0]
    gain = gains[which % len(gains)] if len(gains) else np.float32(1)
    # In fixed point, which xgboost's reader of numbers does not round twice.
    return case | {"params": case["params"] | {"gamma": f"{gain + offset * np.spacing(gain):.17f}"}}
