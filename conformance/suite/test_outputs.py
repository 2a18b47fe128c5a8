"""Several outputs: a tree for each, and vector leaves."""

from hypothesis import given
from hypothesis import strategies as st

from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.strategies import (
    CATEGORICAL,
    GROWTH,
    METHODS,
    REGULARISATION,
    cases,
    constrained,
    with_gradients,
)

VECTOR = {"multi_strategy": "multi_output_tree"}
SHAPES = {"grow_policy": ("lossguide",), "max_leaves": (3, 6)}


def targets(choices, methods=("hist",), fixed=VECTOR, **table):
    return st.integers(2, 3).flatmap(lambda k: cases(choices, methods, (1, 2), fixed, outputs=k, **table))


@rule("outputs.tree-each", "model.shape")
@effort(0.5)
@given(case=targets({"max_depth": (1, 2), "num_parallel_tree": (2,)}, METHODS, {}, margins=True))
def test_a_tree_for_each_output(judge, case):
    replay(judge, case)


@rule("outputs.vector-leaf")
@given(case=targets(REGULARISATION | GROWTH | SHAPES) | with_gradients(targets(REGULARISATION | GROWTH)))
def test_vector_leaves(judge, case):
    replay(judge, case)


@rule("outputs.vector-categories")
@effort(0.5)
@given(
    case=targets(
        {"max_cat_to_onehot": (1, 50), "max_cat_threshold": (3,), "base_score": (0,)}, columns=CATEGORICAL
    )
)
def test_vector_leaves_on_categories(judge, case):
    replay(judge, case, may_refuse=True)


@rule("outputs.vector-constraints")
@effort(0.5)
@given(
    case=st.sampled_from(["monotone", "interaction"]).flatmap(
        lambda k: constrained(targets(REGULARISATION), k)
    )
)
def test_vector_leaves_under_constraints(judge, case):
    replay(judge, case, may_refuse=True)
