"""Intercepts: against the reference, and against what they are meant to be."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.compare import steps
from conformance.probes import objectives
from conformance.suite import effort, rule
from conformance.suite.labels import LOGISTIC, RANKERS, SOFTMAX, of_objectives
from conformance.suite.losses import LIBM_STEPS
from conformance.suite.strategies import cases

LOG_LINK = ("reg:gamma", "count:poisson", "reg:tweedie")
GENERALISED_LINEAR = ("reg:squarederror", *LOGISTIC, *LOG_LINK)
NEWTON = ("reg:squaredlogerror", "reg:pseudohubererror", "binary:hinge", "survival:cox", *RANKERS)
ESTIMATORS = {
    "mean": ("intercept.mean", GENERALISED_LINEAR, {"scale_pos_weight": 1}),
    "newton": ("intercept.newton", NEWTON, {}),
    "positive weight": ("intercept.newton", GENERALISED_LINEAR, {"scale_pos_weight": 3}),
    "classes": ("intercept.classes", SOFTMAX, {}),
    "location": ("intercept.location", ("reg:absoluteerror", "reg:quantileerror", "reg:expectileerror"), {}),
}
FIXED: tuple[dict[str, float], ...] = ({"base_score": 0.3}, {"base_score": 1}, {})


@st.composite
def labels_for(draw, names, fixed, outputs=(1, 2)):
    tables = cases(
        methods=("hist",), width=(1, 1), outputs=draw(st.sampled_from(outputs)), margins=draw(st.booleans())
    )
    case = draw(of_objectives(names, tables, fixed))
    return {"info": case["info"], "params": case["params"]}


@pytest.mark.parametrize(
    ("names", "fixed"),
    [
        pytest.param(names, fixed, id=id, marks=rule(cited))
        for id, (cited, names, fixed) in ESTIMATORS.items()
    ],
)
@given(data=st.data())
def test_estimate(judge, names, fixed, data):
    judge.compare(
        objectives.intercept, data.draw(labels_for(names, fixed)), steps(LIBM_STEPS, 1), may_refuse=True
    )


@rule("intercept.value")
@given(data=st.data())
def test_given_or_not_estimated(judge, data):
    names = ("survival:aft", *SOFTMAX, *GENERALISED_LINEAR, "reg:expectileerror")
    inputs = data.draw(labels_for(names, data.draw(st.sampled_from(FIXED))))
    judge.compare(objectives.intercept, inputs, steps(LIBM_STEPS, 1), may_refuse=True)


@rule("intercept.mean")
@effort(0.5)
@given(inputs=labels_for(GENERALISED_LINEAR, {"scale_pos_weight": 1}, outputs=(1,)))
def test_an_untrained_model_predicts_the_mean(judge, inputs):
    mean = np.average(inputs["info"]["label"].astype(float), weights=inputs["info"].get("weight"))
    name = inputs["params"]["objective"]
    clamped = name in LOGISTIC and not 1e-6 < mean < 1 - 1e-6
    # Sums of y·exp(±margin) can pass float32's range. The leaf is then NaN, even at eta = 0.
    overflows = name in LOG_LINK and np.abs(inputs["info"].get("base_margin", 0)).max() > 60
    if clamped or overflows:
        judge.compare(objectives.intercept, inputs, steps(LIBM_STEPS), may_refuse=True)
    elif name == "binary:logitraw":
        within = steps(LIBM_STEPS, 1 / min(mean, 1 - mean))  # the slope of the logit
        expected = {"prediction": [np.log(mean / (1 - mean))]}
        judge.expect(objectives.intercept, inputs, expected, within, "logitraw-intercept-is-probability")
    else:
        # exp undoes a rounded logarithm
        within = steps(LIBM_STEPS * max(1, abs(np.log(abs(mean) or 1))), 1e-6)
        known = "tweedie-zero-labels-give-nan" if name == "reg:tweedie" and not mean else None
        judge.expect(objectives.intercept, inputs, {"prediction": [mean]}, within, known)
