"""Gradients row by row, links, domains, and whole models for every objective."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.compare import steps, steps_of_largest
from conformance.probes import objectives, trees
from conformance.replay import replay
from conformance.suite import effort, rule
from conformance.suite.labels import (
    OBJECTIVES,
    ONE_COLUMN,
    RANKERS,
    RULE_OF,
    of_objectives,
)
from conformance.suite.losses import LIBM_STEPS, at_margins, check_gradients, require_objective
from conformance.suite.strategies import BINNED, cases
from refimpl.arrays import f32
from refimpl.releases import Quirk

SEVERAL_COLUMNS = [name for name in RULE_OF if name not in ONE_COLUMN]
KNOWN_FOR_TARGETS = {
    "reg:pseudohubererror": "huber-trains-one-target",
    "reg:squaredlogerror": "log-error-trains-one-target",
}


def available(judge, names):
    """So that one objective's absence does not leave a rule about all of them unchecked."""
    return [name for name in names if name != "reg:expectileerror" or Quirk.NO_EXPECTILE not in judge.release]


@pytest.mark.parametrize("name", [pytest.param(name, marks=rule(id)) for name, id in RULE_OF.items()])
@effort(0.4)
@given(data=st.data())
def test_gradients(judge, name, data):
    require_objective(judge, name)
    check_gradients(judge, data.draw(at_margins([name], rows=16)))


AFT = {"objective": "survival:aft", "aft_loss_distribution_scale": 0.5}
TIMES = {"label_lower_bound": [2, 0, 2, 1] * 2, "label_upper_bound": [2, 2, np.inf, 3] * 2}
FLOORS = {
    "logistic": ("binary:logistic", {}, {"label": [0, 1, 0, 1]}, [40, 40, -100, -100]),
    "softmax": (
        "multi:softprob",
        {"num_class": 2},
        {"label": [0, 1], "weight": [3, 1e-3]},
        [[50, 0], [50, 0]],
    ),
    "squared log": ("reg:squaredlogerror", {}, {"label": [0, 5, 0]}, [-7, -1, 100]),
    "hinge": ("binary:hinge", {}, {"label": [1, 0, 1], "weight": [3, 3, 3]}, [1, -1, 0.99999994]),
    "quantile": (
        "reg:quantileerror",
        {"quantile_alpha": 0.3},
        {"label": [0, 0], "weight": [99, 1]},
        [0, 1e4],
    ),
    "no residual": ("reg:quantileerror", {"quantile_alpha": 0.3}, {"label": [1, 2]}, [1, 2]),
    "no absolute residual": ("reg:absoluteerror", {}, {"label": [1, 2]}, [1, 2]),
    **{
        f"{kind} times": (
            "survival:aft",
            AFT | {"aft_loss_distribution": kind},
            TIMES,
            [-900] * 4 + [900] * 4,
        )
        for kind in ("normal", "logistic", "extreme")
    },
}


@pytest.mark.parametrize(
    ("name", "params", "info", "margin"),
    [pytest.param(*case, id=id, marks=rule(RULE_OF[case[0]])) for id, case in FLOORS.items()],
)
def test_floors_and_limits(judge, name, params, info, margin):
    """Nothing cancels here, so even a hessian of 1e-16 is held to its own size."""
    inputs = {"info": info | {"base_margin": margin}, "params": params | {"objective": name}}
    judge.compare(objectives.gradients, inputs, steps(LIBM_STEPS))


@rule("objective.positive-weight")
@effort(0.5)
@given(inputs=at_margins(SEVERAL_COLUMNS, {"scale_pos_weight": 3.5}, rows=16))
def test_positive_weight(judge, inputs):
    check_gradients(judge, inputs)


@rule("objective.targets")
@pytest.mark.parametrize("name", SEVERAL_COLUMNS)
@effort(0.1)
@given(data=st.data())
def test_targets(judge, name, data):
    inputs = data.draw(at_margins([name], rows=8, outputs=3))
    if name in ("count:poisson", "reg:tweedie") and Quirk.COUNTS_ONE_TARGET in judge.release:
        judge.refuses(objectives.gradients, inputs)
    else:
        check_gradients(judge, inputs)
        judge.routes(objectives.gradients_by_target, inputs, known=KNOWN_FOR_TARGETS.get(name))


