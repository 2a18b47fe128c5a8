"""What the subject is."""

import importlib.metadata
import platform

import numpy as np


def describe(xgb):
    environment = {"python": platform.python_version(), "platform": platform.platform()}
    for package in ("numpy", "scipy", "pandas", "scikit-learn"):
        installed = importlib.metadata.distributions(name=package)
        environment[package] = next((each.version for each in installed), None)
    build = xgb.build_info() if hasattr(xgb, "build_info") else {}
    build.pop("libxgboost", None)  # a local path
    return {"name": xgb.__name__, "release": xgb.__version__, "environment": environment | {"build": build}}


def shuffled_columns(xgb):
    """Which of 40 equally good columns each stump uses: the one that the C++ library's shuffle kept."""
    data = xgb.DMatrix(np.repeat([[0.0], [1.0]], 40, axis=1), label=np.array([0.0, 1.0]))
    params = {"colsample_bytree": 0.03, "eta": 0, "max_depth": 1, "seed": 1, "nthread": 1}
    return {"counts": xgb.train(params, data, 12).get_score(importance_type="weight")}
