import numpy as np
import pytest

from conformance.auditing import audit_model
from refimpl import DMatrix
from refimpl.model_file import read_model


class Bench:
    """Trains with the real xgboost, and audits what it saved."""

    def __init__(self, xgboost):
        self.xgboost = xgboost

    @staticmethod
    def table(rows, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, 6)).astype("f4")
        X[:, 4] = rng.integers(0, 4, rows)
        signal = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + X[:, 4] % 2 + rng.normal(size=rows)
        X[rng.random(rows) < 0.1, 3] = np.nan
        return X, signal

    def train(self, X, y, params, rounds=5, **info):
        booster = self.xgboost.train(
            {"nthread": 1} | params, self.xgboost.DMatrix(X, label=y, **info), rounds
        )
        model, self.release = read_model(bytes(booster.save_raw("json")))
        return model

    def audit(self, model, X, y, params, options=None, **info):
        return audit_model(model, DMatrix(X, label=y, **info), params, self.release, **options or {})


@pytest.fixture(scope="session")
def bench():
    return Bench(pytest.importorskip("xgboost"))
