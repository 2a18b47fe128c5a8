"""Seeded tables and parameters of many shapes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse

FEATURES = 28
ONLY_PARAMETERS: dict[str, dict[str, Any]] = {
    "plain": {},
    "exact": {"tree_method": "exact"},
    "approx": {"tree_method": "approx"},
    "depth 12": {"max_depth": 12},
    "lossguide": {"grow_policy": "lossguide", "max_leaves": 128, "max_depth": 0},
    "DART": {"booster": "dart", "rate_drop": 0.1},
    "gblinear": {"booster": "gblinear"},
    "monotone": {"monotone_constraints": (1, -1, 1, -1)},
    "sampled": {"subsample": 0.5, "colsample_bytree": 0.5, "colsample_bynode": 0.5},
}


@dataclass
class Workload:
    X: Any
    info: dict[str, Any]
    params: dict[str, Any] = field(default_factory=dict)

    def train(self, library: Any, rounds: int) -> Any:
        """From arrays to a model, so the cuts count on both sides."""
        return library.train(self.params, library.DMatrix(self.X, nthread=1, **self.info), rounds)

    def unlabelled(self, library: Any, rows: int | None = None) -> Any:
        kinds = {name: self.info[name] for name in self.info.keys() & {"feature_types", "enable_categorical"}}
        return library.DMatrix(self.X if rows is None else self.X[:rows], nthread=1, **kinds)


def workload(shape: str, rows: int) -> Workload:
    """Logistic loss on 28 normal features at depth 6, except as `shape` says."""
    rng = np.random.default_rng(0)
    X: Any = rng.standard_normal((rows, 1000 if shape == "1,000 columns" else FEATURES), np.float32)
    signal = X[:, 0] * X[:, 1] + np.sin(X[:, 2:10]).sum(axis=1) + rng.normal(size=rows)
    info: dict[str, Any] = {"label": signal > 0}
    params: dict[str, Any] = {"objective": "binary:logistic", "nthread": 1}
    match shape:
        case "1% dense":
            X = scipy.sparse.random(rows, 2000, 0.01, "csr", np.float32, rng)
            info["label"] = X @ rng.normal(size=2000) > 0
        case "50,000 one-hot columns":
            columns = rng.integers(0, 2500, (rows, 20)) + 2500 * np.arange(20)
            stored = np.ones(columns.size, np.float32), columns.ravel(), 20 * np.arange(rows + 1)
            X = scipy.sparse.csr_matrix(stored, (rows, 50_000))
            info["label"] = X @ rng.normal(size=50_000) > 0
        case "30% missing":
            X[rng.random(X.shape) < 0.3] = np.nan
        case "weights and ties":
            X, info["weight"] = X.round(2), rng.random(rows)
        case "1,000 categories":
            X[:, 14:] = rng.integers(0, 1000, (rows, 14))
            info = {"label": signal + np.sin(X[:, 14:18]).sum(axis=1) > 0, "enable_categorical": True}
            info["feature_types"] = ["q"] * 14 + ["c"] * 14
        case "20 classes" | "20 classes in vector leaves":
            info["label"] = np.floor(signal * 4) % 20
            params |= {"objective": "multi:softprob", "num_class": 20}
            params |= {"multi_strategy": "multi_output_tree"} if "vector" in shape else {}
        case "ranking":
            info = {"label": signal.round().clip(0, 4), "qid": np.arange(rows) // 50}
            params["objective"] = "rank:ndcg"
        case "Cox":
            info["label"], params["objective"] = np.exp(signal / 3), "survival:cox"
        case "AFT":
            time, censored = np.exp(signal / 3), rng.random(rows) < 0.3
            info = {"label_lower_bound": time, "label_upper_bound": np.where(censored, np.inf, time)}
            params["objective"] = "survival:aft"
        case _ if shape != "1,000 columns":
            params |= ONLY_PARAMETERS[shape]
    return Workload(X, info, params)