@rule("objective.row-order")
@given(data=st.data())
def test_row_order(judge, data):
    inputs = data.draw(at_margins(available(judge, RULE_OF), margins=("ordinary", "tied"), rows=16))
    times = abs(inputs["info"]["label"]) if inputs["params"]["objective"] == "survival:cox" else []
    known = "cox-ties-by-row-order" if len(set(times)) < len(times) else None
    judge.routes(objectives.gradients_in_two_orders, inputs, steps_of_largest(LIBM_STEPS), known)


@rule("objective.link")
@pytest.mark.parametrize("name", OBJECTIVES)
@effort(0.1)
@given(data=st.data())
def test_link(judge, name, data):
    inputs = data.draw(at_margins([name], rows=16))
    size = abs(inputs["info"]["base_margin"]).max() if name == "reg:expectileerror" else None  # a sum
    judge.compare(objectives.link, inputs, steps(LIBM_STEPS, size), may_refuse=not available(judge, [name]))


OUTSIDE = {
    "squared log": ({"objective": "reg:squaredlogerror"}, [0, -1]),
    "logistic above": ({"objective": "binary:logistic"}, [0, 1.0000001]),
    "logistic below": ({"objective": "reg:logistic"}, [1, -1e-30]),
    "logitraw": ({"objective": "binary:logitraw"}, [0, 2]),
    "gamma": ({"objective": "reg:gamma"}, [1, 0]),
    "poisson": ({"objective": "count:poisson"}, [3, -1]),
    "tweedie": ({"objective": "reg:tweedie"}, [3, -1]),
    "class too large": ({"objective": "multi:softprob", "num_class": 3}, [0, 3]),
    "negative class": ({"objective": "multi:softmax", "num_class": 3}, [0, -1]),
    "no num_class": ({"objective": "multi:softprob"}, [0, 1]),
    "map": ({"objective": "rank:map"}, [0, 2]),
    "gain too large": ({"objective": "rank:ndcg"}, [0, 32]),
    "fractional gain": ({"objective": "rank:ndcg"}, [0, 1.5]),
    "no bounds": ({"objective": "survival:aft"}, [1, 2]),
    "no alpha": ({"objective": "reg:quantileerror"}, [0, 1]),
    "falling alphas": ({"objective": "reg:expectileerror", "expectile_alpha": [0.7, 0.2]}, [0, 1]),
    "flat huber": ({"objective": "reg:pseudohubererror", "huber_slope": 0}, [0, 1]),
    "two quantile targets": ({"objective": "reg:quantileerror", "quantile_alpha": 0.5}, [[0, 1], [1, 0]]),
    "probability above 1": ({"objective": "binary:logistic", "base_score": 1.5}, [0, 1]),
}


@rule("objective.domain")
@pytest.mark.parametrize(("params", "label"), OUTSIDE.values(), ids=OUTSIDE)
def test_domain(judge, params, label):
    judge.refuses(trees.train, {"x": [[0], [1]], "info": {"label": f32(label)}, "params": params})


SMALL_TREES = {"max_depth": (2, 3), "min_child_weight": (0, 0.1), "eta": (0.1, 0.731), "max_bin": (5,)}


@rule("objective.training")
@pytest.mark.parametrize("name", [name for name in OBJECTIVES if name not in RANKERS])
@effort(0.15)
@given(data=st.data())
def test_training(judge, name, data):
    replay(judge, data.draw(of_objectives([name], cases(SMALL_TREES, rounds=(2, 3)))), may_refuse=True)


REFITTED = SMALL_TREES | {"subsample": (0.6,), "num_parallel_tree": (2,)}


@rule("objective.leaf-refit")
@effort(0.7)
@given(case=of_objectives(("reg:absoluteerror", "reg:quantileerror"), cases(REFITTED, BINNED, (1, 2))))
def test_leaves_of_kinked_losses(judge, case):
    replay(judge, case, may_refuse=True)
