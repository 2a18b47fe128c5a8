"""Training on a GPU, with the evidence that it happened there."""

import json

from conformance.probes.trees import fit, matrix, saved


def train(xgb, x, info, params, rounds=1, gradients=None):
    data = matrix(xgb, x, info)
    booster = fit(xgb, data, params | {"device": "cuda", "fail_on_invalid_gpu_id": True}, rounds, gradients)
    config = json.loads(booster.save_config())["learner"]
    trees = config["gradient_booster"].get("gbtree", config["gradient_booster"])
    return {
        "device": config["generic_param"]["device"],
        "updaters": [updater["name"] for updater in trees["updater"]],
        "model": saved(booster),
        "cuts": list(data.get_quantile_cut()),
        "margin": booster.predict(data, output_margin=True),
    }
