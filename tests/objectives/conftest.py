"""Objectives with no quirk on, unless a test names some, so that they can be held to the mathematics."""

import numpy as np
import pytest

from refimpl.data import DMatrix
from refimpl.objectives import make_objective
from refimpl.params import parse_params
from refimpl.random import Engine
from refimpl.releases import Release, release_of


class Problem:
    def __init__(self, params, label=None, quirks=(), x=None, **info):
        rows = len(info["label_lower_bound"] if label is None else label)
        self.data = DMatrix(np.zeros((rows, 1)) if x is None else x, label=label, **info)
        self.params, self.release = parse_params(params), Release(release_of().version, frozenset(quirks))
        self.objective = make_objective(self.params, self.release)
        self.objective.validate(self.data)

    def margin(self, values):
        return np.asarray(values, np.float32).reshape(self.data.num_row(), -1)

    def gradient(self, margin, iteration=0, seed=0):
        return np.array(self.objective.gradient(self.margin(margin), self.data, iteration, Engine(seed)))

    def start(self):
        return self.objective.start_margin(self.objective.intercept(self.data, Engine(0)))


@pytest.fixture
def problem():
    return Problem


@pytest.fixture
def rng():
    return np.random.default_rng(0)
