"""The suite's own tools for these areas: that its inputs reach the edges, and how a claim is judged."""

from decimal import Decimal

import numpy as np
import pytest
from hypothesis import find, settings

from conformance.claims import Published, published
from conformance.probes import objectives, probe_named
from conformance.subjects.reference import run_reference
from conformance.suite.losses import at_margins
from refimpl.releases import release_of


def tied_events(info):
    events = info["label"][info["label"] > 0]
    return len(set(events)) < len(events)


def every_censoring(info):
    lower, upper = info["label_lower_bound"], info["label_upper_bound"]
    between = (lower > 0) & (lower < upper) & (upper < np.inf)
    return all(map(np.any, [lower == upper, lower == 0, upper == np.inf, between]))


EDGES = {
    "one row": ("reg:gamma", lambda info: len(info["label"]) == 1),
    "zero weight": ("reg:tweedie", lambda info: 0 in info.get("weight", [])),
    "saturated sigmoid": ("binary:logistic", lambda info: info["base_margin"].max() > 17),
    "zero count": ("count:poisson", lambda info: 0 in info["label"]),
    "no residual": ("reg:absoluteerror", lambda info: (info["base_margin"][:, 0] == info["label"]).sum() > 3),
    "tied events": ("survival:cox", tied_events),
    "every censoring": ("survival:aft", every_censoring),
    "query of one row": ("rank:ndcg", lambda info: {1, 3} <= set(np.bincount(info["qid"]))),
    "equal margins": ("rank:map", lambda info: len(info["qid"]) > 9 and not info["base_margin"].any()),
}


@pytest.mark.parametrize(("name", "is_edge"), EDGES.values(), ids=EDGES)
def test_inputs_reach_the_edge(name, is_edge):
    search = settings(max_examples=60, phases=["generate"], derandomize=True, database=None)
    assert find(at_margins([name]), lambda case: is_edge(case["info"]), settings=search)


def test_the_gradient_probe_reads_each_rows_own_gradient():
    info = {"label": [0, 3, 1], "base_margin": [0, 0, 0], "weight": [1, 2, 4]}
    seen = run_reference(
        release_of(), objectives.gradients, {"info": info, "params": {"objective": "count:poisson"}}
    )
    np.testing.assert_array_equal(seen["g"][:, 0], [1, -4, 0])
    np.testing.assert_allclose(seen["h"][:, 0], np.exp(0.7) * np.array([1, 2, 4]), rtol=1e-6)


@pytest.mark.parametrize(
    ("printed", "values", "holds"),
    [
        ("0.636", [0.6364], True),
        ("0.6360", [0.6364], False),
        ("2", [2.4], True),
        ("2", [3], False),
        ("2", [2, 2], False),
        ("2", [np.nan], False),
    ],
)
def test_a_claim_holds_to_the_digits_printed(printed, values, holds):
    claim = Published("id", "", "", "", {}, {"figure": [Decimal(printed)]})
    assert claim.holds({"figure": np.float32(values)}) is holds


@pytest.mark.parametrize("name", ["students.clipped-with-alpha", "trees.light-node-is-zero"])
def test_a_claim_can_hold_on_one_release_and_not_the_next(name):
    claim = published()[name]
    seen = [
        run_reference(release_of(each), probe_named(claim.probe), claim.inputs) for each in ("3.3.0", "3.4.0")
    ]
    assert list(map(claim.holds, seen)) == [True, False]
