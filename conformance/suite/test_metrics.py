"""Evaluation metrics, at margins that the check chooses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.compare import steps
from conformance.probes import objectives
from conformance.suite import effort, rule
from conformance.suite.labels import OBJECTIVES
from conformance.suite.losses import LIBM_STEPS, MARGINS, METRIC_GROUPS, at_margins
from refimpl.releases import Quirk

# A logarithm near 0, and the Cox risk sets, magnify a step of exp without limit.
MODERATE = tuple(kind for kind in MARGINS if kind != "extreme")


def compare(judge, inputs, may_refuse=False):
    """A likelihood is a difference of terms as large as ln Γ(y + 1) and y·m."""
    info, names = inputs["info"], inputs["params"].get("eval_metric", ["nloglik"])
    y = abs(info.get("label", np.ones(1))).max() + 1
    size = y * max(np.log(y), abs(info["base_margin"]).max()) if any("nloglik" in n for n in names) else 1
    judge.compare(objectives.metrics, inputs, steps(LIBM_STEPS, max(size, 1)), may_refuse)


@pytest.mark.parametrize(
    ("names", "metrics", "outputs"),
    [pytest.param(*group[1:], id=id, marks=rule(group[0])) for id, group in METRIC_GROUPS.items()],
)
@effort(0.5)
@given(data=st.data())
def test_values(judge, names, metrics, outputs, data):
    table = {"rows": 48, "outputs": data.draw(st.integers(1, outputs))}
    inputs = data.draw(at_margins(names, {"eval_metric": metrics}, MODERATE, **table))
    compare(judge, inputs, may_refuse="ndcg" in metrics)  # an unweighted empty query can take it above 1


@rule("metric.auc")
@effort(0.3)
@given(inputs=at_margins(["binary:logistic"], {"eval_metric": ["auc"]}, MODERATE, outputs=3))
def test_area_of_several_labels(judge, inputs):
    compare(judge, inputs, may_refuse=Quirk.NO_MULTI_LABEL_AUC in judge.release)


@rule("metric.ams")
@effort(0.3)
@given(inputs=at_margins(["binary:logistic"], {"eval_metric": ["ams@0.3", "ams@0.9"]}, ["ordinary"]))
def test_significance_of_a_share(judge, inputs):
    compare(judge, inputs)


@rule("metric.classes")
@pytest.mark.parametrize(
    "params", [{"objective": "binary:logistic"}, {"objective": "multi:softmax", "num_class": 2}]
)
def test_a_certain_mistake_costs_a_finite_loss(judge, params):
    margin = [[-90, 90], [90, -90]] if "num_class" in params else [90, -90]
    inputs = {"info": {"label": [0, 1], "base_margin": margin}, "params": params}
    expected = {"metrics": {"mlogloss" if "num_class" in params else "logloss": -np.log(1e-16)}}
    judge.expect(objectives.metrics, inputs, expected, steps(LIBM_STEPS))


@rule("metric.default")
@pytest.mark.parametrize("name", OBJECTIVES)
@effort(0.1)
@given(data=st.data())
def test_default(judge, name, data):
    compare(judge, data.draw(at_margins([name], margins=MODERATE, rows=48)), may_refuse=True)


@rule("metric.direction")
@pytest.mark.parametrize(
    "name", ["auc", "aucpr", "ndcg@5", "map", "pre@9", "ams@0", "mape", "logloss", "error"]
)
def test_early_stopping_reads_a_metric_the_right_way(judge, name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 4))
    label = x.sum(axis=1) > 0.5
    params = {"objective": "reg:squarederror", "max_depth": 1, "eval_metric": name}
    inputs = {"x": x, "info": {"label": label + 1.0 * (name == "mape")}, "params": params, "rounds": 8}
    judge.compare(objectives.best_round, inputs)
