"""Weight and gain."""

from hypothesis import given

from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.strategies import REGULARISATION, cases, with_gradients


@rule("node.weight", "leaf.value")
@given(case=cases(REGULARISATION | {"min_child_weight": (0, 5, 1000)}, fixed={"max_depth": 1}))
def test_stumps(judge, case):
    replay(judge, case)


@rule("split.gain", "node.cover", "model.shape")
@given(case=cases(REGULARISATION | {"max_depth": (2, 3)}))
def test_regularised_trees(judge, case):
    replay(judge, case)


@rule("train.custom-objective")
@given(case=with_gradients(cases(REGULARISATION | {"base_score": (0, -2), "max_depth": (2, 3)})))
def test_injected_gradients(judge, case):
    replay(judge, case)


@rule("train.base-margin")
@effort(0.5)
@given(case=cases({"base_score": (3,), "max_depth": (2,)}, margins=True))
def test_base_margin(judge, case):
    replay(judge, case | {"rows": case["x"]})
