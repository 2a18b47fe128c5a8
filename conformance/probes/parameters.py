"""Which parameters the library has."""

import inspect
import json
import re
from operator import attrgetter

import numpy as np

from conformance.probes.trees import fit, matrix, variants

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


def in_own_config(xgb, **inputs):
    """Some parameters of a booster set the library's global configuration, which must not reach other probes."""
    if not hasattr(xgb, "config_context"):
        return variants(xgb, **inputs)
    with xgb.config_context(**xgb.get_config()):
        return variants(xgb, **inputs)


def ranking_scores(xgb, x, y, sizes, weight, margin):
    """The logged scores of a ranker, with the queries, weights and margins spelled in each way."""
    qid, params = np.repeat(np.arange(len(sizes)), sizes), {"objective": "rank:ndcg", "eval_metric": "ndcg@3"}
    seen = {}
    for name, queries in {"qid": qid, "group": sizes}.items():
        scored, log = matrix(xgb, x, {"label": y, name: queries, "weight": weight, "base_margin": margin}), {}
        data = matrix(xgb, x, {"label": y, name: queries})
        xgb.train(
            params | {"nthread": 1}, data, 2, evals=[(scored, "a")], evals_result=log, verbose_eval=False
        )
        seen[f"DMatrix({name})"] = log["a"]["ndcg@3"]
        fields = {name: queries, f"eval_{name}": [queries], "eval_set": [(x, y)], "verbose": False}
        fields |= {"sample_weight_eval_set": [np.array(weight)], "base_margin_eval_set": [margin]}
        ranker = xgb.XGBRanker(n_estimators=2, n_jobs=1, **params).fit(x, y, **fields)
        seen[f"XGBRanker(eval_{name})"] = ranker.evals_result()["validation_0"]["ndcg@3"]
    return seen
