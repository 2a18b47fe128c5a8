"""The checks of `--device cuda`. A GPU sketches and adds in its own way, so its trees are audited, not replayed."""

import json

from hypothesis import assume, given

from conformance.auditing import audit_model
from conformance.implementations.gpu import fall_back
from conformance.implementations.mistakes import Scoring
from conformance.implementations.scores import Described
from conformance.judge import NotChecked
from conformance.probes import gpu, trees
from conformance.subjects.reference import Library
from conformance.suite import rule
from conformance.suite.labels import of_objectives
from conformance.suite.strategies import CATEGORICAL, GROWTH, REGULARISATION, WITH_MISSING, cases, constrained
from refimpl.model_file import read_model

HIST = ("hist",)  # approx draws new cuts each round, which the library does not show
OBJECTIVES = ("binary:logistic", "multi:softprob", "count:poisson", "reg:gamma", "reg:pseudohubererror")


def audit(judge, case):
    seen = judge.observe(gpu.train, case)
    if reason := fall_back(seen):
        raise RuntimeError(reason)
    data = trees.matrix(Library(judge.release), case["x"], case["info"])
    model, _ = read_model(json.loads(seen["model"]))
    found = audit_model(model, data, case["params"], judge.release, foreign_cuts=tuple(seen["cuts"]))
    if found.findings:
        found.findings[0].params = case["params"]
        raise Described(found.findings[0])
    assume(found.ok)  # an undecided audit does not count as an example
    judge.note_error_share(found.error_share)
    scoring = Scoring(seen["model"], case["x"])
    expected = {"margin": scoring.margin().reshape(seen["margin"].shape)}
    judge.settle(judge.discrepancy(gpu.train, case, expected, seen, scoring.margin_bound()))


@rule("leaf.value", "node.weight", "node.cover", "split.gain", "model.shape")
@given(case=cases(REGULARISATION | {"max_depth": (1, 2, 3)}, HIST))
def test_regularised_trees(judge, case):
    audit(judge, case)


@rule("split.best", "split.threshold", "split.allowed", "leaf.stop")
@given(case=cases(GROWTH | {"grow_policy": ("lossguide",), "max_leaves": (3, 6)}, HIST))
def test_growth(judge, case):
    audit(judge, case)


@rule("split.default-direction")
@given(case=cases(GROWTH, HIST, columns=WITH_MISSING))
def test_missing_values(judge, case):
    audit(judge, case)


@rule("split.partition", "split.one-hot")
@given(case=cases({"max_depth": (1, 3), "max_cat_to_onehot": (1, 64)}, HIST, columns=CATEGORICAL))
def test_categories(judge, case):
    audit(judge, case)


@rule("constraint.monotone")
@given(case=constrained(cases(GROWTH, HIST), "monotone"))
def test_monotone(judge, case):
    audit(judge, case)


@rule("constraint.interaction")
@given(case=constrained(cases(GROWTH, HIST), "interaction"))
def test_interactions(judge, case):
    audit(judge, case)


@rule("objective.training", "intercept.value")
@given(case=of_objectives(OBJECTIVES, cases({"max_depth": (1, 3)}, HIST, weights=("none", "real"))))
def test_objectives(judge, case):
    audit(judge, case)


@rule("sample.rows", "sample.columns", "sample.gradient-based")
def test_sampling(judge):
    raise NotChecked("the reference does not model the random draws of a GPU")
