"""Which parameters the library has."""

import inspect
import json
import re
from operator import attrgetter

import numpy as np

from conformance.probes.trees import fit, matrix

SET_UPS = [
    *({"tree_method": method} for method in ("hist", "approx", "exact")),
    *({"booster": "gblinear", "updater": updater} for updater in ("shotgun", "coord_descent")),
    {"booster": "dart", "rate_drop": 0.5},
]
CALLS = [
    *("train", "cv", "DMatrix", "QuantileDMatrix", "ExtMemQuantileDMatrix"),
    *("Booster.predict", "Booster.inplace_predict", "XGBModel", "XGBModel.predict"),
    *(
        f"XGB{kind}{call}"
        for kind in ("Regressor", "Classifier", "Ranker", "RFRegressor")
        for call in ("", ".fit")
    ),
]


def leaf_names(config):
    for name, value in config.items() if isinstance(config, dict) else enumerate(config):
        if isinstance(value, dict | list):
            yield from leaf_names(value)
        elif isinstance(name, str):
            yield name


def names(xgb):
    """From save_config() under each booster, method and objective, the global settings, and signatures."""
    found = {name for call in CALLS for name in inspect.signature(attrgetter(call)(xgb)).parameters}
    found |= set(xgb.get_config())
    info = dict.fromkeys(["label", "label_lower_bound", "label_upper_bound"], np.ones(2))
    objectives = []
    try:
        fit(xgb, matrix(xgb, [[0], [1]], info), {"objective": "?"})
    except ValueError as error:  # the only place where the library lists them
        objectives = re.findall(r"candidate: (\S+)", str(error))
    needed = {"base_score": 0.5, "quantile_alpha": 0.5, "expectile_alpha": 0.5, "verbosity": 0}
    by_objective = [{"objective": name, "num_class": 2 * name.startswith("multi")} for name in objectives]
    for params in SET_UPS + by_objective:
        booster = fit(xgb, matrix(xgb, [[0], [1]], info), needed | params)
        found |= set(leaf_names(json.loads(booster.save_config())))
    return {"parameters": sorted(found - {"self", "kwargs"}), "objectives": objectives}
