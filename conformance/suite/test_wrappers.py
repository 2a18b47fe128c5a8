"""The scikit-learn estimators give what the booster inside them gives."""

import numpy as np

from conformance import bounds
from conformance.compare import steps
from conformance.probes import models, wrappers
from conformance.suite import rule
from conformance.suite.model_kinds import (
    TREES,
    agree,
    for_every_model,
    is_dart,
    is_linear,
    margin_of,
    model_of,
)

CLASSIFIERS = ["logistic", "logitraw", "softprob", "softmax forest"]
SIX_DIGITS = 5e-6  # coef_ and intercept_ are read back from a dump, which prints so many


@rule("wrapper.fit")
@for_every_model(share=0.1)
def test_estimators(judge, case):
    model = model_of(judge, case)
    expected = {"model": model, "margin": margin_of(judge, case, model)}
    if "objective" not in case["params"]:
        expected["predict"] = expected["margin"]
    if not is_linear(case):
        leaves = case | {"model": model, "routes": {"leaves": {"pred_leaf": True}}}
        expected |= judge.reference(models.predictions, leaves)
    dart = "dart-in-place-repeats-margin" if "base_margin" in case["info"] else "dart-in-place-rounding"
    known = {route: [is_dart(case) and dart] for route in ["margin", "predict"]}
    agree(judge, wrappers.wrapped, case, list(expected), lambda route: {route: expected[route]}, known=known)


@rule("wrapper.probabilities")
@for_every_model(CLASSIFIERS, share=0.25)
def test_classifiers(judge, case):
    margin = margin_of(judge, case, model_of(judge, case)).astype(float)
    scores = margin if margin.ndim == 2 else np.stack([0 * margin, margin], axis=1)
    probabilities = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    raw = case["params"]["objective"] == "binary:logitraw" and "logitraw-probabilities-are-margins"
    inputs, within = case | {"routes": ["probabilities", "predict"]}, steps(bounds.LIBRARY_ROUNDINGS, 1)
    seen = judge.expect(wrappers.wrapped, inputs, {"probabilities": probabilities}, within, raw or None)
    # Classes whose probabilities round alike are all right answers.
    chosen = seen["probabilities"][np.arange(len(margin)), seen["predict"]]
    best = seen["probabilities"].max(axis=1)
    judge.holds(
        (chosen >= best - within(best)).all(), "predict names a less likely class", wrappers.wrapped, inputs
    )


@rule("wrapper.importance")
@for_every_model([kind for kind in TREES if kind != "vector leaves"][:6], share=0.1)
def test_feature_importances(judge, case):
    inputs = case | {"model": model_of(judge, case), "routes": ["gain"]}
    by_name = judge.reference(models.importances, inputs)["gain"]
    gains = np.array([by_name.get(f"f{feature}", 0) for feature in range(case["x"].shape[1])])
    expected = {"importances": gains / (gains.sum() or 1)}
    judge.expect(
        wrappers.wrapped, case | {"routes": ["importances"]}, expected, steps(bounds.FORMULA_ROUNDINGS)
    )


@rule("wrapper.coefficients")
@for_every_model(["regression", "two targets", "logistic", "softprob"], share=0.1)
def test_linear_coefficients(judge, case):
    """Each kind of label, under gblinear: first from a margin of 0, then from the estimated intercept."""
    objective = case["params"].get("objective", "reg:squarederror")
    linear = {"booster": "gblinear", "objective": objective} | (
        {"num_class": 3} if "multi" in objective else {}
    )
    from_zero = {"base_score": 0.5 if "binary" in objective else 0}
    mixed = "coef-mixes-classes" if "multi" in objective else None
    for start, known in [(from_zero, mixed), ({}, "coef-lacks-base-score")]:
        inputs = case | {"params": linear | start}
        explained = inputs | {"model": model_of(judge, inputs), "routes": {"terms": {"pred_contribs": True}}}
        size = np.abs(judge.reference(models.predictions, explained)["terms"]).sum(axis=-1)
        within = (SIX_DIGITS + bounds.FORMULA_ROUNDINGS * bounds.ROUNDING) * size
        judge.routes(wrappers.wrapped, inputs | {"routes": ["margin", "coefficients"]}, within, known)
