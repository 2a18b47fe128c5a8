"""Cut points."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from conformance.probes import trees
from conformance.suite import effort, rule
from conformance.suite.strategies import NUMERIC_COLUMNS, WEIGHTS, generators, tables
from refimpl.arrays import f32


@st.composite
def long_columns(draw):
    """Long enough for the sketch to flush its buffer and to prune."""
    rng, rows = draw(generators), draw(st.sampled_from([9, 40, 130, 700, 3000]))
    kinds = [NUMERIC_COLUMNS[kind] for kind in ("continuous", "continuous and missing", "wide")]
    x = draw(st.sampled_from(kinds))(rng, rows)
    x = draw(st.sampled_from([x, np.sort(x), np.round(x, 1), np.where(rng.random(rows) < 0.8, 0.5, x)]))
    info = {"label": rng.integers(0, 2, rows).astype(f32)}
    if make_weights := WEIGHTS[draw(st.sampled_from(list(WEIGHTS)))]:
        info["weight"] = np.maximum(make_weights(rng, rows), np.arange(rows) == 0).astype(f32)
    max_bin = draw(st.sampled_from([2, 3, 8, 16, 100, 256]))
    return {"x": x.astype(f32)[:, None], "info": info, "params": {"max_bin": max_bin}}


@rule("cuts.distinct", "cuts.outer")
@effort(0.5)
@given(table=tables())
def test_short_columns(judge, table):
    inputs = table | {"params": {}}
    counted = table["x"][table["info"].get("weight", np.ones(len(table["x"]))) > 0]
    for column, cuts in zip(counted.T, judge.compare(trees.cuts, inputs)["cuts"], strict=True):
        values = np.unique(column[~np.isnan(column)])
        if len(values) > 1:
            right = np.array_equal(cuts[1:-1], values[1:]) and cuts[0] < values[0] and cuts[-1] > values[-1]
            judge.holds(right, f"the values {values} get the cuts {cuts}", trees.cuts, inputs)


@rule("cuts.sketch")
@given(inputs=long_columns())
def test_streaming_sketch(judge, inputs):
    judge.compare(trees.cuts, inputs)


@rule("cuts.approx")
@given(inputs=long_columns(), objective=st.sampled_from(["reg:squarederror", "reg:pseudohubererror"]))
def test_sketch_of_approx(judge, inputs, objective):
    """Pseudo-Huber has a hessian that varies, and needs no exp."""
    params = inputs["params"] | {"tree_method": "approx", "objective": objective}
    judge.compare(trees.cuts, inputs | {"params": params, "rounds": 2})
