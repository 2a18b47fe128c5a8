"""What an audit must catch, and that it lets honest models pass."""

import json

import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

import conformance

RNG = np.random.default_rng(0)
X = RNG.normal(size=(5000, 5)).round(2)
X[RNG.random(X.shape) < 0.1] = np.nan
Y = (np.nan_to_num(X) @ [1, -1, 0.7, 0.5, 0.3] + RNG.normal(size=5000) > 0).astype(float)
PARAMS = {"objective": "binary:logistic", "max_depth": 4, "eta": 0.3, "lambda": 2, "nthread": 1}

FAULTS = {
    "one flipped label": {"y": np.where(np.arange(5000) == 1234, 1 - Y, Y)},
    "ten dropped rows": {"x": X[10:], "y": Y[10:]},
    "a hidden feature": {"x": np.where(np.arange(5) == 2, np.nan, X)},
    "a level too few": {"max_depth": 3},
    "lambda off by 2%": {"lambda": 2.04},
    "eta off by 2%": {"eta": 0.306},
}


def trained(x=X, y=Y, rounds=5, **changes):
    return xgboost.train(PARAMS | changes, xgboost.DMatrix(x, y), rounds).save_raw("json")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_training_is_caught(fault):
    assert conformance.audit(trained(**FAULTS[fault]), X, Y, params=PARAMS).verdict == "differs"


@settings(max_examples=40)
@given(
    st.sampled_from(["hist", "approx", "exact"]),
    st.sampled_from(["binary:logistic", "reg:squarederror", "count:poisson"]),
    st.sampled_from(["split_conditions", "sum_hessian", "loss_changes", "split_indices"]),
    st.integers(0, 2),
    st.data(),
)
def test_any_material_edit_is_caught_at_its_node(method, objective, field, index, data):
    x, y, params = X[:300], Y[:300], PARAMS | {"tree_method": method, "objective": objective}
    saved = trained(x, y, 3, **params)
    assert conformance.audit(saved, x, y, params=params).ok
    document = json.loads(saved)
    tree = document["learner"]["gradient_booster"]["model"]["trees"][index]
    splits = [node for node, left in enumerate(tree["left_children"]) if left >= 0]
    everywhere = field in ("split_conditions", "sum_hessian")
    node = data.draw(st.sampled_from(range(len(tree[field])) if everywhere else splits))
    if field == "split_indices":
        tree[field][node] = (tree[field][node] + 1) % x.shape[1]
    elif field == "split_conditions" and node in splits:
        tree[field][node] = tree[field][node] + 0.1 if np.isfinite(tree[field][node]) else 0.0
    else:
        tree[field][node] = tree[field][node] * 1.001 + np.copysign(1e-4, tree[field][node])
    first = conformance.audit(json.dumps(document).encode(), x, y, params=params).findings[0]
    assert (first.tree, first.node) == (index, node)
