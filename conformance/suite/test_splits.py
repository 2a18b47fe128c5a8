"""The choice of a split: thresholds, ties, missing values, categories and constraints."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.strategies import (
    BINNED,
    CATEGORICAL,
    COPY,
    REGULARISATION,
    WITH_MISSING,
    cases,
    constrained,
    with_gradients,
)

SHALLOW = {"max_depth": (1, 2, 3)}
WHOLE_WEIGHTS = ("none", "integers and zeros")
BINS = {"max_bin": (2, 3, 5, 16)}
# Never seen in training, or no code at all.
ODD_CODES = np.array([0, 2, 7, 31, 32, 64, 1000, 1.5, np.nan], np.float32)


@rule("split.best")
@given(case=with_gradients(cases(REGULARISATION | SHALLOW | BINS, rounds=(1, 1))))
def test_best_split(judge, case):
    replay(judge, case)


@rule("split.threshold")
@given(case=cases(SHALLOW | BINS, columns=("continuous", "wide", "adjacent floats"), rounds=(1, 2)))
def test_thresholds(judge, case):
    x = case["x"]
    replay(
        judge, case | {"rows": np.concatenate([np.nextafter(x, -np.inf), np.nextafter(x, np.inf), -4 * x])}
    )


@rule("split.ties")
@given(
    case=cases(
        SHALLOW | {"lambda": (0,)}, columns=("few values", COPY), width=(2, 4), rows=12, weights=("none",)
    )
)
def test_ties(judge, case):
    case["info"]["label"] = np.sign(case["info"]["label"])
    replay(judge, case)


@rule("split.allowed")
@given(case=cases(SHALLOW | {"min_child_weight": (0, 2, 3, 4, 6)}, weights=WHOLE_WEIGHTS, rounds=(1, 1)))
def test_children_at_the_least_weight(judge, case):
    replay(judge, case)


@rule("split.allowed")
@effort(0.5)
@given(
    case=with_gradients(cases(SHALLOW, rounds=(1, 1), fixed={"min_child_weight": 0}, rows=12), [(0, 0, 1)])
)
def test_children_without_hessian(judge, case):
    replay(judge, case)


@rule("split.default-direction")
@given(case=cases(SHALLOW | BINS | {"min_child_weight": (0,)}, columns=WITH_MISSING, rounds=(1, 2)))
def test_missing_values(judge, case):
    replay(judge, case | {"rows": np.full_like(case["x"][:1], np.nan)})


@rule("split.default-direction")
@effort(0.5)
@given(
    case=cases(
        SHALLOW | {"default_direction": ("left", "right"), "opt_dense_col": (0.5, 0.9)}, ["exact"], (1, 1)
    )
)
def test_directions_of_exact(judge, case):
    replay(judge, case)


def _with_odd_codes(case):
    return case | {"rows": np.repeat(ODD_CODES[:, None], case["x"].shape[1], axis=1)}


@rule("split.one-hot")
@given(
    case=cases(
        REGULARISATION | SHALLOW | {"max_cat_to_onehot": (3, 7, 50)}, BINNED, (1, 2), columns=CATEGORICAL
    )
)
def test_one_hot(judge, case):
    replay(judge, _with_odd_codes(case))


@rule("split.partition")
@given(
    case=cases(
        REGULARISATION | SHALLOW | {"max_cat_threshold": (1, 2, 3, 5)},
        BINNED,
        (1, 2),
        fixed={"max_cat_to_onehot": 1},
        columns=CATEGORICAL,
    )
)
def test_partition(judge, case):
    replay(judge, _with_odd_codes(case))


@rule("constraint.monotone")
@given(case=constrained(cases(REGULARISATION | {"max_depth": (2, 4)}), "monotone"), data=st.data())
def test_monotone(judge, case, data):
    """Also directly: raising one feature through all its values never moves a margin the wrong way."""
    x, signs = case["x"], case["params"]["monotone_constraints"].strip("()").split(",")
    feature = data.draw(st.integers(0, x.shape[1] - 1))
    rows = np.repeat(x[-1:], len(x), axis=0)
    rows[:, feature] = np.sort(np.nan_to_num(x[:, feature]))
    margin = replay(judge, case | {"rows": rows})["new_margin"]
    ordered = (np.diff(margin) * int(signs[feature]) >= 0).all()
    judge.holds(ordered, f"the margins {margin} break the constraint on f{feature}", None, case)


@rule("constraint.interaction")
@given(case=constrained(cases({"max_depth": (3, 4)}, rounds=(1, 2), width=(3, 5)), "interaction"))
def test_interaction(judge, case):
    replay(judge, case)
