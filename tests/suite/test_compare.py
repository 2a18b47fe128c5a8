"""The comparator, and the reproducers made from what it finds."""

import json
import sys

import numpy as np
import pytest

from conformance.compare import Comparison, steps, steps_of_largest
from conformance.probes import trees
from conformance.reproducer import reproducer
from conformance.subjects.reference import Library, run_reference
from refimpl.releases import release_of

ONE = np.float32([1, 100])
NEXT = np.nextafter(ONE, np.float32(np.inf))
CASE = {
    "x": np.float32([[0.1], [1], [np.nan], [3]]),
    "info": {"label": [0, 3, 9, 20]},
    "params": {"lambda": 0},
    "rounds": 2,
}


def agree(expected, observed, within=None):
    return not Comparison({"a": expected}, {"a": observed}, within).differences


@pytest.mark.parametrize(
    ("expected", "observed", "within"),
    [
        (ONE, NEXT, None),
        (ONE, NEXT, steps(0.9)),
        (ONE, NEXT, {"another": 1.0}),
        (ONE, ONE[:, None], 1.0),
        (ONE, ONE[:1], ONE),
        ([1.0], [np.nan], 1e9),
        ([np.nan], [1.0], steps(9)),
        ([np.inf], [1e38], steps_of_largest(9)),
        ([1], [2], 5.0),
        ({"x": 1}, {"x": 1, "y": 2}, None),
        (["a"], ["a", "b"], None),
        ("1", 1, None),
        (None, 0, None),
    ],
)
def test_what_differs(expected, observed, within):
    assert not agree(expected, observed, within)


def test_what_agrees():
    assert agree([np.nan, np.inf, 0.0], np.float32([np.nan, np.inf, -0.0]))
    assert Comparison({"a": ONE}, {"a": NEXT}, steps(4)).error_share == 0.25
    assert Comparison({"a": ONE}, {}).differences


def edited(edit):
    seen = run_reference(release_of(), trees.train, CASE)
    document = json.loads(seen["model"])
    edit(document["learner"], document["learner"]["gradient_booster"]["model"]["trees"])
    return seen | {"model": json.dumps(document)}, seen


def test_the_earliest_node_of_a_model_comes_first():
    def edit(learner, forest):
        forest[1]["base_weights"][0] += 1
        forest[0]["base_weights"][3] += 1
        forest[0]["sum_hessian"][2] += 1

    first = Comparison(*edited(edit)).differences[0]
    assert (first.tree, first.node, first.path[-2]) == (0, 2, "sum_hessian")


@pytest.mark.parametrize(
    "edit",
    [
        lambda learner, forest: forest[1]["split_conditions"].__setitem__(1, 0.123),
        lambda learner, forest: forest[0]["default_left"].append(1),
        lambda learner, forest: forest[0]["tree_param"].update(num_nodes="99"),
        lambda learner, forest: forest.pop(),
        lambda learner, forest: learner["learner_model_param"].update(base_score="[1.5E0]"),
        lambda learner, forest: learner["objective"].update(extra="word"),
    ],
)
def test_a_reproducer_fails_at_the_difference_and_passes_without_it(edit, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", Library(release_of()))
    wrong, right = edited(edit)
    with pytest.raises(AssertionError, match="expected"):
        exec(reproducer(trees.train, CASE, right, Comparison(wrong, right).differences[0], "a\nnote"), {})
    exec(reproducer(trees.train, CASE, wrong, Comparison(right, wrong).differences[0], "a note"), {})


@pytest.mark.parametrize("crashed", [False, True])
def test_a_reproducer_demands_the_answer_that_was_lacking(crashed, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", Library(release_of()))

    def program(name):
        difference = None if crashed else Comparison({name: 1}, {}).differences[0]
        return reproducer(trees.train, CASE, {}, difference, "a note", [name])

    with pytest.raises(AssertionError):
        exec(program("never given"), {})
    exec(program("margin"), {})
