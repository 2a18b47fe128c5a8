"""Logged scores, early stopping and cross-validation."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from conformance import bounds
from conformance.probes import training, wrappers
from conformance.probes.models import predictions
from conformance.suite import effort, rule
from conformance.suite.model_kinds import case_of, for_every_model, inside, is_dart, model_of, models
from conformance.suite.strategies import some_of

# Squared error alone, so that the reference trains the same models on any platform.
EXACT = ["regression", "with margin", "categories", "pruned", "forest", "dart", "two targets", "linear"]
ONE_ROW = {"x": [[0]], "info": {"label": [0]}, "params": {}}


def score_bound(expected):
    """A score is a mean of float32 losses, which may call exp or log."""
    return bounds.LIBRARY_ROUNDINGS * bounds.ROUNDING * np.maximum(np.abs(expected), 1)


def training_rows_only(case):
    return {name: value for name, value in case.items() if name != "rows"}


@rule("train.log")
@for_every_model(share=0.25)
def test_logged_scores_are_those_of_the_model(judge, case):
    judge.routes(training.logged, case)
    expected = judge.reference(training.evaluated, case | {"model": model_of(judge, case)})
    judge.expect(training.evaluated, case, expected, score_bound)


@rule("train.early-stopping")
@effort(0.5)
@example(scores=[2, 1, 1, 1, 0], patience=2, name="loss", maximize=None, earlier=2)
@given(
    scores=st.lists(st.sampled_from([0, 1, 2, 1 + 1e-7, np.nan]), min_size=1, max_size=8),
    patience=st.integers(1, 3),
    name=st.sampled_from(["loss", "auc", "mape", "map@3", "precision"]),
    maximize=st.sampled_from([None, True, False]),
    earlier=st.integers(0, 2),
)
def test_stopping_rule(judge, scores, patience, name, maximize, earlier):
    options = {"patience": patience, "maximize": maximize, "earlier": earlier, "script": (name, scores)}
    judge.compare(training.stopped, ONE_ROW | options | {"rounds": len(scores)})


@rule("train.early-stopping")
@effort(0.25)
@given(case=models(EXACT), patience=st.integers(1, 2))
def test_stopping_on_new_rows(judge, case, patience):
    within = {"log": score_bound, "best_score": score_bound}
    judge.compare(training.stopped, case | {"rounds": 6, "patience": patience}, within)


@rule("wrapper.early-stopping")
@for_every_model(["regression", "dart", "two targets"], share=0.1)
def test_estimator_scores_with_the_best_round(judge, case):
    case = inside(case) | {"rounds": 6, "patience": 2}
    seen = judge.observe(wrappers.wrapped_stopping, case)
    native = judge.reference(training.stopped, case)
    span = {"margin": {"output_margin": True, "iteration_range": (0, native["best_iteration"] + 1)}}
    inputs = {name: case[name] for name in ("x", "info", "params")} | {"model": seen["model"], "routes": span}
    expected = judge.reference(predictions, inputs) | {"best_iteration": native["best_iteration"]}
    known = "dart-in-place-rounding" if is_dart(case) else None
    judge.settle(judge.discrepancy(wrappers.wrapped_stopping, case, expected, seen), known)


FOLD_OPTIONS = {
    "nfold": (2, 3),
    "seed": (1, 7),
    "shuffle": (False,),
    "early_stopping_rounds": (1, 2),
    "metrics": (["mae", "rmse"],),
}


@rule("train.cv")
@effort(0.25)
@given(case=models(EXACT), options=some_of(FOLD_OPTIONS))
def test_cross_validation(judge, case, options):
    _cross_validated(judge, case, options)


@rule("train.cv")
@pytest.mark.parametrize("folds", ["stratified", "given", "queries"])
def test_other_folds(judge, folds):
    case = case_of("ranking" if folds == "queries" else "logistic", np.random.default_rng(0))
    halves = np.arange(0, 24, 2), np.arange(1, 24, 2)
    options = {"stratified": {"stratified": True}, "given": {"folds": [halves, halves[::-1]]}, "queries": {}}
    _cross_validated(judge, case | {"params": {"max_depth": 2}}, options[folds])


def _cross_validated(judge, case, options):
    inputs = training_rows_only(case) | {"options": options}
    expected = judge.reference(training.cross_validated, inputs)
    # A standard deviation is as uncertain as the scores that it comes from.
    within = {name: score_bound(expected[name.replace("-std", "-mean")]) for name in expected}
    judge.expect(training.cross_validated, inputs, expected, within)
