"""The three rankers."""

from hypothesis import given

from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.labels import RANKERS, of_objectives
from conformance.suite.losses import at_margins, check_gradients
from conformance.suite.strategies import cases

TOP = {"lambdarank_pair_method": "topk", "lambdarank_unbiased": False}
SAMPLED = TOP | {"lambdarank_pair_method": "mean"}
RAW = {"lambdarank_normalization": False, "lambdarank_score_normalization": False}
ROUNDS = cases({"max_depth": (2,), "min_child_weight": (0,), "seed": (1, 7)}, rounds=(2, 3))


@rule("rank.gradient")
@effort(0.7)
@given(inputs=at_margins(RANKERS, TOP | RAW, rows=16, weights=("none",)))
def test_raw_gradients(judge, inputs):
    check_gradients(judge, inputs)


@rule("rank.top-pairs", "rank.normalization")
@given(inputs=at_margins(RANKERS, TOP, rows=48))
def test_top_pairs(judge, inputs):
    check_gradients(judge, inputs)


@rule("rank.sampled-pairs", "rank.normalization")
@effort(0.7)
@given(inputs=at_margins(RANKERS, SAMPLED))
def test_sampled_pairs(judge, inputs):
    check_gradients(judge, inputs)


@rule("rank.top-pairs")
@effort(0.3)
@given(case=of_objectives(RANKERS, ROUNDS, TOP))
def test_training(judge, case):
    replay(judge, case)


@rule("rank.sampled-pairs")
@effort(0.4)
@given(case=of_objectives(RANKERS, ROUNDS, SAMPLED))
def test_each_round_draws_new_pairs(judge, case):
    replay(judge, case)


@rule("rank.unbiased")
@effort(0.6)
@given(case=of_objectives(RANKERS, ROUNDS, {"lambdarank_unbiased": True}))
def test_position_bias(judge, case):
    replay(judge, case)
