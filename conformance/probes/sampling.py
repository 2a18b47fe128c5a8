"""Random draws, as they show in a model."""

import json

import numpy as np

from conformance.probes.trees import fit, matrix, saved


def columns_by_level(xgb, params, rounds):
    """used[tree, depth, column], on all 256 rows of 8 binary columns that each add to the label."""
    x = (np.arange(256)[:, None] >> np.arange(8)) & 1
    data = matrix(xgb, x, {"label": x.sum(axis=1)})
    booster = fit(xgb, data, {"eta": 0, "lambda": 0, "max_depth": 8} | params, rounds)
    used = np.zeros((rounds, 8, 8), bool)
    for index, tree in enumerate(json.loads(saved(booster))["learner"]["gradient_booster"]["model"]["trees"]):
        depth = {0: 0}
        for node, left in enumerate(tree["left_children"]):
            if left >= 0:
                used[index, depth[node], tree["split_indices"][node]] = True
                depth[left] = depth[tree["right_children"][node]] = depth[node] + 1
    return {"used": used}


def first_row(xgb, params, rounds):
    """Whether every tree of a sampled model kept row 0, the only one with any weight."""
    data = matrix(xgb, np.zeros((10, 1)), {"label": np.zeros(10), "weight": np.arange(10) == 0})
    trees = json.loads(saved(fit(xgb, data, params, rounds)))["learner"]["gradient_booster"]["model"]["trees"]
    return {"always_kept": all(tree["sum_hessian"][0] > 0 for tree in trees)}


def interrupted(xgb, x, info, params):
    """Two rounds, with another booster trained between them."""
    data = matrix(xgb, x, info)
    booster = xgb.Booster({"nthread": 1} | params, [data])
    booster.update(data, 0)
    fit(xgb, matrix(xgb, x, info), params | {"seed": 99})
    booster.update(data, 1)
    return {"model": saved(booster)}
