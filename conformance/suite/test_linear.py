"""gblinear."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.probes import trees
from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.labels import of_objectives
from conformance.suite.strategies import NUMERIC, some_of, tables, with_gradients
from refimpl.linear import SELECTORS

PENALTIES = {"eta": (1, 0.13), "lambda": (0.01, 2), "alpha": (0.02, 0.5)}
ROUTES = [(updater, selector) for updater, selectors in SELECTORS.items() for selector in selectors]
OBJECTIVES = ("reg:squarederror", "binary:logistic", "multi:softprob", "reg:pseudohubererror", "survival:cox")
MODERATE = tuple(kind for kind in NUMERIC if kind != "wide")  # so that exp stays finite


@st.composite
def linear(draw, fixed=None, choices=PENALTIES, rounds=(1, 4), outputs=(1, 2), **table):
    params = {"booster": "gblinear"} | draw(some_of(choices)) | (fixed or {})
    table = draw(tables(outputs=draw(st.sampled_from(outputs)), **table))
    return table | {"params": params, "rounds": draw(st.integers(*rounds))}


@rule("linear.weights", "linear.margin")
@given(case=of_objectives(OBJECTIVES, linear(columns=MODERATE)))
def test_coordinate_steps(judge, case):
    replay(judge, case, may_refuse=True)


@rule("linear.weights")
@effort(0.4)
@given(case=with_gradients(linear(margins=True)), negative=st.booleans())
def test_rows_with_no_or_negative_hessian(judge, case, negative):
    case["gradients"][1, ::3] *= -1 if negative else 1
    replay(judge, case)


@rule("linear.selectors")
@pytest.mark.parametrize(("updater", "selector"), ROUTES)
@effort(0.3)
@given(data=st.data())
def test_selectors(judge, updater, selector, data):
    choices = PENALTIES | {"seed": (1, 5)} | ({"top_k": (1, 2, 9)} if updater == "coord_descent" else {})
    replay(
        judge, data.draw(linear({"updater": updater, "feature_selector": selector}, choices, width=(1, 6)))
    )


@rule("linear.selectors")
@pytest.mark.parametrize("selector", ["random", "greedy", "thrifty"])
def test_shotgun_takes_two_selectors(judge, selector):
    params = {"booster": "gblinear", "feature_selector": selector}
    judge.refuses(trees.train, {"x": [[0], [1]], "info": {"label": [0, 1]}, "params": params})


@rule("linear.tolerance")
@effort(0.4)
@given(case=linear(choices=PENALTIES | {"tolerance": (0.5, 0.1, 0.02)}, rounds=(6, 9), columns=MODERATE))
def test_tolerance(judge, case):
    replay(judge, case)
