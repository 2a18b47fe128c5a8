"""What replay excuses and what it does not, on a subject that is the reference with something changed."""

from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np
import pytest

from conformance.findings import Discrepancy
from conformance.judge import Judge, NotChecked
from conformance.probes import trees
from conformance.replay import IDENTICAL, TIE, WITHIN_BOUNDS, replay
from conformance.subjects import Refused
from conformance.subjects.reference import run_reference
from refimpl.errors import InputError, NotModelledError
from refimpl.objectives.base import Objective
from refimpl.random import Engine
from refimpl.releases import release_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3)).astype(np.float32)
Y = (X[:, 0] + RNG.normal(size=60) > 0).astype(np.float32)


@dataclass(eq=False)
class Changed:
    change: object
    environment: dict = field(default_factory=lambda: {"build": {}})
    name, release = "changed", release_of()

    def run(self, probe, **inputs):
        with self.change:
            try:
                return run_reference(self.release, probe, inputs)
            except InputError as error:
                raise Refused(str(error)) from None


def gradients_times(factor):
    gradient = Objective.gradient

    def scaled(*arguments):
        g, h = gradient(*arguments)
        return g * np.float32(factor).reshape(-1, 1), h

    return Judge(Changed(patch.object(Objective, "gradient", scaled)), "whole.mixed")


def case(objective, x=X, y=Y, **params):
    params = {"objective": objective, "max_depth": 2, "base_score": 0.5} | params
    return {"x": x, "info": {"label": y}, "params": params, "rounds": 2}


@pytest.mark.parametrize(("factor", "kind"), [(1, IDENTICAL), (1 + 2**-23, WITHIN_BOUNDS)])
def test_a_step_in_a_gradient_that_needs_exp_is_allowed(factor, kind):
    judge = gradients_times(factor)
    replay(judge, case("binary:logistic"))
    assert judge.replays == {kind: 1}


def test_a_tie_that_such_a_step_decides_is_allowed():
    judge = gradients_times([1, 1, 1, 1 + 2**-22])
    x, y = np.float32([[0], [1], [2], [3]]), np.float32([1, 0, 0, 1])
    replay(judge, case("binary:logistic", x, y, max_depth=1, min_child_weight=0))
    assert judge.replays == {TIE: 1}


@pytest.mark.parametrize(
    ("objective", "factor"), [("reg:squarederror", 1 + 2**-23), ("binary:logistic", 1.0001)]
)
def test_any_other_difference_is_a_discrepancy(objective, factor):
    with pytest.raises(Discrepancy, match="tree 0"):
        replay(gradients_times(factor), case(objective))


def test_refusals_pass_only_where_both_refuse_and_that_is_allowed():
    invalid = case("binary:logistic", y=Y + 5)
    gradients_times(1).compare(trees.train, invalid, may_refuse=True)
    with pytest.raises(InputError):
        gradients_times(1).compare(trees.train, invalid)
    with pytest.raises(NotModelledError):
        gradients_times(1).compare(trees.train, case("binary:logistic", unheard_of=1), may_refuse=True)
    lenient = Judge(Changed(patch.object(Objective, "validate")), "objective.domain")
    with pytest.raises(Discrepancy, match="invalid input is accepted"):
        lenient.refuses(trees.train, invalid)


@pytest.mark.parametrize(
    ("build", "error"),
    [({"CLANG_VERSION": [17, 0, 0]}, NotChecked), ({"GCC_VERSION": [14, 2, 1]}, Discrepancy)],
)
def test_another_shuffle_is_excused_only_in_another_cpp_library(build, error):
    shuffled = Engine.shuffled
    change = patch.object(Engine, "shuffled", lambda *arguments: shuffled(*arguments)[::-1])
    judge = Judge(Changed(change, {"build": build}), "sample.columns")
    replay(judge, case("reg:squarederror", subsample=0.5))  # the standard fixes this draw
    with pytest.raises(error):
        replay(judge, case("reg:squarederror", colsample_bytree=0.4))
