"""Gradients, intercepts, links and metrics, each seen apart from the growth of trees."""

import json

import numpy as np

from conformance.probes.trees import fit, matrix, saved

HUGE = 2**40  # a lambda beside which h vanishes, so that a leaf's weight is -g/HUGE to the last bit


def rows_of(info):
    return len(info["label"] if "label" in info else info["label_lower_bound"])


def gradients(xgb, info, params):
    """g and h of each row at its base_margin, read by refreshing trees that have a leaf for every row.

    g reads as 0 where h is not positive.
    """
    x = np.arange(rows_of(info), dtype=np.float32)[:, None]
    shape = np.reshape(info["base_margin"], (len(x), -1)).shape
    params = params | {"nthread": 1, "min_child_weight": 0}
    unweighted = matrix(xgb, x, {key: value for key, value in info.items() if key != "weight"})
    growth = params | {"lambda": 0, "max_depth": 0, "tree_method": "hist"}
    # These give weights too small for max_delta_step to clip.
    pulls = 2**10 * x * np.ones(shape), np.full(shape, 2.0**20)
    booster = xgb.train(growth, unweighted, 1, obj=lambda *_: pulls)
    leaves = booster.predict(unweighted, pred_leaf=True).reshape(shape).astype(int)
    assert len(set(leaves[:, 0])) == len(x), "some rows share a leaf"
    refresh = params | {"process_type": "update", "updater": "refresh", "lambda": HUGE}
    model = json.loads(saved(fit(xgb, matrix(xgb, x, info), refresh, model=booster.save_raw("json"))))
    trees = model["learner"]["gradient_booster"]["model"]["trees"]
    weight, h = (
        np.stack([np.float32(tree[field])[leaves[:, k]] for k, tree in enumerate(trees)], axis=1)
        for field in ("base_weights", "sum_hessian")
    )
    return {"g": weight * np.float32(-HUGE), "h": h}


def gradients_in_two_orders(xgb, info, params):
    backwards = {key: value[::-1] for key, value in info.items()}
    return {
        "as_given": np.hstack(list(gradients(xgb, info, params).values())),
        "reversed": np.hstack(list(gradients(xgb, backwards, params).values()))[::-1],
    }


def gradients_by_target(xgb, info, params):
    """The first target's g and h: alone, and beside the others."""
    alone = info | {key: np.asarray(info[key])[:, 0] for key in ("label", "base_margin")}
    seen = {"alone": gradients(xgb, alone, params), "together": gradients(xgb, info, params)}
    return {route: np.stack([each["g"][:, 0], each["h"][:, 0]]) for route, each in seen.items()}


def untrained(xgb, info, params, rounds=1, **options):
    """A booster whose rounds have changed nothing, and its data."""
    data = matrix(xgb, np.zeros((rows_of(info), 1)), info)
    params = {"nthread": 1, "eta": 0, "max_depth": 1} | params
    return xgb.train(params, data, rounds, evals=[(data, "data")], verbose_eval=False, **options), data


def intercept(xgb, info, params):
    booster, _ = untrained(xgb, info, params | {"disable_default_eval_metric": True})
    stored = json.loads(saved(booster))["learner"]["learner_model_param"]
    row = matrix(xgb, [[0]])
    return {
        "base_score": np.float32(json.loads(stored["base_score"])).ravel(),
        "margin": booster.predict(row, output_margin=True).ravel(),
        "prediction": booster.predict(row).ravel(),
    }


def link(xgb, info, params):
    booster, data = untrained(xgb, info, params | {"base_score": 0.5, "disable_default_eval_metric": True})
    return {
        "prediction": booster.predict(data),
        "saved": json.loads(saved(booster))["learner"]["objective"]["name"],
    }


def metrics(xgb, info, params):
    """Each metric of `params`, or the objective's own, at the base_margin and under its printed name."""
    history = {}
    untrained(xgb, info, params | {"base_score": 0.5}, evals_result=history)
    return {"metrics": {name: values[0] for name, values in history["data"].items()}}


def metric_after_training(xgb, info, params):
    history = {}
    booster, data = untrained(xgb, info, params, evals_result=history)
    [[during]] = history["data"].values()
    return {"during": during, "after": float(booster.eval(data).rpartition(":")[2])}


def best_round(xgb, x, info, params, rounds):
    data, history = matrix(xgb, x, info), {}
    options = {"evals_result": history, "early_stopping_rounds": rounds, "verbose_eval": False}
    booster = xgb.train({"nthread": 1} | params, data, rounds, evals=[(data, "data")], **options)
    return {"best_iteration": booster.best_iteration}


def resumed(xgb, x, info, params):
    data = matrix(xgb, x, info)
    return {
        "unbroken": fit(xgb, data, params, 2).predict(data),
        "resumed": fit(xgb, data, params, model=fit(xgb, data, params)).predict(data),
    }


def position_bias(xgb, x, info, params, rounds):
    """What unbiased ranking has learned after each stage of `rounds`, each going on from the one before."""
    data, booster = matrix(xgb, x, info), None
    for count in rounds:
        booster = fit(xgb, data, params, count, model=booster)
    objective = json.loads(saved(booster))["learner"]["objective"]
    return {"bias": np.float32([objective["ti+"], objective["tj-"]])}
