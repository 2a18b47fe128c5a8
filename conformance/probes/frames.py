"""Categories in data frames, where a name and not a code says which is which."""

import json
import os
import pickle
import tempfile

import numpy as np

from conformance.probes.journeys import JOURNEYS
from conformance.probes.trees import fit, saved

PLAIN = {"eta": 1, "lambda": 0, "base_score": 0, "min_child_weight": 0}


def frame_of(levels, values, dtype=None):
    """A numeric column that tells nothing, then `values` as a category with these `levels`."""
    import pandas

    column = pandas.Categorical(values, categories=pandas.Index(levels, dtype=dtype))
    return pandas.DataFrame({"idle": np.zeros(len(values), np.float32), "kind": column})


def framed(xgb, table, **info):
    return xgb.DMatrix(table, nthread=1, enable_categorical=True, **info)


def by_name(xgb, levels, labels, routes, asked=None, dtype=None, params=None):
    """Trains on one row for each of `levels`, then scores a frame whose levels and rows are `asked`."""
    training = frame_of(levels, levels, dtype)
    booster = fit(xgb, framed(xgb, training, label=labels), PLAIN | (params or {}))
    table, seen = frame_of(asked or levels, asked or levels, dtype), {}
    for route in routes:
        if route == "model":
            seen[route] = saved(booster)
        elif route == "in place":
            seen[route] = booster.inplace_predict(table)
        elif route == "explained":
            seen[route] = booster.predict(framed(xgb, table), pred_contribs=True).sum(axis=1).round(2)
        elif route == "quantile":
            seen[route] = booster.predict(xgb.QuantileDMatrix(table, enable_categorical=True))
        else:
            seen[route] = JOURNEYS[route](xgb, booster).predict(framed(xgb, table))
    return seen


def frame_classes(xgb, levels, labels, routes):
    """The same frame as an instance of other classes. pandas 3 says that DataFrame is from "pandas"."""
    import pandas

    classes = {
        "pandas 2": ("DataFrame", "pandas.core.frame"),
        "pandas 3": ("DataFrame", "pandas"),
        "subclass": ("Table", "tables"),
    }
    seen = {}
    for route in routes:
        name, module = classes[route]
        table = type(name, (pandas.DataFrame,), {"__module__": module})(frame_of(levels, levels))
        booster = fit(xgb, framed(xgb, table, label=labels), PLAIN | {"max_depth": 1})
        seen[route] = booster.predict(framed(xgb, table))
    return seen


def regressor(xgb, **settings):
    return xgb.XGBRegressor(n_estimators=1, n_jobs=1, enable_categorical=True, **PLAIN | settings)


def estimated_by_name(xgb, levels, labels, routes):
    """An estimator's scores of its training frame: directly, from its leaves, and after a file or a pickle."""
    table = frame_of(levels, levels)
    model = regressor(xgb).fit(table, labels)

    def from_file():
        with tempfile.TemporaryDirectory() as folder:
            model.save_model(os.path.join(folder, "model.json"))
            again = xgb.XGBRegressor()
            again.load_model(os.path.join(folder, "model.json"))
        return again

    def leaf_values(estimator):
        trees = json.loads(saved(model.get_booster()))["learner"]["gradient_booster"]["model"]["trees"]
        return np.take(trees[0]["split_conditions"], estimator.apply(table).astype(int))

    calls = {
        "predict": lambda: model.predict(table),
        "pickle": lambda: pickle.loads(pickle.dumps(model)).predict(table),
        "file": lambda: from_file().predict(table),
        "leaves": lambda: leaf_values(model),
        "leaves after a file": lambda: leaf_values(from_file()),
    }
    return {route: calls[route]() for route in routes}


def resumed_by_name(xgb, levels, labels, routes):
    """An estimator's second round on the same rows. Each route lists the levels in its frame's order."""
    seen = {}
    for name, order in routes.items():
        first = regressor(xgb, eta=0.5).fit(frame_of(levels, levels), labels)
        second = regressor(xgb, eta=0.5).fit(frame_of(order, levels), labels, xgb_model=first)
        seen[name] = second.predict(frame_of(levels, levels))
    return seen
