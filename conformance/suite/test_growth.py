"""Growth, pruning, and training that goes on from a model."""

from hypothesis import given
from hypothesis import strategies as st

from conformance.probes import trees
from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.strategies import (
    BINNED,
    CATEGORICAL,
    GROWTH,
    REGULARISATION,
    at_a_gain,
    cases,
    some_of,
)

LIMITS = {"max_depth": (0, 2, 3), "max_leaves": (1, 2, 3, 5, 7, 11), "gamma": (1, 6)}
SHALLOW = {"max_depth": (2, 3)}


@rule("leaf.stop")
@given(case=cases(GROWTH | {"min_child_weight": (0, 3), "lambda": (0,)}, rounds=(1, 2)))
def test_stopping(judge, case):
    replay(judge, case)


@rule("growth.gamma")
@given(case=cases(SHALLOW, rounds=(1, 1)), which=st.integers(0, 7), offset=st.sampled_from([0, 1, -1]))
def test_gamma_at_a_gain(judge, case, which, offset):
    replay(judge, at_a_gain(case, judge.reference(trees.train, case)["model"], which, offset))


@rule("growth.depthwise")
@given(case=cases(LIMITS, BINNED, (1, 1)))
def test_depthwise(judge, case):
    replay(judge, case)


@rule("growth.lossguide")
@given(case=cases(LIMITS, BINNED, (1, 1), fixed={"grow_policy": "lossguide"}))
def test_lossguide(judge, case):
    replay(judge, case)


def _then(case, params, rounds, other_labels=False):
    info = case["info"] | ({"label": case["info"]["label"][::-1]} if other_labels else {})
    return case | {"then": {"params": params, "rounds": rounds, "info": info}}


@rule("update.refresh")
@effort(0.75)
@given(case=cases(SHALLOW), changes=some_of(REGULARISATION | {"refresh_leaf": (0,)}), data=st.data())
def test_refresh(judge, case, changes, data):
    params = changes | {"process_type": "update", "updater": "refresh"}
    replay(judge, _then(case, params, data.draw(st.integers(1, case["rounds"])), other_labels=True))


@rule("update.prune")
@effort(0.75)
@given(
    case=cases(SHALLOW) | cases(SHALLOW, BINNED, columns=CATEGORICAL),
    changes=some_of({"gamma": (1, 5, 40), "max_depth": (1, 2), "eta": (0.5,)}),
    updater=st.sampled_from(["prune", "refresh,prune"]),
)
def test_prune(judge, case, changes, updater):
    replay(judge, _then(case, changes | {"process_type": "update", "updater": updater}, case["rounds"]))


@rule("update.refresh")
@effort(0)
@given(case=cases(SHALLOW))
def test_no_tree_left_to_update(judge, case):
    params = {"process_type": "update", "updater": "refresh"}
    judge.refuses(trees.train, _then(case, params, case["rounds"] + 1))


@rule("train.continue")
@effort(0.5)
@given(case=cases(SHALLOW, rounds=(1, 2)), changes=some_of(REGULARISATION), other_labels=st.booleans())
def test_continued_training(judge, case, changes, other_labels):
    replay(judge, _then(case, changes, 2, other_labels))
